# Each stage lists the parameters, the code and the artifacts that it reads. A stage that trains
# also keeps its finished runs in .checkpoints, so when DVC reruns it, only what changed retrains.
stages:
  preflight:
    cmd: python -m stages.preflight
    params: [tasks, encoders, seeds, methods, variants, encoder, data.dir, data.mirror,
             compute.device, finder, student, planted]
    deps: [stages/preflight.py, &core src/huaslim/core, src/huaslim/pipeline/preflight.py]
    outs:
      - &preflight artifacts/preflight.json

  prepare:
    matrix: &each_task
      task: ${tasks}
    cmd: python -m stages.prepare ${item.task}
    params: [data]
    deps: [stages/prepare.py, *core, &data src/huaslim/data, *preflight, "${data.dir}"]
    outs:
      - &rows artifacts/data/${item.task}

  tokenize:
    matrix: &each_encoder
      task: ${tasks}
      encoder: ${encoders}
    cmd: python -m stages.tokenize ${item.task} ${item.encoder}
    params: [&encoder "encoder.${item.encoder}"]
    deps: [stages/tokenize.py, *core, &models src/huaslim/models, *rows]
    outs:
      - &tokens artifacts/encoders/${item.task}/${item.encoder}

  estimate:
    cmd: python -m stages.estimate
    params: [tasks, encoders, seeds, methods, variants, encoder, compute, human, stacey, bias.model,
             interpoll.model, auto.strength, distill.attention_layer, balance]
    deps: [stages/estimate.py, *core, &methods src/huaslim/methods,
           &attention src/huaslim/attention, artifacts/data, artifacts/encoders]
    outs:
      - &estimate artifacts/estimate.json

  gaze:
    matrix: *each_task
    cmd: python -m stages.gaze ${item.task}
    params: [gaze]
    deps: [stages/gaze.py, *core, *attention, *data, *rows]
    outs:
      - &gaze artifacts/gaze/${item.task}.parquet

  find:
    matrix: *each_task
    cmd: python -m stages.find ${item.task}
    params: [finder, compute]
    deps: [stages/find.py, *core, &finder src/huaslim/shortcuts/finder, *models, *data, *rows]
    outs:
      - &findings artifacts/findings/${item.task}.parquet

  bias:
    matrix: *each_encoder
    cmd: python -m stages.bias ${item.task} ${item.encoder}
    params: [*encoder]
    deps: [stages/bias.py, *core, src/huaslim/methods/bias_models.py, *finder, *data,
           *rows, *tokens]
    outs:
      - &bias artifacts/bias/${item.task}/${item.encoder}

  teacher:
    matrix: &each_seed
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: ${launcher} -m stages.teacher ${item.task} ${item.encoder} ${item.seed}
    params: [*encoder, compute]
    deps: [stages/teacher.py, *core, *models, &finished src/huaslim/pipeline/finished.py,
           *estimate, *rows, *tokens]
    outs:
      - &teacher artifacts/runs/${item.task}/${item.encoder}/${item.seed}/teacher

  almi:
    matrix: *each_seed
    cmd: ${launcher} -m stages.almi ${item.task} ${item.encoder} ${item.seed}
    params: [human, gaze, finder.reader, finder.task, compute]
    deps: [stages/almi.py, *core, *attention, *models, *finder, *rows, *tokens, *gaze, *teacher]
    outs:
      - &almi artifacts/runs/${item.task}/${item.encoder}/${item.seed}/almi

  rank:
    matrix: *each_seed
    cmd: python -m stages.rank ${item.task} ${item.encoder} ${item.seed}
    params: [rank]
    deps: [stages/rank.py, *core, *attention, *finder, *data, *tokens, *findings, *almi]
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/rank

  heads:
    matrix: *each_encoder
    cmd: ${launcher} -m stages.heads ${item.task} ${item.encoder}
    params: [methods, variants, *encoder, compute, stacey, gaze, finder.reader, finder.task]
    deps: [stages/heads.py, *core, *methods, *attention, *models, *estimate, *rows, *tokens, *gaze]
    outs:
      - &heads artifacts/heads/${item.task}/${item.encoder}.json

  student:
    matrix: *each_seed
    cmd: ${launcher} -m stages.student ${item.task} ${item.encoder} ${item.seed}
    params: [methods, variants, *encoder, compute, student, gaze, finder.reader, finder.task, human,
             rank, distill, stacey, bias, expert, interpoll, lirex, mask, auto, balance]
    deps: [stages/student.py, *core, *methods, *finder, &stress src/huaslim/shortcuts/stress,
           *attention, *models, *data, *finished,
           *rows, *tokens, *gaze, *findings, *teacher, *almi, *bias, *heads]
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/students

  evaluate:
    cmd: python -m stages.evaluate
    params: [tasks, encoders, seeds, methods, variants]
    deps: [stages/evaluate.py, *core, &pipeline src/huaslim/pipeline, *methods, *finder, *stress,
           *data, artifacts/data, artifacts/encoders, artifacts/findings, artifacts/bias,
           artifacts/runs]
    outs:
      - metrics/runs.csv: {cache: false}
      - metrics/results.csv: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}

  analyse:
    cmd: python -m stages.analyse
    params: [tasks, encoders, seeds, methods, rank]
    deps: [stages/analyse.py, *core, *pipeline, *finder, *attention, *data,
           artifacts/data, artifacts/encoders, artifacts/bias, artifacts/runs, metrics/results.csv]
    outs:
      - artifacts/tables
      - artifacts/figures
      - metrics/loss.csv: {cache: false}
      - metrics/shortcuts.csv: {cache: false}

  report:
    matrix: *each_encoder
    cmd: python -m stages.report ${item.task} ${item.encoder} ${seeds[0]}
    params: [report, human, gaze, finder, compute]
    deps: [stages/report.py, *core, *pipeline, &shortcuts src/huaslim/shortcuts, *attention,
           *models, *data, "artifacts/runs/${item.task}/${item.encoder}/${seeds[0]}/teacher",
           artifacts/data, *findings, metrics/results.csv]
    outs:
      - artifacts/reports/${item.task}/${item.encoder}

  planted:
    matrix:
      task: ${planted.tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: python -m stages.planted ${item.task} ${item.encoder} ${item.seed}
    params: [planted, *encoder, compute, gaze, finder]
    deps: [stages/planted.py, *core, *methods, *shortcuts, *attention, *models, *data, *rows]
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
