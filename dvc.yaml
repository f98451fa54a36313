# Only `plan` reads params.yaml. It gives every other stage a small file of settings, so a change
# reruns just the stages that it reaches. A test holds each stage's code against its imports.
stages:
  plan:
    cmd: python -m stages.plan
    params:
      - params.yaml:
    deps:
      - src/huaslim/core
      - src/huaslim/data/editing.py
      - src/huaslim/data/examples.py
      - src/huaslim/data/splits.py
      - src/huaslim/data/words.py
      - src/huaslim/experiments
      - src/huaslim/human/frequencies.py
      - src/huaslim/human/settings.py
      - src/huaslim/human/sources.py
      - src/huaslim/human/spans.py
      - src/huaslim/methods
      - src/huaslim/models/settings.py
      - src/huaslim/shortcuts/almi.py
      - src/huaslim/shortcuts/association.py
      - src/huaslim/shortcuts/degree.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/shortcuts/findings.py
      - src/huaslim/shortcuts/settings.py
      - src/huaslim/shortcuts/structure.py
      - src/huaslim/shortcuts/user_verdicts.py
      - src/huaslim/tasks/catalog.py
      - src/huaslim/tasks/settings.py
      - src/huaslim/tokens/tokenizer.py
      - src/huaslim/tokens/tokens.py
      - src/huaslim/training/recipe.py
      - src/huaslim/training/settings.py
      - stages/__init__.py
      - stages/_layout.py
      - stages/plan.py
    outs:
      - artifacts/plan

  prepare:
    matrix:
      task: ${tasks}
    cmd: python -m stages.prepare ${item.task}
    deps:
      - artifacts/plan/${item.task}/data.json
      - ${data.dir}
      - src/huaslim/core
      - src/huaslim/data
      - src/huaslim/tasks
      - stages/__init__.py
      - stages/_layout.py
      - stages/prepare.py
    outs:
      - artifacts/data/${item.task}

  check:
    cmd: python -m stages.check
    deps:
      - artifacts/plan/grid.json
      - artifacts/data
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/words.py
      - src/huaslim/human/settings.py
      - src/huaslim/human/sources.py
      - src/huaslim/human/spans.py
      - src/huaslim/tokens/tokens.py
      - stages/__init__.py
      - stages/_layout.py
      - stages/check.py
    outs:
      - artifacts/checked.json

  tokenize:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
    cmd: python -m stages.tokenize ${item.task} ${item.encoder}
    deps:
      - artifacts/plan/${item.task}/${item.encoder}/tokenizer.json
      - artifacts/data/${item.task}
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/tokens
      - stages/__init__.py
      - stages/_layout.py
      - stages/tokenize.py
    outs:
      - artifacts/encoders/${item.task}/${item.encoder}/tokens

  gaze:
    matrix:
      task: ${tasks}
    cmd: python -m stages.gaze ${item.task}
    deps:
      - artifacts/plan/gaze.json
      - artifacts/data/${item.task}
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/words.py
      - src/huaslim/human
      - src/huaslim/tokens/tokens.py
      - stages/__init__.py
      - stages/_layout.py
      - stages/gaze.py
    outs:
      - artifacts/gaze/${item.task}.parquet

  piece_gaze:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
    cmd: python -m stages.piece_gaze ${item.task} ${item.encoder}
    deps:
      - artifacts/plan/${item.task}/piece-gaze.json
      - artifacts/data/${item.task}
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/words.py
      - src/huaslim/human
      - src/huaslim/tokens/tokens.py
      - stages/__init__.py
      - stages/_layout.py
      - stages/piece_gaze.py
    outs:
      - artifacts/encoders/${item.task}/${item.encoder}/piece-gaze

  find:
    matrix:
      task: ${tasks}
    cmd: python -m stages.find ${item.task}
    deps:
      - artifacts/plan/finder.json
      - artifacts/plan/hardware.json
      - artifacts/data/${item.task}
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/splits.py
      - src/huaslim/data/words.py
      - src/huaslim/models
      - src/huaslim/shortcuts/association.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/shortcuts/finder.py
      - src/huaslim/shortcuts/findings.py
      - src/huaslim/shortcuts/meaning.py
      - src/huaslim/shortcuts/settings.py
      - src/huaslim/shortcuts/structure.py
      - src/huaslim/shortcuts/user_verdicts.py
      - src/huaslim/shortcuts/word_findings.py
      - src/huaslim/tokens
      - stages/__init__.py
      - stages/_layout.py
      - stages/find.py
    outs:
      - artifacts/findings/${item.task}.parquet

  teacher:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: ${launcher} -m stages.teacher ${item.task} ${item.encoder} ${item.seed}
    deps:
      - artifacts/plan/${item.task}/${item.encoder}/training.json
      - artifacts/checked.json
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/evaluation/predictions.py
      - src/huaslim/models
      - src/huaslim/tokens
      - src/huaslim/training
      - stages/__init__.py
      - stages/_fit.py
      - stages/_layout.py
      - stages/_trainer.py
      - stages/teacher.py
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/teacher

  almi:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: ${launcher} -m stages.almi ${item.task} ${item.encoder} ${item.seed}
    deps:
      - artifacts/plan/source.json
      - artifacts/plan/gaze.json
      - artifacts/plan/${item.task}/${item.encoder}/training.json
      - artifacts/data/${item.task}
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - artifacts/gaze/${item.task}.parquet
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/teacher
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/words.py
      - src/huaslim/evaluation/predictions.py
      - src/huaslim/human
      - src/huaslim/models
      - src/huaslim/shortcuts/almi.py
      - src/huaslim/tokens
      - stages/__init__.py
      - stages/_human.py
      - stages/_layout.py
      - stages/almi.py
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/almi

  rank:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: python -m stages.rank ${item.task} ${item.encoder} ${item.seed}
    deps:
      - artifacts/plan/rank.json
      - artifacts/data/${item.task}
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - artifacts/findings/${item.task}.parquet
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/almi
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/words.py
      - src/huaslim/shortcuts/almi.py
      - src/huaslim/shortcuts/degree.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/shortcuts/findings.py
      - src/huaslim/shortcuts/settings.py
      - src/huaslim/shortcuts/structure.py
      - src/huaslim/tokens/tokenizer.py
      - src/huaslim/tokens/tokens.py
      - stages/__init__.py
      - stages/_layout.py
      - stages/rank.py
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/rank

  bias:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: ${launcher} -m stages.bias ${item.task} ${item.encoder} ${item.seed}
    deps:
      - artifacts/plan/${item.task}/bias.json
      - artifacts/plan/${item.task}/${item.encoder}/training.json
      - artifacts/checked.json
      - artifacts/data/${item.task}
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/splits.py
      - src/huaslim/data/words.py
      - src/huaslim/evaluation/predictions.py
      - src/huaslim/models
      - src/huaslim/preparation/bias.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/tokens
      - src/huaslim/training
      - stages/__init__.py
      - stages/_layout.py
      - stages/_trainer.py
      - stages/bias.py
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/bias

  strength:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: ${launcher} -m stages.strength ${item.task} ${item.encoder} ${item.seed}
    deps:
      - artifacts/plan/${item.task}/strength.json
      - artifacts/plan/finder.json
      - artifacts/plan/${item.task}/${item.encoder}/training.json
      - artifacts/checked.json
      - artifacts/data/${item.task}
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - artifacts/findings/${item.task}.parquet
      - src/huaslim/core
      - src/huaslim/data/checks.py
      - src/huaslim/data/editing.py
      - src/huaslim/data/examples.py
      - src/huaslim/data/splits.py
      - src/huaslim/data/words.py
      - src/huaslim/human/settings.py
      - src/huaslim/human/sources.py
      - src/huaslim/human/spans.py
      - src/huaslim/methods/auto.py
      - src/huaslim/methods/method.py
      - src/huaslim/methods/settings.py
      - src/huaslim/models
      - src/huaslim/preparation/strength.py
      - src/huaslim/shortcuts/association.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/shortcuts/finder.py
      - src/huaslim/shortcuts/findings.py
      - src/huaslim/shortcuts/meaning.py
      - src/huaslim/shortcuts/neutral.py
      - src/huaslim/shortcuts/settings.py
      - src/huaslim/shortcuts/structure.py
      - src/huaslim/shortcuts/user_verdicts.py
      - src/huaslim/shortcuts/word_findings.py
      - src/huaslim/tokens
      - src/huaslim/training
      - stages/__init__.py
      - stages/_layout.py
      - stages/_trainer.py
      - stages/strength.py
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/strength

  heads:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
    cmd: ${launcher} -m stages.heads ${item.task} ${item.encoder}
    deps:
      - artifacts/plan/${item.task}/heads.json
      - artifacts/plan/gaze.json
      - artifacts/plan/${item.task}/${item.encoder}/training.json
      - artifacts/checked.json
      - artifacts/data/${item.task}
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - artifacts/gaze/${item.task}.parquet
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/splits.py
      - src/huaslim/data/words.py
      - src/huaslim/human
      - src/huaslim/methods/method.py
      - src/huaslim/methods/settings.py
      - src/huaslim/methods/stacey.py
      - src/huaslim/models/allocator.py
      - src/huaslim/models/attention_layer.py
      - src/huaslim/models/batch.py
      - src/huaslim/models/bert_family.py
      - src/huaslim/models/classifier.py
      - src/huaslim/models/compute.py
      - src/huaslim/models/dropout.py
      - src/huaslim/models/inference.py
      - src/huaslim/models/settings.py
      - src/huaslim/preparation/heads.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/settings.py
      - src/huaslim/tokens
      - src/huaslim/training
      - stages/__init__.py
      - stages/_human.py
      - stages/_layout.py
      - stages/_trainer.py
      - stages/heads.py
    outs:
      - artifacts/encoders/${item.task}/${item.encoder}/heads.json

  recipes:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: python -m stages.recipes ${item.task} ${item.encoder} ${item.seed}
    deps:
      - artifacts/plan/${item.task}/methods.json
      - artifacts/plan/rank.json
      - artifacts/plan/source.json
      - artifacts/data/${item.task}
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - artifacts/gaze/${item.task}.parquet
      - artifacts/encoders/${item.task}/${item.encoder}/piece-gaze
      - artifacts/findings/${item.task}.parquet
      - artifacts/encoders/${item.task}/${item.encoder}/heads.json
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/almi
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/rank
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/bias
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/strength
      - src/huaslim/core
      - src/huaslim/data/editing.py
      - src/huaslim/data/examples.py
      - src/huaslim/data/splits.py
      - src/huaslim/data/words.py
      - src/huaslim/evaluation/predictions.py
      - src/huaslim/human
      - src/huaslim/methods
      - src/huaslim/models/settings.py
      - src/huaslim/shortcuts/almi.py
      - src/huaslim/shortcuts/degree.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/shortcuts/findings.py
      - src/huaslim/shortcuts/settings.py
      - src/huaslim/shortcuts/structure.py
      - src/huaslim/tokens/tokenizer.py
      - src/huaslim/tokens/tokens.py
      - src/huaslim/training/recipe.py
      - stages/__init__.py
      - stages/_human.py
      - stages/_layout.py
      - stages/recipes.py
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/recipes

  student:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
      seed: ${seeds}
      method: ${methods}
    cmd: ${launcher} -m stages.student ${item.task} ${item.encoder} ${item.seed} ${item.method}
    deps:
      - artifacts/plan/student.json
      - artifacts/plan/${item.task}/${item.encoder}/training.json
      - artifacts/encoders/${item.task}/${item.encoder}/tokens
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/teacher
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/recipes/${item.method}.parquet
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/evaluation/predictions.py
      - src/huaslim/models
      - src/huaslim/tokens
      - src/huaslim/training
      - stages/__init__.py
      - stages/_fit.py
      - stages/_layout.py
      - stages/_trainer.py
      - stages/student.py
    outs:
      - artifacts/runs/${item.task}/${item.encoder}/${item.seed}/students/${item.method}

  evaluate:
    cmd: python -m stages.evaluate
    deps:
      - artifacts/plan/grid.json
      - artifacts/data
      - artifacts/findings
      - artifacts/runs
      - src/huaslim/core
      - src/huaslim/data/checks.py
      - src/huaslim/data/examples.py
      - src/huaslim/data/splits.py
      - src/huaslim/data/words.py
      - src/huaslim/evaluation
      - src/huaslim/report/published.py
      - src/huaslim/report/result_tables.py
      - src/huaslim/report/sheets.py
      - src/huaslim/shortcuts/challenge.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/shortcuts/findings.py
      - src/huaslim/shortcuts/neutral.py
      - src/huaslim/shortcuts/structure.py
      - src/huaslim/tokens/tokens.py
      - stages/__init__.py
      - stages/_layout.py
      - stages/evaluate.py
    outs:
      - metrics/runs.csv:
          cache: false
      - metrics/results.csv:
          cache: false
    metrics:
      - metrics/summary.json:
          cache: false

  analyse:
    cmd: python -m stages.analyse
    deps:
      - artifacts/plan/grid.json
      - artifacts/plan/rank.json
      - artifacts/data
      - artifacts/runs
      - metrics/results.csv
      - src/huaslim/core
      - src/huaslim/data/examples.py
      - src/huaslim/data/words.py
      - src/huaslim/evaluation/scores.py
      - src/huaslim/evaluation/significance.py
      - src/huaslim/human/spans.py
      - src/huaslim/models/settings.py
      - src/huaslim/report/analysis.py
      - src/huaslim/report/attention_tables.py
      - src/huaslim/report/figures.py
      - src/huaslim/report/published.py
      - src/huaslim/report/result_tables.py
      - src/huaslim/report/sheets.py
      - src/huaslim/report/token_tables.py
      - src/huaslim/shortcuts/almi.py
      - src/huaslim/shortcuts/degree.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/shortcuts/findings.py
      - src/huaslim/shortcuts/settings.py
      - src/huaslim/shortcuts/structure.py
      - src/huaslim/tokens/tokenizer.py
      - src/huaslim/tokens/tokens.py
      - src/huaslim/training/recipe.py
      - stages/__init__.py
      - stages/_layout.py
      - stages/_results.py
      - stages/analyse.py
    outs:
      - artifacts/tables
      - artifacts/figures
      - metrics/loss.csv:
          cache: false
      - metrics/shortcuts.csv:
          cache: false

  report:
    matrix:
      task: ${tasks}
      encoder: ${encoders}
    cmd: python -m stages.report ${item.task} ${item.encoder} ${seeds[0]}
    deps:
      - artifacts/plan/grid.json
      - artifacts/plan/report.json
      - artifacts/plan/source.json
      - artifacts/plan/gaze.json
      - artifacts/plan/hardware.json
      - artifacts/data/${item.task}
      - artifacts/findings/${item.task}.parquet
      - artifacts/runs/${item.task}/${item.encoder}/${seeds[0]}/teacher
      - metrics/results.csv
      - src/huaslim/core
      - src/huaslim/data/checks.py
      - src/huaslim/data/editing.py
      - src/huaslim/data/examples.py
      - src/huaslim/data/words.py
      - src/huaslim/evaluation/scores.py
      - src/huaslim/evaluation/significance.py
      - src/huaslim/human
      - src/huaslim/models
      - src/huaslim/report/page.py
      - src/huaslim/report/published.py
      - src/huaslim/report/result_tables.py
      - src/huaslim/report/sheets.py
      - src/huaslim/report/templates
      - src/huaslim/report/wording.py
      - src/huaslim/shortcuts/attention_gap.py
      - src/huaslim/shortcuts/challenge.py
      - src/huaslim/shortcuts/examination.py
      - src/huaslim/shortcuts/experts.py
      - src/huaslim/shortcuts/features.py
      - src/huaslim/shortcuts/findings.py
      - src/huaslim/shortcuts/reliance.py
      - src/huaslim/shortcuts/structure.py
      - src/huaslim/tokens
      - stages/__init__.py
      - stages/_layout.py
      - stages/_results.py
      - stages/report.py
    outs:
      - artifacts/reports/${item.task}/${item.encoder}

  planted:
    matrix:
      task: ${planted.tasks}
      encoder: ${encoders}
      seed: ${seeds}
    cmd: python -m stages.planted ${item.task} ${item.encoder} ${item.seed}
    deps:
      - artifacts/plan/planted.json
      - artifacts/plan/${item.task}/${item.encoder}/training.json
      - artifacts/data/${item.task}
      - src/huaslim/commands/benchmarking.py
      - src/huaslim/commands/display.py
      - src/huaslim/commands/encoder_choice.py
      - src/huaslim/commands/inputs.py
      - src/huaslim/commands/options.py
      - src/huaslim/commands/workbench.py
      - src/huaslim/core
      - src/huaslim/data
      - src/huaslim/evaluation/scores.py
      - src/huaslim/human
      - src/huaslim/methods
      - src/huaslim/models
      - src/huaslim/preparation
      - src/huaslim/report/page.py
      - src/huaslim/report/sheets.py
      - src/huaslim/report/wording.py
      - src/huaslim/shortcuts
      - src/huaslim/tasks/planting.py
      - src/huaslim/tasks/settings.py
      - src/huaslim/tokens
      - src/huaslim/training
      - stages/__init__.py
      - stages/_layout.py
      - stages/planted.py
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
