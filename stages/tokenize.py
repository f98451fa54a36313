"""Turn a task's splits into one encoder's tokens."""

from huaslim.core.files import write_json
from huaslim.core.messages import warn
from huaslim.data.examples import Examples
from huaslim.models.tokenizer import Tokenizer, truncation_warnings
from huaslim.pipeline.encoders import check_in_copy, link_local_encoders, weights_checksum
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SAMPLE, SELECTION, Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    settings = params.training(paths.task, paths.encoder)
    check_in_copy(f"encoder.{paths.encoder}.model", settings.model)
    tokenizer = Tokenizer.pretrained(settings.model, settings.max_tokens)
    tokenizer.save(paths.tokenizer)
    write_json(paths.weights, weights_checksum(settings.model))  # so that new weights retrain
    classes = Examples.load(paths.rows()).classes
    for split in paths.splits():
        tokens = tokenizer.tokenize(Examples.load(paths.rows(split)), classes)
        tokens.save(paths.tokens(split))
        if split not in (SAMPLE, SELECTION):
            for warning in truncation_warnings(tokens, settings.max_tokens):
                warn(f"{paths.task}/{split}: {warning}")


if __name__ == "__main__":
    run(main, link_local_encoders)
