"""Train one method's student on its own file of targets."""

import shutil

from huaslim.core.artifacts import read_about
from huaslim.models.recipe import KIND, Recipe
from huaslim.models.tokens import Tokens
from huaslim.pipeline.loading import load_trainer, save_trained
from huaslim.pipeline.machine import check_machine
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    if read_about(paths.targets)["kind"] != KIND:
        from huaslim.pipeline.orders import train_to_order  # it imports every method

        return train_to_order(params, paths)
    tokens, trainer = Tokens.load(paths.tokens()), load_trainer(params, paths)
    if not (recipe := Recipe.load(paths.targets, tokens)).is_plain:
        trained = trainer.train(tokens, recipe, paths.row)
        save_trained(paths.student, trainer, trained, tokens, paths.row)
    elif trainer.compute.is_main:  # plain fine-tuning has been done already: it is the teacher
        shutil.copytree(
            paths.teacher, paths.student, copy_function=shutil.copyfile, dirs_exist_ok=True
        )


if __name__ == "__main__":
    run(main, check_machine)
