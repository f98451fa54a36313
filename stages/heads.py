"""Select the attention heads to supervise (Stacey et al.), if a method needs that."""

from huaslim.core.files import write_json
from huaslim.models.tokens import Tokens
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SELECTION, Paths
from stages import planned, run


def main(params: Parameters, paths: Paths) -> None:
    if not (wanted := planned(paths, "heads", paths.heads)):
        return
    from huaslim.methods.stacey import head_accuracies, top_heads
    from huaslim.pipeline.loading import load_human_attention, load_trainer

    trainer, people = load_trainer(params, paths), load_human_attention(params, paths)
    selection = Tokens.load(paths.tokens(SELECTION))
    for source, weight in wanted:
        accuracies = head_accuracies(people, selection, trainer, source, weight)
        selected = {"source": source, "weight": weight, "heads": top_heads(accuracies)}
        if trainer.compute.is_main:
            write_json(
                paths.heads / f"{source}-{weight:g}.json", selected | {"accuracies": accuracies}
            )
    trainer.forget_checkpoints()


if __name__ == "__main__":
    run(main)
