"""Select the attention heads to supervise (Stacey et al.) under one source, for all seeds."""

from huaslim.core.files import write_json
from huaslim.methods.stacey import StaceySettings, head_accuracies, top_heads
from huaslim.models.tokens import Tokens
from huaslim.pipeline.inputs import load_human_attention
from huaslim.pipeline.loading import load_trainer
from huaslim.pipeline.machine import check_machine
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SELECTION, Paths
from huaslim.pipeline.rows import check_names
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    stacey = StaceySettings.parse({"source": paths.row, "weight": params.asked("stacey.weight", 1)})
    trainer, people = load_trainer(params, paths), load_human_attention(params, paths)
    selection = Tokens.load(paths.tokens(SELECTION))

    accuracies = head_accuracies(people, selection, trainer, stacey.source, stacey.weight)

    if trainer.compute.is_main:
        selected = {"heads": top_heads(accuracies), "accuracies": accuracies}
        write_json(paths.heads(stacey.source), selected)
    trainer.forget_checkpoints()


if __name__ == "__main__":
    run(main, check_names, check_machine)
