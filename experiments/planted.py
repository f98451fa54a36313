"""Plant known shortcuts in a task, and score each ranking and method on them: make planted"""

from itertools import product
from pathlib import Path

import pandas as pd

from huaslim.core.files import write_text
from huaslim.core.messages import exit_on_error
from huaslim.core.settings import Section, Texts
from huaslim.data.examples import Examples
from huaslim.data.tasks.loading import load_task
from huaslim.debiasing.baselines import single_model, training_inputs
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.debiasing.planted import PlantSettings, planted_scores
from huaslim.findings.search import find_shortcuts
from huaslim.findings.settings import FinderSettings
from huaslim.models.compute import choose_compute
from huaslim.models.trainer import Trainer
from huaslim.models.vectors import Embedder
from huaslim.output.sheets import as_columns, as_csv, rows_of
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths


class PlantedSettings(Section, PlantSettings):
    key = "planted"

    methods: Texts = ()


def write_scores(params: Parameters, paths: Paths) -> None:
    splits = load_task(paths.task, params.data_settings()).splits
    train, dev = splits["train"], splits["dev"]
    compute = choose_compute(params.compute)
    trainer = Trainer(params.training(paths.task, paths.encoder), compute, paths.seed)
    finder, planted = FinderSettings.read(params), PlantedSettings.read(params)
    embed = Embedder(finder.encoder, compute)

    def inputs_for(rows: Examples) -> AuditedInputs:
        findings = find_shortcuts(rows, finder, embed)
        return training_inputs(rows, findings, trainer, params.gaze)

    clean = training_inputs(train, [], trainer, params.gaze)
    found, scores = planted_scores(clean, dev, inputs_for, planted, planted.methods)
    for name, rows in (("rankings", [found]), ("methods", scores)):
        table = rows_of(pd.DataFrame(rows).round(3))
        write_text(Path("tables/planted", paths.origin, f"{name}.csv"), as_csv(table))
        print(as_columns(table))


def main(params: Parameters) -> None:
    for method in PlantedSettings.read(params).methods:
        single_model(method)
    for place in product(params.tasks, params.encoders, params.seeds):
        write_scores(params, Paths(*place))


if __name__ == "__main__":
    with exit_on_error():
        main(Parameters.load(PARAMETERS))
