"""Fine-tune the encoder on the gold labels, and keep its logits and attention on those rows."""

from huaslim.models.inference import logits_and_attention
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.pipeline.loading import load_trainer, save_trained
from huaslim.pipeline.machine import check_machine
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.predictions import save_attention, save_logits
from huaslim.pipeline.rows import check_names
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    tokens, trainer = Tokens.load(paths.tokens()), load_trainer(params, paths)

    trained = trainer.train(tokens, Recipe(), "the baseline model")
    logits, attention = logits_and_attention(trained.classifier, tokens, trainer.compute)

    if trainer.compute.is_main:
        tokenizer = Tokenizer.load(paths.tokenizer)
        save_logits(paths.logits, logits, tokens, paths.origin)
        save_attention(paths.neural, tokens, tokenizer, paths.origin, attention=attention)
    save_trained(paths.teacher, trainer, trained, tokens, "finetune")


if __name__ == "__main__":
    run(main, check_names, check_machine)
