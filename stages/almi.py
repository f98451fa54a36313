"""The teacher's logits and attention, and from them neural and human ALMI (HuaSLIM Eq. 1)."""

from huaslim.attention.degree import TokenMass
from huaslim.models.compute import choose_compute
from huaslim.models.inference import logits_and_attention
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import Tokenizer
from huaslim.pipeline.loading import load_human_attention
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.predictions import save_attention, save_logits
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    compute, teacher = choose_compute(params.compute), load_saved(str(paths.teacher)).classifier
    people = load_human_attention(params, paths)
    tokens = people.tokens

    logits, attention = logits_and_attention(teacher, tokens, compute)
    human = people.weights(params.human.source)

    if compute.is_main:
        save_logits(paths.logits, logits, tokens, paths.origin)
        tokenizer = Tokenizer.load(paths.tokenizer)
        save_attention(
            paths.attention, tokens, tokenizer, paths.origin, attention=attention, human=human
        )
        TokenMass.of(tokens, attention, human).save(
            paths.almi, origin=paths.origin, source=params.human.source
        )


if __name__ == "__main__":
    run(main)
