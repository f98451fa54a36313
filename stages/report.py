"""Examine the first seed's teacher, and write the HTML report."""

from huaslim.data.examples import FIELDS, Examples
from huaslim.human.settings import GazeSettings
from huaslim.models.compute import choose_compute
from huaslim.models.saving import load_saved
from huaslim.models.settings import ComputeSettings
from huaslim.report.page import Comparison, Page, write_audit
from huaslim.report.result_tables import describe_data
from huaslim.report.sheets import rows_of
from huaslim.shortcuts.examination import Examiner, Subject
from huaslim.shortcuts.findings import load_findings
from stages._layout import ARTIFACTS, Cell, planned, run
from stages._results import stored_results


def main(cell: Cell) -> None:
    train, dev = (Examples.load(cell.examples(split)) for split in ("train", "dev"))
    settings, source = planned("report"), planned("source")
    teacher = load_saved(str(cell.model / "model"))
    compute = choose_compute(ComputeSettings.parse(planned("hardware")))
    examiner = Examiner(train, dev, source, GazeSettings.parse(planned("gaze")), settings["top"])
    examination = examiner.examine(
        Subject(teacher.classifier, teacher.tokenizer, train.classes, compute),
        load_findings(cell.findings, rows=train.checksum),
    )
    results = stored_results(cell)
    page = Page(
        title=f"Shortcuts in {results.task_title}",
        facts=[
            f"Data: {describe_data(results.summary)}.",
            f"Model: {cell.encoder}, plainly fine-tuned, seed {cell.seed}.",
        ],
        columns=FIELDS[: len(train.texts)],
        table=examination.table,
        robustness=examination.robustness,
        specimens=examination.specimens if settings["examples"] else {},
        human_source=source,
        warnings=results.summary["warnings"],
        comparisons=[
            Comparison(sheet.title, sheet.caption, rows_of(sheet.frame))
            for sheet in results.sheets()
        ],
    )
    write_audit(ARTIFACTS / "reports" / cell.task / cell.encoder, page, train.checksum)


if __name__ == "__main__":
    run(main)
