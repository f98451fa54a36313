# `plan` alone reads params.yaml and the source. It writes a small file for every other stage, with
# that stage's settings and a checksum of the code that it imports. A change reruns what it reaches.
stages:
  plan:
    cmd: python -m stages.plan
    params:
      - params.yaml:
    deps: [src/huaslim, stages]
    outs: [artifacts/plan]

  prepare:
    matrix: &each_task
      task: ${tasks}
    cmd: python -m stages.prepare ${item.task}
    deps:
      - artifacts/plan/prepare/${item.task}.json
      - ${data.dir}
    outs:
      - &rows artifacts/data/${item.task}

  tokenize:
    matrix: &each_encoder
      task: ${tasks}
      encoder: ${encoders}
    cmd: python -m stages.tokenize ${item.task} ${item.encoder}
    deps:
      - artifacts/plan/tokenize/${item.task}/${item.encoder}.json
      - *rows
    outs:
      - &tokens artifacts/encoders/${item.task}/${item.encoder}/tokens

  estimate:
    cmd: python -m stages.estimate
    deps: [artifacts/plan/estimate, artifacts/data, artifacts/encoders]
    outs:
      - &checked artifacts/checked.json

  gaze:
    matrix: *each_task
    cmd: python -m stages.gaze ${item.task}
    deps:
      - artifacts/plan/gaze/${item.task}.json
      - *rows
    outs:
      - &gaze artifacts/gaze/${item.task}.parquet

  find:
    matrix: *each_task
    cmd: python -m stages.find ${item.task}
    deps:
      - artifacts/plan/find/${item.task}.json
      - *rows
    outs:
      - &findings artifacts/findings/${item.task}.parquet

  bias:
    matrix: *each_encoder
    cmd: python -m stages.bias ${item.task} ${item.encoder}
    deps: ["artifacts/plan/bias/${item.task}/${item.encoder}.json", *rows, *tokens]
    outs:
      - artifacts/bias/${item.task}/${item.encoder}

  teacher:
    matrix: &each_seed
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: ${launcher} -m stages.teacher ${item.task} ${item.encoder} ${item.seed}
    deps: ["artifacts/plan/teacher/${item.task}/${item.encoder}.json", *checked, *tokens]
    outs:
      - &teacher artifacts/runs/${item.task}/${item.encoder}/${item.seed}/teacher

  almi:
    matrix: *each_seed
    cmd: ${launcher} -m stages.almi ${item.task} ${item.encoder} ${item.seed}
    deps: ["artifacts/plan/almi/${item.task}/${item.encoder}.json", *rows, *tokens, *gaze, *teacher]
    outs:
      - &almi artifacts/runs/${item.task}/${item.encoder}/${item.seed}/almi

  rank:
    matrix: *each_seed
    cmd: python -m stages.rank ${item.task} ${item.encoder} ${item.seed}
    deps: ["artifacts/plan/rank/${item.task}/${item.encoder}.json", *rows, *tokens, *findings, *almi]
    outs:
      - &rank artifacts/runs/${item.task}/${item.encoder}/${item.seed}/rank

  heads:
    matrix: *each_encoder
    cmd: ${launcher} -m stages.heads ${item.task} ${item.encoder}
    deps: ["artifacts/plan/heads/${item.task}/${item.encoder}.json", *checked, *rows, *tokens, *gaze]
    outs:
      - &heads artifacts/heads/${item.task}/${item.encoder}.json

  student: # every method; it reuses its own finished runs, keyed by all that they depend on
    matrix: *each_seed
    cmd: ${launcher} -m stages.student ${item.task} ${item.encoder} ${item.seed}
    deps: ["artifacts/plan/student/${item.task}/${item.encoder}.json",
           *rows, *tokens, *gaze, *findings, *teacher, *almi, *rank, *heads]
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/students

  evaluate:
    cmd: python -m stages.evaluate
    deps: [artifacts/plan/evaluate, artifacts/data, artifacts/encoders, artifacts/findings,
           artifacts/bias, artifacts/runs]
    outs:
      - metrics/runs.csv: {cache: false}
      - metrics/results.csv: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}

  analyse:
    cmd: python -m stages.analyse
    deps: [artifacts/plan/analyse, artifacts/data, artifacts/encoders, artifacts/bias,
           artifacts/runs, metrics/results.csv]
    outs:
      - artifacts/tables
      - artifacts/figures
      - metrics/loss.csv: {cache: false}
      - metrics/shortcuts.csv: {cache: false}

  report:
    matrix: *each_encoder
    cmd: python -m stages.report ${item.task} ${item.encoder} ${seeds[0]}
    deps: ["artifacts/plan/report/${item.task}/${item.encoder}.json",
           "artifacts/runs/${item.task}/${item.encoder}/${seeds[0]}/teacher",
           artifacts/data, *tokens, *findings, metrics/results.csv]
    outs:
      - artifacts/reports/${item.task}/${item.encoder}

  planted:
    matrix:
      task: ${planted.tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: python -m stages.planted ${item.task} ${item.encoder} ${item.seed}
    deps: ["artifacts/plan/planted/${item.task}/${item.encoder}.json", *rows]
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
