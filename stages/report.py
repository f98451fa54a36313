"""Examine the first seed's teacher, and write the HTML report."""

from huaslim.data.examples import FIELDS
from huaslim.data.repeats import repeat_rows
from huaslim.experiments.results import results_of
from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.report.advice import Commands
from huaslim.report.page import Comparison, Page, write_audit
from huaslim.report.result_tables import describe_data
from huaslim.report.sheets import rows_of
from huaslim.workflow.examine import examiner, subject
from huaslim.workflow.gaze import SOURCE
from huaslim.workflow.given import SPLITS, TRAIN
from huaslim.workflow.teacher import TEACHER


def main(work: StoredWork) -> None:
    settings, results = work.settings["report"], results_of(work)
    teacher = subject(work, work[TEACHER].classifier)
    examination = examiner(work, settings["top"]).examine(teacher)
    page = Page(
        title=f"Shortcuts in {results.task_title}",
        facts=[
            f"Data: {describe_data(results.summary)}.",
            f"Model: {work.encoder}, plainly fine-tuned, seed {work.seed}.",
        ],
        columns=FIELDS[: len(work[TRAIN].texts)],
        examination=examination,
        examples=settings["examples"],
        human_source=work[SOURCE],
        commands=Commands("YOUR_FILE", "YOUR_AUDIT"),
        repeats=repeat_rows(
            work[TRAIN], work[SPLITS]["dev"], lambda copy: copy.id, settings["examples"]
        ),
        warnings=results.summary["warnings"],
        comparisons=[
            Comparison(sheet.title, sheet.caption, rows_of(sheet.frame))
            for sheet in results.sheets()
        ],
    )
    write_audit(work.path("reports/{task}/{encoder}"), page, work[TRAIN].checksum)


if __name__ == "__main__":
    run_stage(main, "report")
