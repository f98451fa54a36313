"""What the finder calls spurious where nothing is: python -m benchmarks.finder_checks SST2_FILE"""

import sys
from dataclasses import replace

import numpy as np

from huaslim.finder.search import find_shortcuts
from huaslim.finder.settings import FinderSettings
from huaslim.finder.table import trained_against
from huaslim.models.compute import choose_compute
from huaslim.models.embeddings import Embedder
from huaslim.models.settings import ComputeSettings
from huaslim.readers.layout import Layout
from huaslim.readers.reading import read
from huaslim.tasks.tickets import SIGNATURES, TOPICS, ticket_splits

if __name__ == "__main__":
    settings, rows = FinderSettings(), read(sys.argv[1], Layout()).examples
    embed = Embedder(settings.encoder, choose_compute(ComputeSettings()))
    signatures = {name.lower() for name in SIGNATURES.values()}
    topics = {word for words in TOPICS.values() for word in words}
    for seed in (1, 2, 3):
        named = trained_against(find_shortcuts(rows.sample(15_000, seed), settings, embed))[
            "feature"
        ]
        print(f"15,000 rows, sample {seed}: called spurious {list(named)}")
        named = trained_against(find_shortcuts(ticket_splits(seed)["train"], settings, embed))[
            "feature"
        ]
        print(
            f"synthetic tickets, seed {seed}: called spurious {len(signatures & {*named})} of "
            f"{len(signatures)} signatures, {len(topics & {*named})} of {len(topics)} topic words"
        )
    named = trained_against(find_shortcuts(rows, settings, embed))["feature"]
    print(f"all {len(rows):,} rows: called spurious {list(named)}")
    rows, random = rows.sample(5_000, 0), np.random.default_rng(0)
    shuffled = (replace(rows, labels=random.permutation(rows.labels).tolist()) for _ in range(100))
    alarms = sum(not find_shortcuts(each, settings, embed).empty for each in shuffled)
    print(f"5,000 rows with shuffled labels: a finding in {alarms} of 100 runs")
