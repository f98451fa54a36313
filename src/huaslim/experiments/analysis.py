"""What the tables and figures of one task and encoder are made from."""

from huaslim.core.files import read_json
from huaslim.experiments.results import results_of
from huaslim.experiments.stored import STUDENTS, StoredWork
from huaslim.report.analysis import Analysis
from huaslim.report.attention_tables import WordAttention
from huaslim.report.token_tables import masked_shares, token_lists
from huaslim.workflow.almi import ALMI
from huaslim.workflow.given import SAMPLE, SPLITS
from huaslim.workflow.outcome import student_outcome
from huaslim.workflow.rank import RANK
from huaslim.workflow.tokenize import SPLIT_TOKENS, TOKENIZER


def analysis_of(seeds: list[StoredWork], methods: list[str]) -> Analysis:
    first, sample = seeds[0], seeds[0][SPLIT_TOKENS][SAMPLE]
    outcomes = {row: [work[student_outcome(row)] for work in seeds] for row in methods}
    masked = {
        row: read_json(first.path(STUDENTS) / row / "notes.json")["masked"]
        for row in methods
        if row.startswith("mask-")
    }
    return Analysis(
        results=results_of(first),
        seeds=[work.seed for work in seeds],
        dev_logits={row: [run.logits["dev"] for run in runs] for row, runs in outcomes.items()},
        words=WordAttention(first[SPLITS][SAMPLE], sample),
        attention={row: [run.attention for run in runs] for row, runs in outcomes.items()},
        top_tokens=token_lists(first[ALMI], first[RANK], first[TOKENIZER], sample.classes),
        masked=masked_shares(masked),
    )
