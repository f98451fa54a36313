"""Turn a task's splits into one encoder's tokens."""

from huaslim.core.messages import warn
from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.tokens.tokenizer import truncation_warnings
from huaslim.workflow.given import SAMPLE
from huaslim.workflow.tokenize import SPLIT_TOKENS, TOKENIZER, TOKENS


def main(work: StoredWork) -> None:
    work.produce(TOKENIZER, TOKENS, SPLIT_TOKENS)
    for split, tokens in {"train": work[TOKENS], **work[SPLIT_TOKENS]}.items():
        for warning in truncation_warnings(tokens, work[TOKENIZER].max_tokens) * (split != SAMPLE):
            warn(f"{work.task}/{split}: {warning}")


if __name__ == "__main__":
    run_stage(main, "tokenize")
