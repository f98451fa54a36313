"""`huaslim train`: the model that does best on the user's real evidence, beside its control."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.api import scoreboard
from huaslim.api.audit_folder import (
    ANSWERS_FILE,
    TO_LABEL_FILE,
    audit_folders,
    audit_manifest,
    label_folders,
)
from huaslim.api.display import Block, Result
from huaslim.api.fitting import Order, fit
from huaslim.api.new_texts import draw_sheet, sources_in
from huaslim.api.next_steps import Call, after_training
from huaslim.api.options import Options, as_flags
from huaslim.api.outcome import (
    compare,
    labels_would_help,
    page_of,
    summary_of,
    unseen_scores,
    what_it_learned,
)
from huaslim.api.seen_rows import SEEN_FILE, write_seen
from huaslim.api.train_each_label import TrainedLabels, train_each_label
from huaslim.attention.frequencies import frequency_lookup
from huaslim.core.messages import HuaslimError, say, texts_hidden
from huaslim.core.settings import MethodSettings
from huaslim.data.readers.label_sets import SeveralLabels
from huaslim.data.readers.sources import Source
from huaslim.methods.registry import check_sections
from huaslim.output.folders import MODEL_FILES, output_folder, refuse_edited
from huaslim.shortcuts.report.advice import NextStep, argument
from huaslim.shortcuts.report.page import AUDIT_FILES, Page, write_audit
from huaslim.shortcuts.training import single_model

_HEADLINE = ("status", "accuracy", "stressed_accuracy")


@dataclass(frozen=True, repr=False)
class Training(Result):
    folder: Path
    summary: list[str]
    comparison: pd.DataFrame  # what each group costs the control and the new model
    before: dict[str, Any]  # the control's status, accuracy and stressed_accuracy
    after: dict[str, Any]
    scores: pd.DataFrame  # of the new model, the control and TF-IDF, on each set of rows
    report: Path  # the folder with the report, which quotes the data
    _page: Page

    def _blocks(self) -> list[Block]:
        first, *rest = self.summary
        where = [f"Model: {self.folder}", f"Report: {self.report / 'report.html'}"]
        rest += [f"{step.purpose}: {step.command}" for step in self._page.steps[:-1]]
        return [first, scoreboard.score_rows(self.scores), scoreboard.NOTE, *rest, *where]

    def _report(self) -> str:
        return self._page.html()


def train(
    data: Source,
    out: str | Path,
    *,
    method: str = "auto",
    dev: Source | None = None,
    balance: bool = False,
    audit: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    test: Source | Sequence[Source] = (),
    marks: str | Path | None = None,
    report: str | Path | None = None,
    new: Source | Sequence[Source] | None = None,
    **options: Any,
) -> Training | TrainedLabels:
    """Train a model by `method`, and write it to `out` as a Hugging Face folder.

    That folder holds no text of the data. The report goes to `report`, by default OUT-report.
    `new` gives texts from where the model will run: it learns from those that have a label, and
    they choose what is removed. `audit` names an earlier audit's folder, whose findings, marks and
    work are reused. `marks` is a file saved from its report. `test` gives more rows to report on.
    `settings` takes the methods' keys of params.yaml, as in `{"distill.lambda": 0.5}`.
    """
    by_label, first = label_folders(audit), None if audit is None else audit_folders(audit)[0]
    carried = audit_manifest(first)["options"] if first else {}
    carried |= {"one_label": None, "multi_label": True} if by_label else {}
    chosen, folder = Options.parse(carried | options), Path(out)
    sources = ("human.source", "stacey.source") if "attention" in options else ()
    changes = dict.fromkeys(sources, chosen.attention) | {"balance": balance, **(settings or {})}
    check_sections(MethodSettings().changed(changes))
    needs = single_model(method).needs_under(MethodSettings().changed(changes))
    tests = list(test) if isinstance(test, list | tuple) else [test]
    if (options.get("genuine") or options.get("spurious") or marks) and not needs.findings:
        raise HuaslimError(
            f"the method {method} cannot obey --genuine, --spurious or --marks. Use auto, or "
            "huaslim with --set rank.finder=meaning."
        )
    if needs.source in ("gaze", "piece-gaze"):
        frequency_lookup(chosen.language)
    read = [data, dev, audit, marks, *tests, *sources_in(new), *chosen.files]
    beside = Path(
        report or f"{folder if folder.name not in ('', '..') else folder.resolve()}-report"
    )
    if beside.resolve().is_relative_to(folder.resolve()):
        raise HuaslimError("the report quotes your data. Name a folder outside --out for --report.")
    if force and not chosen.examples:
        refuse_edited(beside)
    own = {"method": None if method == "auto" else method, "balance": balance, "set": settings}
    flags = as_flags(own | {"test": list(map(argument, tests))})
    typed = Call(data, dev, Options.parse(options | {"examples": chosen.examples}), marks, new=new)

    def steps(has_sheet: bool) -> list[NextStep]:
        return after_training(
            typed, out, audit, flags, beside / TO_LABEL_FILE if has_sheet else None
        )

    with (
        texts_hidden(not chosen.examples),
        output_folder(folder, force=force, inputs=read, names=MODEL_FILES) as draft,
        output_folder(
            beside,
            force=force,
            inputs=read,
            names=(*AUDIT_FILES, TO_LABEL_FILE, ANSWERS_FILE, SEEN_FILE),
        ) as pages,
    ):
        call, order = (
            replace(typed, options=chosen),
            Order(method, changes, tests, draft.checkpoints, [Path(audit)] if audit else []),
        )
        try:
            fitted = fit(call, order, by_label.get(chosen.one_label or "", first))
        except SeveralLabels:
            found = train_each_label(call, order, by_label, draft, pages, steps)
            return TrainedLabels(folder, beside, *found)
        say("Testing on held-out rows")
        compared, inputs = compare(fitted), fitted.inputs
        if asked := unseen_scores(fitted, compared, None):
            draw_sheet(pages.folder, *asked, chosen)
        page = page_of(fitted, compared, method, steps(bool(asked) and labels_would_help(fitted)))
        write_audit(pages.folder, page, inputs.examples.checksum)
        if chosen.examples:
            write_seen(pages.folder, fitted.run.data)
        name = "finetune" if fitted.model is inputs.teacher else method
        about = fitted.run.about(name) | what_it_learned(fitted)
        inputs.trainer.save(draft.folder, fitted.model, inputs.tokens, **about)
        draft.about.update(kind="model", method=method, settings=fitted.settings.model_dump())
        pages.about.update(kind="report", summary=(summary := summary_of(page)))
    both = (compared.before.stress, compared.after.stress)
    old, now = ({name: getattr(stress, name) for name in _HEADLINE} for stress in both)
    costs = scoreboard.costs_before_and_after(*both)
    return Training(folder, summary, costs, old, now, compared.scores, beside, page)
