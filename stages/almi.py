"""Neural and human ALMI (HuaSLIM Eq. 1), from the teacher's attention and people's."""

from huaslim.attention.degree import TokenMass
from huaslim.models.tokenizer import Tokenizer
from huaslim.pipeline.inputs import load_human_attention
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.predictions import load_attention, save_attention
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    people, source = load_human_attention(params, paths), params.human.source
    tokens, tokenizer = people.tokens, Tokenizer.load(paths.tokenizer)
    neural = load_attention(paths.neural, tokens, paths.origin).column("attention")

    human = people.weights(source)
    mass = TokenMass.of(tokens, neural, human)

    save_attention(paths.attention, tokens, tokenizer, paths.origin, attention=neural, human=human)
    mass.save(paths.almi, origin=paths.origin, source=source)


if __name__ == "__main__":
    run(main)
