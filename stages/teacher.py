"""Fine-tune the encoder on the gold labels. This teacher is also the seed's `finetune`."""

from functools import partial

from huaslim.models.recipe import Recipe
from huaslim.models.tokens import Tokens
from huaslim.pipeline.finished import FinishedRuns
from huaslim.pipeline.loading import load_trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    tokens, trainer, recipe = Tokens.load(paths.tokens()), load_trainer(params, paths), Recipe()
    train = partial(trainer.train, tokens, recipe, "the baseline model")
    FinishedRuns(paths, trainer, tokens).model(paths.teacher, recipe, train, "finetune", True)


if __name__ == "__main__":
    run(main)
