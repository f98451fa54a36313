"""One student's logits on every scored split, and its attention on a sample of dev."""

from huaslim.core.files import read_json, write_json
from huaslim.data.examples import Examples
from huaslim.models.inference import attention_by_head, attention_by_layer
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.pipeline.loading import load_trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SAMPLE, TRAINING, Paths, scored_splits
from huaslim.pipeline.predictions import save_attention, save_logits
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    folder, trainer = paths.student, load_trainer(params, paths)
    model, training = load_saved(str(folder)).classifier, read_json(folder / TRAINING)
    tokenizer, compute, as_read = Tokenizer.load(paths.tokenizer), trainer.compute, None
    if name := training["notes"].get("system"):
        from huaslim.methods.registry import METHODS

        system = METHODS[name].system
        assert system
        as_read = system.load(folder, trainer, tokenizer, load_saved(str(paths.teacher)).classifier)
    for split in scored_splits(read_json(paths.summary)):
        tokens = Tokens.load(paths.tokens(split))
        if model.reads_windows or as_read:
            rows = Examples.load(paths.rows(split))
            logits = trainer.logits_on(model, tokenizer, as_read(rows) if as_read else rows)
        else:
            logits = trainer.logits(model, tokens)
        if compute.is_main:
            save_logits(paths.predictions / f"{split}.parquet", logits, tokens, paths.origin)
    sample = Tokens.load(paths.tokens(SAMPLE))
    layers, heads = (
        read(model, sample, compute) for read in (attention_by_layer, attention_by_head)
    )
    if compute.is_main:
        out = paths.predictions / f"{SAMPLE}-attention.parquet"
        save_attention(out, sample, tokenizer, paths.origin, layers=layers, heads=heads)
        write_json(paths.predictions / TRAINING, training)


if __name__ == "__main__":
    run(main)
