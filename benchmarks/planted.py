"""The default model on planted words: python -m benchmarks.planted DATA OUT RUNS SET ...

Each SET is a folder of DATA with train.jsonl.gz and dev.jsonl.gz.
"""

import sys
from pathlib import Path

import huaslim

if __name__ == "__main__":
    data, out = map(Path, sys.argv[1:3])
    out.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[4:]:
        train, dev = (data / name / f"{split}.jsonl.gz" for split in ("train", "dev"))
        found = huaslim.benchmark(
            train, dev=dev, max_rows=20_000, runs=int(sys.argv[3]), methods=["finetune", "auto"]
        )
        found.methods.round(2).to_csv(out / f"{name}-methods.csv", index=False)
        found.rankings.to_csv(out / f"{name}-rankings.csv", index=False)
        print(found)
