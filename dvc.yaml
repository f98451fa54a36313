# Each stage lists the parameters, the code and the artifacts that it reads. A student depends on its
# own file of targets, so it is retrained only if that comes out otherwise. See docs/pipeline.md.
stages:
  prepare:
    matrix:
      task: ${tasks}
    cmd: python -m stages.prepare ${item.task}
    params: [data]
    deps: [stages/prepare.py, &core src/huaslim/core, &data src/huaslim/data,
           &output src/huaslim/output, &parameters src/huaslim/pipeline/parameters.py,
           &paths src/huaslim/pipeline/paths.py, "${data.dir}"]
    outs:
      - &rows artifacts/data/${item.task}

  tokenize:
    matrix: &each_encoder
      task: ${tasks}
      encoder: ${encoders}
    cmd: python -m stages.tokenize ${item.task} ${item.encoder}
    params: [encoder]
    deps: [stages/tokenize.py, *core, &examples src/huaslim/data/examples.py,
           &models src/huaslim/models, *parameters, *paths, src/huaslim/pipeline/encoders.py,
           inputs/encoders, *rows]
    outs:
      - &tokens artifacts/encoders/${item.task}/${item.encoder}

  gaze:
    matrix: *each_encoder
    cmd: python -m stages.gaze ${item.task} ${item.encoder}
    params: [gaze, methods, variants, human, stacey, finder.reader, finder.task, compute.device]
    deps: [stages/gaze.py, *core, *data, *models, &attention src/huaslim/attention,
           &methods src/huaslim/methods, &pipeline src/huaslim/pipeline,
           &train_rows "artifacts/data/${item.task}/train.parquet",
           &train_tokens "artifacts/encoders/${item.task}/${item.encoder}/train.parquet"]
    outs:
      - &gaze artifacts/attention/${item.task}/${item.encoder}/simulated

  bias:
    matrix: *each_encoder
    cmd: python -m stages.bias ${item.task} ${item.encoder}
    params: [&encoder "encoder.${item.encoder}"]
    deps: [stages/bias.py, *core, *data, *models, &linear src/huaslim/methods/linear.py,
           src/huaslim/methods/bias_models.py, *parameters, *paths,
           &predictions src/huaslim/pipeline/predictions.py, *rows, *tokens]
    outs:
      - artifacts/bias/${item.task}/${item.encoder}

  # Only for Stacey et al.'s grid, whose seeds share one choice of heads.
  heads:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
      source: ${stacey.select}
    cmd: ${launcher} -m stages.heads ${item.task} ${item.encoder} 0 ${item.source}
    params: [*encoder, stacey.weight, gaze, compute.device, compute.precision,
             compute.accumulation, compute.compile, compute.speedups, compute.length_groups]
    deps: [stages/heads.py, *core, *examples, &words src/huaslim/data/words.py,
           src/huaslim/data/splits.py, *models, *attention, src/huaslim/methods/stacey.py,
           *parameters, *paths, &loading src/huaslim/pipeline/loading.py,
           &inputs src/huaslim/pipeline/inputs.py, *train_rows, *train_tokens,
           *gaze,
           &weights "artifacts/encoders/${item.task}/${item.encoder}/weights.json",
           &selection "artifacts/encoders/${item.task}/${item.encoder}/selection.parquet"]
    outs:
      - artifacts/attention/${item.task}/${item.encoder}/heads-${item.source}.json

  teacher:
    matrix: &each_seed
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: ${launcher} -m stages.teacher ${item.task} ${item.encoder} ${item.seed}
    params: &training [*encoder, compute.device, compute.precision, compute.accumulation,
                       compute.compile, compute.speedups, compute.length_groups]
    deps: [stages/teacher.py, *core, *models, *parameters, *paths, *loading, *predictions, *weights,
           &tokenizer "artifacts/encoders/${item.task}/${item.encoder}/tokenizer.json", *train_tokens]
    outs:
      - &teacher artifacts/runs/${item.task}/${item.encoder}/${item.seed}/teacher

  almi:
    matrix: *each_seed
    cmd: python -m stages.almi ${item.task} ${item.encoder} ${item.seed}
    params: [human, gaze]
    deps: [stages/almi.py, *core, *examples, *words, *models, *attention, *paths, *inputs,
           *predictions, *train_rows, *train_tokens, *tokenizer, *gaze, *teacher]
    outs:
      - &almi artifacts/runs/${item.task}/${item.encoder}/${item.seed}/almi

  rank:
    matrix: *each_seed
    cmd: python -m stages.rank ${item.task} ${item.encoder} ${item.seed}
    params: [rank, human, gaze, methods, variants]
    deps: [stages/rank.py, *core, *output, *data, *models, *attention, *methods, *pipeline,
           *train_rows, *train_tokens, *tokenizer, *gaze, *almi]
    outs:
      - &rank artifacts/runs/${item.task}/${item.encoder}/${item.seed}/rank

  # It reads all of params.yaml and every method, so that a new method needs no line here.
  targets:
    matrix: *each_seed
    cmd: python -m stages.targets ${item.task} ${item.encoder} ${item.seed}
    params:
      - params.yaml:
    deps: [stages/targets.py, *core, *data, *models, *attention, *methods,
           src/huaslim/findings, src/huaslim/debiasing,
           *pipeline, *train_rows, *train_tokens, *tokenizer, *selection,
           "artifacts/attention/${item.task}/${item.encoder}",
           "artifacts/bias/${item.task}/${item.encoder}/train.parquet", *teacher, *almi, *rank]
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/targets

  student:
    matrix: &each_method
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
      method: ${methods}
    cmd: ${launcher} -m stages.student ${item.task} ${item.encoder} ${item.seed} ${item.method}
    params: *training
    deps: [stages/student.py, *core, *models, *parameters, *paths, *loading, *weights, *train_tokens,
           "artifacts/runs/${item.task}/${item.encoder}/${item.seed}/targets/${item.method}.parquet"]
    outs:
      - &student artifacts/runs/${item.task}/${item.encoder}/${item.seed}/students/${item.method}/model

  evaluate:
    matrix: *each_method
    cmd: ${launcher} -m stages.evaluate ${item.task} ${item.encoder} ${item.seed} ${item.method}
    params: *training
    deps: [stages/evaluate.py, *core, *examples, *models, *parameters, *paths, *loading, *predictions,
           *rows, *tokens, *student]
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/students/${item.method}/predictions

  tables:
    cmd: python -m stages.tables
    params: [tasks, encoders, seeds, methods, rank]
    deps: [stages/tables.py, *core, *output, *data, *models, *attention, *linear,
           src/huaslim/evaluation, *pipeline, artifacts/data, artifacts/encoders, artifacts/bias,
           artifacts/runs]
    outs:
      - artifacts/tables
      - artifacts/figures
      - metrics/summary.json: {cache: false}
      - metrics/runs.csv: {cache: false}
      - metrics/results.csv: {cache: false}
      - metrics/loss.csv: {cache: false}
      - metrics/shortcuts.csv: {cache: false}
    metrics:
      - scores: {cache: false}

plots:
  - Task loss:
      template: experiments/loss_plot.json
      x: step
      y:
        metrics/loss.csv: task_loss
  - Attention loss:
      template: experiments/loss_plot.json
      x: step
      y:
        metrics/loss.csv: attention_loss
  - Top shortcuts:
      template: bar_horizontal_sorted
      x: degree
      y:
        metrics/shortcuts.csv: shortcut
  - artifacts/figures
