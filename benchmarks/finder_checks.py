"""What the finder calls spurious where nothing is: python -m benchmarks.finder_checks SST2_FILE"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np

from huaslim.core.settings import ComputeSettings, FinderSettings, Layout
from huaslim.data.examples import Examples
from huaslim.data.readers.reading import read
from huaslim.data.tasks.synthetic import SIGNATURES, TOPICS, ticket_splits
from huaslim.models.compute import choose_compute
from huaslim.shortcuts.finder.families.family import WORDED
from huaslim.shortcuts.finder.judge import JudgeModel
from huaslim.shortcuts.finder.language_models import Embedder, WordQuestions
from huaslim.shortcuts.finder.search import find_shortcuts
from huaslim.shortcuts.finder.table import trained_against

if __name__ == "__main__":
    settings, rows = FinderSettings(), read(sys.argv[1], Layout()).examples
    compute = choose_compute(ComputeSettings())
    embed = Embedder(settings.encoder, compute)
    reader = JudgeModel(lambda: WordQuestions(settings.reader, None, compute))
    search = partial(find_shortcuts, settings=settings, embed=embed, reader=reader)

    def suspects(examples: Examples) -> list[str]:
        table = trained_against(search(examples))
        return list(table["feature"][table["kind"].isin(WORDED)])

    signatures = {name.lower() for name in SIGNATURES.values()}
    topics = {word for words in TOPICS.values() for word in words}
    for seed in (1, 2, 3):
        named = suspects(rows.sample(15_000, seed))
        print(f"15,000 rows, sample {seed}: called spurious {named}")
        named = suspects(ticket_splits(seed)["train"])
        print(
            f"synthetic tickets, seed {seed}: called spurious {len(signatures & {*named})} of "
            f"{len(signatures)} signatures, {len(topics & {*named})} of {len(topics)} topic words"
        )
    named = suspects(rows)
    print(f"all {len(rows):,} rows: called spurious {named}")
    rows, random = rows.sample(5_000, 0), np.random.default_rng(0)
    shuffled = (replace(rows, labels=random.permutation(rows.labels).tolist()) for _ in range(100))
    alarms = sum(not search(each).empty for each in shuffled)
    print(f"5,000 rows with shuffled labels: a finding in {alarms} of 100 runs")
