"""The bias-only model's log probabilities: out of fold on the training rows, and on dev."""

from huaslim.core.artifacts import matrix_column, write_artifact
from huaslim.data.examples import Examples
from huaslim.data.tasks.catalog import TASKS, Task
from huaslim.methods.bias_models import linear_bias
from huaslim.models.tokenizer import Tokenizer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    train, tokenizer = Examples.load(paths.rows()), Tokenizer.load(paths.tokenizer)
    kind = TASKS.get(paths.task, Task()).bias_model
    encoder = params.training(paths.task, paths.encoder).model
    found = linear_bias(kind, train, tokenizer, encoder, Examples.load(paths.rows("dev")))
    for split, scores in zip(("train", "dev"), found, strict=True):
        write_artifact(paths.bias / f"{split}.parquet", "bias", {"scores": matrix_column(scores)})


if __name__ == "__main__":
    run(main)
