"""Plant known shortcuts in a task, and score each ranking and method against them."""

import pandas as pd

from huaslim.core.files import write_text
from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.methods.settings import MethodSettings
from huaslim.report.sheets import as_columns, as_csv, rows_of
from huaslim.tasks.settings import PlantSettings
from huaslim.workflow.gaze import SOURCE
from huaslim.workflow.given import CHECKPOINTS
from huaslim.workflow.heads import SUPERVISION
from huaslim.workflow.planted import planted_scores
from huaslim.workflow.rank import RANK


def main(work: StoredWork) -> None:
    design, usual = dict(work.settings["planted"]), MethodSettings()
    methods = design.pop("methods")
    clean = work.with_given(
        {CHECKPOINTS: None, SOURCE: usual.human.source, RANK: usual.rank, SUPERVISION: usual.stacey}
    )
    found, accuracies = planted_scores(clean, PlantSettings.parse(design), methods)
    for name, rows in (("rankings", [found]), ("methods", accuracies)):
        table = rows_of(pd.DataFrame(rows).round(3))
        write_text(work.path("planted/{task}/{encoder}/{seed}") / f"{name}.csv", as_csv(table))
        print(as_columns(table))


if __name__ == "__main__":
    run_stage(main, "planted")
