"""Audit the first seed's teacher and write an HTML report: make report"""

from dataclasses import replace
from pathlib import Path

from pydantic import Field

from huaslim.attention.human import Human
from huaslim.attention.judge import WordRelevance
from huaslim.audits.one_task import audit_task
from huaslim.core.messages import exit_on_error, say
from huaslim.core.settings import Section
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.layout import Layout
from huaslim.data.task import Task
from huaslim.evaluation.tables import Results
from huaslim.findings.marks import Marks
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderSettings
from huaslim.models.compute import choose_compute
from huaslim.models.saving import load_saved
from huaslim.output.sheets import rows_of
from huaslim.pipeline.findings import findings_in
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths
from huaslim.pipeline.scores import load_runs
from huaslim.predictors.networks import NetworkPredictor
from huaslim.report.html import Comparison, marking, page_of, write_report
from huaslim.stress.options import StressOptions


class ReportSettings(Section):
    key = "report"

    top: int = Field(default=10, ge=0)
    examples: bool = True


def audit_teacher(params: Parameters, results: Results, out: Path) -> None:
    paths = Paths(results.task, results.encoder, params.seeds[0])
    finder, report = FinderSettings.read(params), ReportSettings.read(params)
    train, dev = Examples.load(paths.rows()), Examples.load(paths.rows("dev"))
    saved, compute = load_saved(str(paths.teacher)), choose_compute(params.compute)
    findings = findings_in(train, params, compute)
    name = f"{paths.encoder}, fine-tuned, seed {paths.seed}"
    teacher = NetworkPredictor(name, saved.classifier, saved.tokenizer, compute)
    human = Human(params.human.source, params.gaze, WordRelevance(train, finder, compute))
    privacy = Privacy(examples=report.examples, language=finder.language)
    findings = privacy.renamed(findings, None)
    task = Task(
        name=results.task_title,
        train=train,
        held_out=dev,
        whole_file=train,
        has_dev=True,
        layout=Layout(text=FIELDS[: len(train.texts)]),
        all_labels=[],
        where=lambda copy: copy.id,
    )
    options = StressOptions(top=report.top)
    found = audit_task(
        task, findings, Marks(), teacher, finder, options, privacy, human, is_unseen=True
    ).report
    found = replace(
        found,
        facts=[f"Data: {results.describe()}.", *found.facts[1:]],
        warnings=[*results.summary["warnings"], *found.warnings],
    )
    tables = [Comparison(s.title, s.caption, rows_of(s.frame)) for s in results.sheets()]
    page = page_of(found, marking(Marks(), [task]), [], comparisons=tables)
    write_report(out, found, page, train.checksum)
    say(f"Wrote {out / 'report.html'}")


def main(params: Parameters) -> None:
    for runs in load_runs(params):
        audit_teacher(params, Results.of(runs), Path("tables/reports", runs.task, runs.encoder))


if __name__ == "__main__":
    with exit_on_error():
        main(Parameters.load(PARAMETERS))
