"""Each stage on a quarter of the rows, and on all: python -m benchmarks.scaling DATA TASK [METHOD]

The encoder is a one-layer toy with BERT's vocabulary, and trains for 20 steps, so that the times
are those of the pipeline's own work. They are processor seconds, without starting Python.
"""

import contextlib
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import transformers
import yaml

from huaslim.data.tasks.loading import load_task
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths

ROOT = Path(__file__).parents[1]
METHODS = ["finetune", "poe", "huaslim", "huaslim-expert", "huaslim-literal", "mask-degree"]


def write_encoder(name: str, folder: Path) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    shape = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(vocab_size=len(tokenizer), hidden_size=16, **shape)
    for each in (tokenizer, transformers.BertModel(config)):
        each.save_pretrained(folder)


def measure(params: Parameters) -> dict[str, float]:
    seconds, place = dict[str, float](), (params.tasks[0], params.encoders[0], 1)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items():
            rows = params.methods if "method" in stage.get("matrix", ()) else [""]
            main, start = import_module(f"stages.{name}").main, time.process_time()
            for row in rows if name != "heads" else ():  # its matrix is empty
                main(params, *([Paths(*place, row)] if "matrix" in stage else []))
            seconds[name] = time.process_time() - start
    return seconds


if __name__ == "__main__":
    data, task, *more = sys.argv[1:]
    with tempfile.TemporaryDirectory() as encoder, contextlib.redirect_stdout(sys.stderr):
        whole = Parameters.load(ROOT / "params.yaml")
        write_encoder(whole.encoder["tiny"].model, Path(encoder))
        changes = {"tasks": [task], "data.dir": str(Path(data).resolve()), "gaze.readers": 5}
        changes |= {"encoder.tiny.model": encoder, "encoder.tiny.max_steps": 20}
        whole = whole.changed(changes | {"finder.encoder": encoder, "methods": METHODS + more})
        count = len(load_task(task, whole.data).splits["train"])
        measure(whole.changed({"data.max_rows": 500, "data.eval_rows": 100}))  # imports, compiles
        quarter, every = map(measure, (whole.changed({"data.max_rows": count // 4}), whole))
    print(f"{task}: seconds for {count // 4:,} and {count:,} training rows")
    print("\n".join(f"{name}: {quarter[name]:.1f}, {own:.1f}" for name, own in every.items()))
