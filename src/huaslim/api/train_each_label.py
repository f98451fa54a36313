"""Rows with several labels: a head for each on one frozen encoder, saved as one model."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit, softmax

from huaslim.api.display import Block, Result
from huaslim.api.each_label import Shared, each_label
from huaslim.api.fitting import Fitted, Order, fit
from huaslim.api.new_texts import draw_sheet
from huaslim.api.next_steps import Call
from huaslim.api.outcome import compare, page_of, summary_of, unseen_scores, what_it_learned
from huaslim.api.seen_rows import write_seen
from huaslim.core.files import write_text
from huaslim.core.messages import HuaslimError
from huaslim.data.scores import chosen_labels, f1_scores
from huaslim.models.classifier import Classifier, readout_of, with_last_layer
from huaslim.output.folders import Draft
from huaslim.shortcuts.report.advice import NextStep
from huaslim.shortcuts.report.page import Comparison, page_of_labels
from huaslim.shortcuts.vectors import VectorStore

# The best threshold for F1 is half of the best F1 (Lipton et al. 2014), which is seldom near 1.
_THRESHOLD = 0.3
_NOTE = "In percent. Each label is scored on rows that neither chose nor trained its own head."


@dataclass(frozen=True, repr=False)
class TrainedLabels(Result):
    folder: Path
    report: Path
    summary: list[str]
    scores: pd.DataFrame  # micro and macro F1 of the new model, the control and TF-IDF
    labels: dict[str, pd.DataFrame]  # each label's own scores

    def _blocks(self) -> list[Block]:
        where = [f"Model: {self.folder}", f"Report: {self.report / 'report.html'}"]
        return [_rows(self.scores), _NOTE, *self.summary, *where]


def _rows(scores: pd.DataFrame) -> list[list[str]]:
    return [["", "", "micro-F1", "macro-F1"]] + [
        [on, model, f"{100 * micro:.1f}", f"{100 * macro:.1f}"]
        for on, model, micro, macro in scores.itertuples(index=False)
    ]


def train_each_label(
    call: Call,
    order: Order,
    audits: Mapping[str, Path],
    draft: Draft,
    pages: Draft,
    steps: Callable[[bool], list[NextStep]],
) -> tuple[list[str], pd.DataFrame, dict[str, pd.DataFrame]]:
    if order.method != "auto":
        raise HuaslimError(
            f"only auto takes several labels a row. For {order.method}, pass --one-label."
        )
    order = replace(order, changes={**order.changes, "auto.fine_tune": False})
    shared, counts = Shared(VectorStore()), defaultdict[tuple[str, str], list[Any]](list)
    heads, parts, summary, each, checksums, learned = {}, {}, [], {}, [], set[str]()
    for label, own in each_label(call):
        fitted = _for_f1(fit(own, order, audits.get(label), shared.vectors), label)
        compared = compare(fitted)
        page, readout = page_of(fitted, compared, order.method, []), readout_of(fitted.model)
        place = fitted.model.classes.index(label)
        heads[label], each[label] = readout[place] - readout[1 - place], compared.scores
        parts[label] = page.part()  # and not the page, which holds on to its models
        first, *_, state = summary_of(page)
        summary.append(f"{label}: {first} {fitted.remark} {state}")
        checksums.append(fitted.inputs.examples.checksum)
        learned.update(*what_it_learned(fitted).values())
        for on, rows in compared.sets.items():
            for name, shares in compared.answers[on].items():
                said, gold = (
                    chosen_labels(shares).to_numpy() == label,
                    np.array(rows.labels) == label,
                )
                counts[on, name].append(((said & gold).sum(), gold.sum(), said.sum()))
        if asked := unseen_scores(fitted, compared, shared.asked):
            shared.asked, shared.scores[label] = asked[0], asked[1][label]
    scores = pd.DataFrame(
        {
            "on": on,
            "model": name,
            **f1_scores(pd.DataFrame(own, columns=["hits", "rows", "predicted"])),
        }
        for (on, name), own in counts.items()
    )
    model = with_last_layer(fitted.model, list(heads), np.array(list(heads.values())))
    model.config.problem_type = "multi_label_classification"
    about: dict[str, Any] = fitted.run.about(order.method) | {
        "trained_on": checksums,
        "learned_from": sorted(learned),
    }
    del about["columns"]["one_label"]
    fitted.inputs.trainer.save(draft.folder, model, fitted.inputs.tokens, **about)
    if call.options.examples:
        write_seen(pages.folder, fitted.run.data)
    if shared.asked:
        options = call.options.changed({"multi_label": True})
        draw_sheet(pages.folder, shared.asked, pd.DataFrame(shared.scores), options)
    html = page_of_labels(
        parts, steps(bool(shared.asked)), Comparison("Scores", _NOTE, _rows(scores))
    )
    write_text(pages.folder / "report.html", html)
    draft.about.update(kind="model", method=order.method, settings=fitted.settings.model_dump())
    pages.about.update(kind="report", summary=summary)
    return summary, scores, each


def _for_f1(fitted: Fitted, label: str) -> Fitted:
    """The heads were fitted as if half the rows had the label, and would give it too often."""
    if not fitted.model.is_mean_pooled:
        raise HuaslimError(
            "one model for several labels takes single texts, and a BERT, RoBERTa, XLM-R or "
            "DistilBERT encoder. Train a model for each with --one-label."
        )
    labels, classes = (fitted.new or fitted.inputs.examples).labels, fitted.model.classes
    share = (labels.count(label) + 1) / (len(labels) + 2)
    shift = min(logit(share) - logit(_THRESHOLD), 0) * (np.array(classes) == label)

    def shifted(model: Classifier) -> Classifier:
        readout = readout_of(model)
        readout[:, -1] += shift
        return with_last_layer(model, classes, readout)

    model, learned = shifted(fitted.model), fitted.learned
    control = model if fitted.model is fitted.control else shifted(fitted.control)
    if learned:
        learned = replace(
            learned, probabilities=softmax(np.log(learned.probabilities.clip(1e-12)) + shift, 1)
        )
    return replace(fitted, model=model, control=control, learned=learned)
