"""The teacher's logits and attention in one pass, then neural ALMI, human ALMI and plain LMI."""

from huaslim.evaluation.predictions import save_logits
from huaslim.models.compute import choose_compute
from huaslim.models.inference import logits_and_attention
from huaslim.models.saving import load_saved
from huaslim.models.settings import ComputeSettings
from huaslim.shortcuts.almi import TokenMass
from huaslim.tokens.tokens import save_token_values
from stages._human import attention_with
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    compute = choose_compute(
        ComputeSettings.parse(planned(cell.task, cell.encoder, "training")["compute"])
    )
    source = planned("source")
    human = attention_with(cell, source)
    tokens, weights = human.tokens, human.weights(source)
    del human  # the texts are the largest thing in memory
    teacher = load_saved(str(cell.model / "model")).classifier
    logits, attention = logits_and_attention(teacher, tokens, compute)
    if compute.is_main:
        folder = cell.run / "almi"
        save_logits(folder / "logits.parquet", logits, tokens, cell.origin)
        save_token_values(
            folder / "attention.parquet", "attention", tokens, attention, origin=cell.origin
        )
        TokenMass.of(tokens, attention, weights).save(folder / "almi.parquet", origin=cell.origin)


if __name__ == "__main__":
    run(main)
