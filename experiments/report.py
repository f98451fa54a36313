"""Audit the first seed's teacher and write an HTML report: make report"""

from pathlib import Path

from pydantic import Field

from huaslim.attention.human import human_attention
from huaslim.attention.judge import WordRelevance
from huaslim.core.messages import exit_on_error, say
from huaslim.core.settings import Section
from huaslim.data.checks import repeat_rows
from huaslim.data.examples import FIELDS, Examples
from huaslim.evaluation.tables import Results
from huaslim.models.compute import choose_compute
from huaslim.models.saving import load_saved
from huaslim.output.sheets import rows_of
from huaslim.pipeline.findings import findings_in
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths
from huaslim.pipeline.scores import load_runs
from huaslim.shortcuts.report.page import Comparison, Page, write_audit
from huaslim.shortcuts.report.privacy import with_private_names
from huaslim.shortcuts.settings import FinderSettings
from huaslim.shortcuts.stress.examination import Examiner
from huaslim.shortcuts.stress.networks import network_under_test


class ReportSettings(Section):
    key = "report"

    top: int = Field(default=10, ge=0)
    examples: bool = True


def write_report(params: Parameters, results: Results, out: Path) -> None:
    paths = Paths(results.task, results.encoder, params.seeds[0])
    finder, report = FinderSettings.read(params), ReportSettings.read(params)
    train, dev = Examples.load(paths.rows()), Examples.load(paths.rows("dev"))
    saved, compute = load_saved(str(paths.teacher)), choose_compute(params.compute)
    findings = findings_in(train, params, compute)
    teacher = network_under_test(saved.classifier, saved.tokenizer, train.classes, compute)
    relevance = WordRelevance(train, finder, compute)
    human = human_attention(params.human.source, params.gaze, relevance)

    if not report.examples:
        findings = with_private_names(findings, params.gaze.language)
    examiner = Examiner(train, dev, findings, finder, human, teacher, report.top)
    page = Page(
        title=f"Shortcuts in {results.task_title}",
        facts=[
            f"Data: {results.describe()}.",
            f"Model: {paths.encoder}, fine-tuned, seed {paths.seed}.",
        ],
        columns=FIELDS[: len(train.texts)],
        examination=examiner.examine(teacher),
        examples=report.examples,
        human_source=params.human.source,
        language=params.gaze.language,
        steps=[],
        repeats=repeat_rows(train, dev, lambda copy: copy.id, report.examples),
        warnings=results.summary["warnings"],
        comparisons=[Comparison(s.title, s.caption, rows_of(s.frame)) for s in results.sheets()],
    )
    write_audit(out, page, train.checksum)
    say(f"Wrote {out / 'report.html'}")


def main(params: Parameters) -> None:
    for runs in load_runs(params):
        write_report(params, Results.of(runs), Path("tables/reports", runs.task, runs.encoder))


if __name__ == "__main__":
    with exit_on_error():
        main(Parameters.load(PARAMETERS))
