"""What the tables and figures of one task and encoder are made from."""

from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.files import read_json
from huaslim.evaluation.results import against_each
from huaslim.experiments.results import results_of
from huaslim.experiments.stored import STUDENTS, StoredWork
from huaslim.human.sources import SIMULATED, HumanAttention
from huaslim.methods.baselines.bias_models import bias_conflicting
from huaslim.report.analysis import Analysis
from huaslim.report.attention_tables import SupervisedHeads, WordAttention
from huaslim.report.token_tables import masked_shares, token_lists
from huaslim.workflow.almi import ALMI, TEACHER_VIEW
from huaslim.workflow.bias import BIAS
from huaslim.workflow.given import SAMPLE, SPLITS, TRAIN
from huaslim.workflow.outcome import TEACHER_OUTCOME, Outcome, student_outcome
from huaslim.workflow.rank import RANK, RANKED
from huaslim.workflow.tokenize import SPLIT_TOKENS, TOKENIZER


def analysis_of(seeds: list[StoredWork], methods: list[str]) -> Analysis:
    first, sample = seeds[0], seeds[0][SPLIT_TOKENS][SAMPLE]
    outcomes = {row: [work[student_outcome(row)] for work in seeds] for row in methods}
    notes = {row: read_json(first.path(STUDENTS) / row / "notes.json") for row in methods}
    masked = {row: notes[row]["masked"] for row in methods if row.startswith("mask-")}
    human = HumanAttention(first[SPLITS][SAMPLE], sample)
    supervised = {}
    for row in (row for row in methods if notes[row]["heads"]):
        heads, source = notes[row]["heads"], notes[row]["source"]
        plain = [work[TEACHER_OUTCOME] for work in seeds]
        before, after = (
            np.mean([run.heads[:, heads] for run in runs], (0, 2))
            for runs in (plain, outcomes[row])
        )
        target = None if source in SIMULATED else human.weights(source)
        supervised[row] = SupervisedHeads(heads, before, after, target)
    return Analysis(
        results=results_of(first),
        seeds=[work.seed for work in seeds],
        dev_logits={row: [run.logits["dev"] for run in runs] for row, runs in outcomes.items()},
        words=WordAttention(first[SPLITS][SAMPLE], sample),
        attention={row: [run.attention for run in runs] for row, runs in outcomes.items()},
        supervised=supervised,
        top_tokens=token_lists(first[ALMI], first[RANK], first[TOKENIZER], sample.classes),
        masked=masked_shares(masked),
        teachers=pd.DataFrame(map(_teacher, seeds)).round(2),
        huaslim_less_others=_huaslim_less_others(first, outcomes),
    )


def _teacher(work: StoredWork) -> dict[str, Any]:
    """Whether the teacher has fitted its rows, and whether beta follows the known bias."""
    train, bias, beta = work[TRAIN], work[BIAS]["train"], work[RANKED].beta
    labels = train.label_ids()
    right = work[TEACHER_VIEW].logits.argmax(1) == labels
    rows = pd.DataFrame({"beta": beta, "bias": bias[np.arange(len(labels)), labels]})
    found = {
        "seed": work.seed,
        "training accuracy": 100 * right.mean(),
        "on bias-conflicting rows": 100 * right[bias_conflicting(bias, labels)].mean(),
    }
    for name, own in [("all", rows), *rows.groupby(np.array(train.labels))]:
        found[f"mean beta, {name}"] = own["beta"].mean()
        found[f"Spearman, {name}"] = own.corr("spearman").iloc[0, 1]
    return found


def _huaslim_less_others(work: StoredWork, outcomes: dict[str, list[Outcome]]) -> pd.DataFrame:
    if "huaslim" not in outcomes or len(outcomes) == 1:
        return pd.DataFrame()
    tables = {}
    for split in outcomes["huaslim"][0].logits:
        logits = {row: [run.logits[split] for run in runs] for row, runs in outcomes.items()}
        tables[split] = against_each(work[SPLITS][split], work[TRAIN].classes, logits, "huaslim")
    return pd.concat(tables, names=["split"]).reset_index("split").round(3)
