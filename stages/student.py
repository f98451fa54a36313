"""Train one method's student on its own file of targets."""

from huaslim.core.artifacts import read_about
from huaslim.core.files import write_json
from huaslim.models.recipe import KIND, Recipe
from huaslim.models.tokens import Tokens
from huaslim.pipeline.loading import load_trainer, save_trained
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import TRAINING, Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    if read_about(paths.targets)["kind"] != KIND:
        from huaslim.pipeline.targets import train_to_order  # it imports every method

        return train_to_order(params, paths)
    tokens = Tokens.load(paths.tokens())
    if (recipe := Recipe.load(paths.targets, tokens)).is_plain:
        return write_json(paths.student / TRAINING, None)  # it would only repeat the teacher
    trainer = load_trainer(params, paths)
    save_trained(
        paths.student, trainer, trainer.train(tokens, recipe, paths.row), tokens, paths.row
    )


if __name__ == "__main__":
    run(main)
