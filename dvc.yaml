# Each stage lists the parameters, the code and the artifacts that it reads. A student depends on its
# own file of targets, so it is retrained only if that comes out otherwise. See docs/pipeline.md.
stages:
  preflight:
    cmd: python -m stages.preflight
    always_changed: true
    params:
      - params.yaml:
    outs:
      - artifacts/plan

  prepare:
    matrix: &each_task
      task: ${tasks}
    cmd: python -m stages.prepare ${item.task}
    params: [data]
    deps: [stages/prepare.py, &core src/huaslim/core, &data src/huaslim/data,
           &output src/huaslim/output, &parameters src/huaslim/pipeline/parameters.py,
           &paths src/huaslim/pipeline/paths.py, artifacts/plan/passed.json, "${data.dir}"]
    outs:
      - &rows artifacts/data/${item.task}

  tokenize:
    matrix: &each_encoder
      task: ${tasks}
      encoder: ${encoders}
    cmd: python -m stages.tokenize ${item.task} ${item.encoder}
    params: [&encoder "encoder.${item.encoder}"]
    deps: [stages/tokenize.py, *core, &examples src/huaslim/data/examples.py,
           &models src/huaslim/models, *parameters, *paths,
           &weights "artifacts/plan/encoders/${item.encoder}.json", *rows]
    outs:
      - &tokens artifacts/encoders/${item.task}/${item.encoder}

  estimate:
    cmd: python -m stages.estimate
    params: [tasks, encoders, seeds, methods, encoder, compute]
    deps: [stages/estimate.py, *core, *data, *models, &attention src/huaslim/attention,
           &methods src/huaslim/methods, &pipeline src/huaslim/pipeline,
           artifacts/plan, artifacts/data, artifacts/encoders]
    outs:
      - &estimate artifacts/estimate.json

  gaze:
    matrix: *each_task
    cmd: python -m stages.gaze ${item.task}
    params: [gaze]
    deps: [stages/gaze.py, *core, *examples, &words src/huaslim/data/words.py, *attention, *paths,
           &train_rows "artifacts/data/${item.task}/train.parquet"]
    outs:
      - &gaze artifacts/gaze/${item.task}.parquet

  human:
    matrix: *each_encoder
    cmd: python -m stages.human ${item.task} ${item.encoder}
    params: [gaze, compute]
    deps: [stages/human.py, *core, *data, *models, *attention, *paths,
           "artifacts/plan/tasks/${item.task}/human.json", *train_rows,
           &train_tokens "artifacts/encoders/${item.task}/${item.encoder}/train.parquet"]
    outs:
      - &human artifacts/human/${item.task}/${item.encoder}

  # The plan has a checksum of the audit's code, but only where the grid uses the audit.
  find:
    matrix: *each_task
    cmd: python -m stages.find ${item.task}
    params: [compute]
    deps: [stages/find.py, *core, *data, *models, &linear src/huaslim/methods/linear.py, *paths,
           &find_plan "artifacts/plan/tasks/${item.task}/find.json", *train_rows]
    outs:
      - &findings artifacts/findings/${item.task}

  bias:
    matrix: *each_encoder
    cmd: python -m stages.bias ${item.task} ${item.encoder}
    params: [*encoder]
    deps: [stages/bias.py, *core, *data, *models, *linear,
           &bias_models src/huaslim/methods/bias_models.py, *parameters, *paths,
           &predictions src/huaslim/pipeline/predictions.py, *weights, *rows, *tokens]
    outs:
      - artifacts/bias/${item.task}/${item.encoder}

  heads:
    matrix: *each_encoder
    cmd: ${launcher} -m stages.heads ${item.task} ${item.encoder}
    params: &training [*encoder, compute.device, compute.precision, compute.accumulation,
                       compute.compile, compute.speedups, compute.length_groups]
    deps: [stages/heads.py, *core, *examples, *words, src/huaslim/data/splits.py, *models,
           *attention, src/huaslim/methods/stacey.py, *parameters, *paths,
           &loading src/huaslim/pipeline/loading.py, "artifacts/plan/tasks/${item.task}/heads.json",
           *estimate, *weights, *train_rows, *train_tokens, *gaze, *human,
           "artifacts/encoders/${item.task}/${item.encoder}/selection.parquet"]
    outs:
      - &heads artifacts/heads/${item.task}/${item.encoder}

  shallow:
    matrix: &each_seed
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: ${launcher} -m stages.shallow ${item.task} ${item.encoder} ${item.seed}
    params: *training
    deps: [stages/shallow.py, *core, *models, *bias_models, *parameters, *paths, *loading,
           *predictions, "artifacts/plan/tasks/${item.task}/shallow.json",
           *estimate, *weights, *train_tokens]
    outs:
      - &shallow artifacts/runs/${item.task}/${item.encoder}/${item.seed}/shallow

  teacher:
    matrix: *each_seed
    cmd: ${launcher} -m stages.teacher ${item.task} ${item.encoder} ${item.seed}
    params: *training
    deps: [stages/teacher.py, *core, *models, *parameters, *paths, *loading,
           *estimate, *weights, *train_tokens]
    outs:
      - &teacher artifacts/runs/${item.task}/${item.encoder}/${item.seed}/teacher

  almi:
    matrix: *each_seed
    cmd: ${launcher} -m stages.almi ${item.task} ${item.encoder} ${item.seed}
    params: [human, compute.device, compute.precision, compute.accumulation, compute.speedups]
    deps: [stages/almi.py, *core, *examples, *words, *models, *attention, *paths, *loading,
           *predictions, *train_rows, *train_tokens, *gaze, *human, *teacher,
           &tokenizer "artifacts/encoders/${item.task}/${item.encoder}/tokenizer.json"]
    outs:
      - &almi artifacts/runs/${item.task}/${item.encoder}/${item.seed}/almi

  rank:
    matrix: *each_seed
    cmd: python -m stages.rank ${item.task} ${item.encoder} ${item.seed}
    params: [rank]
    deps: [stages/rank.py, *core, *output, *models, *attention, *paths,
           *train_tokens, *tokenizer, *almi]
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/rank

  # It reads all of params.yaml, so that a new method's settings need no line here.
  targets:
    matrix: *each_seed
    cmd: python -m stages.targets ${item.task} ${item.encoder} ${item.seed}
    params:
      - params.yaml:
    deps: [stages/targets.py, *core, *data, *models, *attention, *methods, *pipeline, *find_plan,
           *train_rows, *train_tokens, *tokenizer, *gaze, *human, *findings, *heads, *shallow, *almi,
           "artifacts/bias/${item.task}/${item.encoder}/train.parquet"]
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

  predict:
    matrix: *each_method
    cmd: ${launcher} -m stages.predict ${item.task} ${item.encoder} ${item.seed} ${item.method}
    params: *training
    deps: [stages/predict.py, *core, *examples, *models, *parameters, *paths, *loading, *predictions,
           *rows, *tokens, *teacher, *student]
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/students/${item.method}/predictions

  evaluate:
    cmd: python -m stages.evaluate
    params: [tasks, encoders, seeds, methods]
    deps: [stages/evaluate.py, *core, *output, *data, *linear, &evaluation src/huaslim/evaluation,
           *pipeline, artifacts/data, artifacts/bias, artifacts/runs]
    outs:
      - metrics/runs.csv: {cache: false}
      - metrics/results.csv: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}

  analyse:
    cmd: python -m stages.analyse
    params: [tasks, encoders, seeds, methods, rank]
    deps: [stages/analyse.py, *core, *output, *data, *models, *attention, *linear, *evaluation,
           *pipeline, artifacts/data, artifacts/encoders, artifacts/bias, artifacts/runs,
           metrics/results.csv]
    outs:
      - artifacts/tables
      - artifacts/figures
      - metrics/loss.csv: {cache: false}
      - metrics/shortcuts.csv: {cache: false}

  report:
    matrix: *each_encoder
    cmd: python -m stages.report ${item.task} ${item.encoder} ${seeds[0]}
    params: [human, gaze, compute]
    deps: [stages/report.py, *core, *output, *data, *models, *attention, *linear, *evaluation,
           *pipeline, "artifacts/plan/tasks/${item.task}/report.json", artifacts/data, *findings,
           "artifacts/runs/${item.task}/${item.encoder}/${seeds[0]}/teacher", metrics/results.csv]
    outs:
      - artifacts/reports/${item.task}/${item.encoder}

  planted:
    matrix:
      task: ${planted.tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: python -m stages.planted ${item.task} ${item.encoder} ${item.seed}
    params: [planted, *encoder, compute, gaze, finder]
    deps: [stages/planted.py, *core, *output, *data, *models, *attention, *methods,
           src/huaslim/shortcuts, *parameters, *paths, *weights, *rows]
    outs:
      - artifacts/planted/${item.task}/${item.encoder}/${item.seed}

plots:
  - Task loss:
      template: stages/loss_plot.json
      x: step
      y:
        metrics/loss.csv: task_loss
  - Attention loss:
      template: stages/loss_plot.json
      x: step
      y:
        metrics/loss.csv: attention_loss
  - Top shortcuts:
      template: bar_horizontal_sorted
      x: degree
      y:
        metrics/shortcuts.csv: shortcut
  - artifacts/figures
