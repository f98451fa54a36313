"""Plant known shortcuts in a task, and score each ranking and method against them."""

import pandas as pd

from huaslim.core.files import write_text
from huaslim.core.sheets import as_columns, as_csv, rows_of
from huaslim.data.examples import Examples
from huaslim.methods.benchmark import planted_scores
from huaslim.methods.method import TrainingInputs
from huaslim.methods.training import training_inputs
from huaslim.models.compute import choose_compute
from huaslim.models.frozen import Embedder
from huaslim.models.trainer import Trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.shortcuts.finder.search import find_shortcuts
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    train, dev = Examples.load(paths.rows()), Examples.load(paths.rows("dev"))
    compute = choose_compute(params.compute)
    trainer = Trainer(params.training(paths.task, paths.encoder), compute, paths.seed)
    embed = Embedder(params.finder.encoder, compute)

    def inputs_for(rows: Examples) -> TrainingInputs:
        findings = find_shortcuts(rows, params.finder, embed)
        return training_inputs(rows, findings, trainer, params.gaze)

    clean = training_inputs(train, pd.DataFrame(), trainer, params.gaze)
    found, scores = planted_scores(clean, dev, inputs_for, params.planted, params.planted.methods)
    for name, rows in (("rankings", [found]), ("methods", scores)):
        table = rows_of(pd.DataFrame(rows).round(3))
        write_text(paths.planted / f"{name}.csv", as_csv(table))
        print(as_columns(table))


if __name__ == "__main__":
    run(main)
