"""Turn a task's splits into one encoder's tokens."""

from huaslim.core.files import read_json
from huaslim.core.messages import warn
from huaslim.data.examples import Examples
from huaslim.tokens.pretrained import load_tokenizer
from huaslim.tokens.tokenizer import Tokenizer, truncation_warnings
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    settings = planned(cell.task, cell.encoder, "tokenizer")
    limit = settings["max_tokens"]
    tokenizer = Tokenizer.wrap(load_tokenizer(settings["model"], limit), limit)
    tokenizer.save(cell.tokenizer)
    classes: list[str] = []
    for split in [*read_json(cell.summary)["rows"], "dev-sample"]:
        examples = Examples.load(cell.examples(split))
        classes = classes or examples.classes  # train comes first
        tokens = tokenizer.tokenize(examples, classes)
        tokens.save(cell.tokens(split))
        for warning in truncation_warnings(tokens, limit) if split != "dev-sample" else ():
            warn(f"{cell.task}/{split}: {warning}")


if __name__ == "__main__":
    run(main)
