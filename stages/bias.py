"""The bias-only model's predictions: out of fold on the training rows, and on dev."""

from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.workflow.bias import BIAS


def main(work: StoredWork) -> None:
    work.produce(BIAS)


if __name__ == "__main__":
    run_stage(main, "bias")
