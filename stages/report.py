"""Examine the first seed's teacher, and write the HTML report."""

from huaslim.core.files import read_json
from huaslim.data.examples import FIELDS, Examples
from huaslim.human.settings import GazeSettings
from huaslim.models.compute import choose_compute
from huaslim.models.saving import load_saved
from huaslim.models.settings import ComputeSettings
from huaslim.report.page import Comparison, Page, write_audit
from huaslim.report.result_tables import describe_data, read_results, result_sheets
from huaslim.report.sheets import rows_of
from huaslim.shortcuts.examination import Examiner, Subject
from huaslim.shortcuts.findings import load_findings
from stages._layout import ARTIFACTS, METRICS, Cell, planned, run


def main(cell: Cell) -> None:
    train, dev = (Examples.load(cell.examples(split)) for split in ("train", "dev"))
    settings, summary, source = planned("report"), read_json(cell.summary), planned("source")
    teacher = load_saved(str(cell.model / "model"))
    compute = choose_compute(ComputeSettings.parse(planned("hardware")))
    examiner = Examiner(train, dev, source, GazeSettings.parse(planned("gaze")), settings["top"])
    examination = examiner.examine(
        Subject(teacher.classifier, teacher.tokenizer, train.classes, compute),
        load_findings(cell.findings, rows=train.checksum),
    )
    results, data = read_results(METRICS / "results.csv"), describe_data(summary)
    results = results[(results["task"] == cell.task) & (results["encoder"] == cell.encoder)]
    sheets = result_sheets(
        results, cell.task, cell.encoder, planned("grid")["headlines"][cell.task], data
    )
    page = Page(
        title=f"Shortcuts in {cell.task}{' (synthetic)' * (summary['source'] == 'synthetic')}",
        facts=[f"Data: {data}.", f"Model: {cell.encoder}, plainly fine-tuned, seed {cell.seed}."],
        columns=FIELDS[: len(train.texts)],
        table=examination.table,
        robustness=examination.robustness,
        specimens=examination.specimens if settings["examples"] else {},
        human_source=source,
        warnings=summary["warnings"],
        comparisons=[
            Comparison(sheet.title, sheet.caption, rows_of(sheet.frame)) for sheet in sheets
        ],
    )
    write_audit(ARTIFACTS / "reports" / cell.task / cell.encoder, page, train.checksum)


if __name__ == "__main__":
    run(main)
