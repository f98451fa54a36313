"""The teacher's logits and attention, and from them neural and human ALMI (HuaSLIM Eq. 1)."""

from huaslim.attention.degree import TokenMass
from huaslim.models.compute import choose_compute
from huaslim.models.inference import logits_and_attention
from huaslim.models.saving import load_saved
from huaslim.models.tokens import save_token_values
from huaslim.pipeline.loading import load_human_attention, save_logits
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    compute = choose_compute(params.compute)
    teacher = load_saved(str(paths.teacher / "model")).classifier
    people = load_human_attention(params, paths, compute)
    tokens = people.tokens

    logits, attention = logits_and_attention(teacher, tokens, compute)
    mass = TokenMass.of(tokens, attention, people.weights(params.human.source))

    if compute.is_main:
        save_logits(paths.logits, logits, tokens, paths.origin)
        save_token_values(paths.attention, "attention", tokens, attention, origin=paths.origin)
        mass.save(paths.almi, origin=paths.origin)


if __name__ == "__main__":
    run(main)
