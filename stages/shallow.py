"""A bias-only model that is the encoder after a little training, if a method needs it."""

from huaslim.models.tokens import Tokens
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.predictions import save_bias
from stages import planned, run


def main(params: Parameters, paths: Paths) -> None:
    if not planned(paths, "shallow", paths.shallow.parent):
        return
    from huaslim.methods.bias_models import shallow_model
    from huaslim.pipeline.loading import load_trainer

    trainer = load_trainer(params, paths)
    scores = shallow_model(Tokens.load(paths.tokens()), trainer)
    if trainer.compute.is_main:
        save_bias(paths.shallow, scores)
    trainer.forget_checkpoints()


if __name__ == "__main__":
    run(main)
