"""Fine-tune the encoder on the gold labels. This teacher is also the seed's `finetune`."""

from huaslim.models.recipe import Recipe
from huaslim.models.tokens import Tokens
from huaslim.pipeline.loading import load_trainer, save_trained
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    tokens, trainer = Tokens.load(paths.tokens()), load_trainer(params, paths)
    trained = trainer.train(tokens, Recipe(), "the baseline model")
    save_trained(paths.teacher, trainer, trained, tokens, "finetune")


if __name__ == "__main__":
    run(main)
