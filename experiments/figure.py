"""HuaSLIM's Figure 3 for any row of the checkout's grid: make figure ROW=dev-17"""

import argparse
from itertools import product
from pathlib import Path

from huaslim.core.messages import HuaslimError, exit_on_error, say
from huaslim.data.examples import Examples
from huaslim.evaluation.attention_tables import WordAttention
from huaslim.evaluation.figures import attention_figure, save_figure
from huaslim.models.compute import choose_compute
from huaslim.models.inference import attention_by_layer
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import Tokenizer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths


def main(params: Parameters, name: str, out: Path) -> None:
    """For each task and encoder, with the first seed's models."""
    for task, encoder in product(params.tasks, params.encoders):
        paths, split = Paths(task, encoder, params.seeds[0]), name.rpartition("-")[0]
        rows = Examples.load(paths.rows(split if split in paths.splits() else "dev"))
        if name not in rows.ids:
            raise HuaslimError(f"{task} has no row {name!r}. Name an id such as {rows.ids[0]}.")
        row, compute = rows.take([rows.ids.index(name)]), choose_compute(params.compute)
        tokens, attention = Tokenizer.load(paths.tokenizer).tokenize(row, []), {}
        for method in params.methods:
            model = load_saved(str(paths.of(method).student)).classifier
            attention[method] = attention_by_layer(model, tokens, compute)[:, -1]
        figure = attention_figure(WordAttention(row, tokens), 0, attention, f"{task}, {encoder}")
        for suffix in ("png", "pdf"):
            save_figure(figure, path := out / f"figure-3-{task}-{encoder}-{name}.{suffix}")
            say(f"Wrote {path}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", help="an id of artifacts/data/TASK/SPLIT.parquet")
    with exit_on_error():
        main(Parameters.load(PARAMETERS), parser.parse_args().row, Path("tables"))
