"""Every method's scores on every split, and their comparisons."""

from collections.abc import Mapping

import pandas as pd

from huaslim.evaluation.results import corrected, score_split
from huaslim.evidence.counter_examples import Challenge
from huaslim.evidence.neutral import held_out_weights
from huaslim.methods.baselines.bias_models import bias_conflicting
from huaslim.workflow.bias import BIAS
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.given import SAMPLE, SELECTION, SPLITS, TRAIN
from huaslim.workflow.outcome import Outcome
from huaslim.workflow.work import Work


def evaluate(
    work: Work,
    outcomes: Mapping[str, Mapping[int, Outcome]],
    references: Mapping[str, str],
    headline: str,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From `outcomes[method][seed]`: each run's scores, and each method's with its comparison."""
    train, runs, results = work[TRAIN], list[pd.DataFrame](), list[pd.DataFrame]()
    for split, examples in work[SPLITS].items():
        if split in (SAMPLE, SELECTION):
            continue
        logits = {
            method: {seed: outcome.logits[split] for seed, outcome in seeds.items()}
            for method, seeds in outcomes.items()
        }
        against = weights = conflicting = None
        if split == "dev":
            against = Challenge.of(work[FINDINGS], examples).counter_examples
            if set(examples.classes) <= set(train.classes):
                weights = held_out_weights(
                    work[FINDINGS], train, examples, train.classes, balance=True
                )
                conflicting = bias_conflicting(work[BIAS]["dev"], examples.label_ids(train.classes))
        scored = score_split(
            examples, train.classes, logits, references, against, weights, conflicting
        )
        for tables, table in zip((runs, results), scored, strict=True):
            table.insert(0, "split", split)
            tables.append(table)
    return pd.concat(runs), corrected(pd.concat(results, ignore_index=True), headline)
