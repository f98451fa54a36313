"""What the tables and figures of one task and encoder are made from."""

import numpy as np

from huaslim.core.files import read_json
from huaslim.experiments.results import results_of
from huaslim.experiments.stored import STUDENTS, StoredWork
from huaslim.human.sources import SIMULATED, HumanAttention
from huaslim.report.analysis import Analysis
from huaslim.report.attention_tables import SupervisedHeads, WordAttention
from huaslim.report.token_tables import masked_shares, token_lists
from huaslim.workflow.almi import ALMI
from huaslim.workflow.given import SAMPLE, SPLITS
from huaslim.workflow.outcome import TEACHER_OUTCOME, student_outcome
from huaslim.workflow.rank import RANK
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
    )
