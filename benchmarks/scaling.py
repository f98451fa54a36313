"""Every stage on generated rows at two sizes: python -m benchmarks.scaling SMALL LARGE

Training is held to a fixed number of steps. The encoder is a one-layer toy, so that the times
are those of the pipeline's own work. Linux only, for the memory figures.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import transformers
import wordfreq
import yaml

from huaslim.pipeline.parameters import Parameters

ROOT = Path(__file__).parents[1]
WORDS = [word for word in wordfreq.top_n_list("en", 20_000) if word.isalpha() and word.isascii()]


def write_task(folder: Path, count: int) -> None:
    """Distinct pairs of 15 and 8 words with Zipf's frequencies, and a planted word in a third."""
    random, shares = np.random.default_rng(0), 1 / np.arange(2, len(WORDS) + 2)
    folder.mkdir(parents=True)
    for split, size in (("train", count), ("dev", count // 50)):
        with (folder / f"{split}.jsonl").open("w") as file:
            for row, ids in enumerate(
                random.choice(len(WORDS), (size, 23), p=shares / shares.sum())
            ):
                words = [WORDS[each] for each in ids] + [("tuesday", "marble")[row % 2]] * (
                    row % 3 == 0
                )
                example = {
                    "text_a": " ".join(words[:15]),
                    "text_b": " ".join(words[15:]),
                    "label": row % 2,
                }
                file.write(f"{json.dumps(example)}\n")


def write_encoder(folder: Path) -> None:
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    transformers.BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(
        folder
    )
    shape = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 16,
    }
    transformers.BertModel(
        transformers.BertConfig(vocab_size=len(vocabulary), **shape)
    ).save_pretrained(folder)


def measure(count: int) -> dict[str, tuple[float, float]]:
    """Seconds and peak gigabytes for each stage."""
    measured = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_task(folder / "data" / "large", count)
        write_encoder(folder / "encoder")
        changes = {
            "tasks": ["large"],
            "data.dir": "data",
            "methods": ["huaslim"],
            "gaze.readers": 5,
        }
        changes |= {
            "finder.encoder": "encoder",
            "encoder.tiny.model": "encoder",
            "encoder.tiny.max_steps": 100,
        }
        parameters = Parameters.load(ROOT / "params.yaml").changed(changes)
        (folder / "params.yaml").write_text(yaml.safe_dump(parameters.model_dump(mode="json")))
        for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items():
            if name == "planted":  # it repeats the work of the others
                continue
            place = ["large", "tiny", "1"][: len(stage.get("matrix", ())) + (name == "report")]
            command, start = [sys.executable, "-m", f"stages.{name}", *place], time.perf_counter()
            process = subprocess.Popen(
                command, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)}, stdout=sys.stderr
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"{name} failed")
            measured[name] = (time.perf_counter() - start, usage.ru_maxrss / 1e6)
    return measured


if __name__ == "__main__":
    small, large = (measure(int(count)) for count in sys.argv[1:3])
    for name, (seconds, gigabytes) in large.items():
        print(
            f"{name}: {small[name][0]:.1f} s, {seconds:.1f} s, "
            f"{seconds / small[name][0]:.1f}x, {gigabytes:.1f} GB"
        )
