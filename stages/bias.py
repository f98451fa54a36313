"""The bias-only model's log probabilities: out of fold on the training rows, and on dev."""

from huaslim.data.examples import Examples
from huaslim.data.tasks.catalog import known_bias
from huaslim.methods.bias_models import linear_bias
from huaslim.models.tokenizer import Tokenizer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.predictions import save_bias
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    train, dev = Examples.load(paths.rows()), Examples.load(paths.rows("dev"))
    overlap = known_bias(paths.task) == "overlap"
    encoder = params.training(paths.task, paths.encoder).model
    found = linear_bias(overlap, train, Tokenizer.load(paths.tokenizer), encoder, dev)
    for split, scores in zip(("train", "dev"), found, strict=True):
        save_bias(paths.bias / f"{split}.parquet", scores)


if __name__ == "__main__":
    run(main)
