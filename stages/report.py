"""Audit the first seed's teacher and write the HTML report, if `report.write` asks for it."""

from huaslim.attention.human import human_attention
from huaslim.data.checks import repeat_rows
from huaslim.data.examples import FIELDS, Examples
from huaslim.output.sheets import rows_of
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import planned, run


def main(params: Parameters, paths: Paths) -> None:
    if not (plan := planned(paths, "report", paths.report)):
        return
    from huaslim.attention.judge import WordRelevance
    from huaslim.evaluation.tables import describe_data
    from huaslim.models.compute import choose_compute
    from huaslim.models.saving import load_saved
    from huaslim.pipeline.scores import load_results
    from huaslim.shortcuts.finder.table import load_findings
    from huaslim.shortcuts.report.page import Comparison, Page, write_audit
    from huaslim.shortcuts.report.privacy import with_private_names
    from huaslim.shortcuts.settings import FinderSettings, ReportSettings
    from huaslim.shortcuts.stress.examination import Examiner
    from huaslim.shortcuts.stress.networks import network_under_test

    finder, report = FinderSettings.parse(plan["finder"]), ReportSettings.parse(plan["report"])
    train, dev = Examples.load(paths.rows()), Examples.load(paths.rows("dev"))
    findings, results = (
        load_findings(paths.findings, rows=train.checksum),
        next(r for r in load_results() if r.name == f"{paths.task}-{paths.encoder}"),
    )
    saved, compute = load_saved(str(paths.teacher)), choose_compute(params.compute)
    teacher = network_under_test(saved.classifier, saved.tokenizer, train.classes, compute)
    relevance = WordRelevance(train, finder, compute)
    human = human_attention(params.human.source, params.gaze, relevance)

    if not report.examples:
        findings = with_private_names(findings, params.gaze.language)
    examiner = Examiner(train, dev, findings, finder, human, teacher, report.top)
    page = Page(
        title=f"Shortcuts in {results.task_title}",
        facts=[
            f"Data: {describe_data(results.summary)}.",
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
    write_audit(paths.report, page, train.checksum)


if __name__ == "__main__":
    run(main)
