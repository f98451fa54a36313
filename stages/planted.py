"""Plant known shortcuts in a task, and score each ranking and method against them."""

import pandas as pd

from huaslim.core.files import write_text
from huaslim.data.examples import Examples
from huaslim.models.compute import choose_compute
from huaslim.models.trainer import Trainer
from huaslim.output.sheets import as_columns, as_csv, rows_of
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.shortcuts.auto.inputs import AuditedInputs
from huaslim.shortcuts.finder.search import find_shortcuts
from huaslim.shortcuts.planted import planted_scores
from huaslim.shortcuts.settings import FinderSettings, PlantedSettings
from huaslim.shortcuts.training import training_inputs
from huaslim.shortcuts.vectors import Embedder
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    train, dev = Examples.load(paths.rows()), Examples.load(paths.rows("dev"))
    compute = choose_compute(params.compute)
    trainer = Trainer(params.training(paths.task, paths.encoder), compute, paths.seed)
    finder, planted = FinderSettings.read(params), PlantedSettings.read(params)
    embed = Embedder(finder.encoder, compute)

    def inputs_for(rows: Examples) -> AuditedInputs:
        findings = find_shortcuts(rows, finder, embed)
        return training_inputs(rows, findings, trainer, params.gaze)

    clean = training_inputs(train, pd.DataFrame(), trainer, params.gaze)
    found, scores = planted_scores(clean, dev, inputs_for, planted, planted.methods)
    for name, rows in (("rankings", [found]), ("methods", scores)):
        table = rows_of(pd.DataFrame(rows).round(3))
        write_text(paths.planted / f"{name}.csv", as_csv(table))
        print(as_columns(table))


if __name__ == "__main__":
    run(main)
