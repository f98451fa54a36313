"""Select the attention heads to supervise, if a method needs that."""

from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.workflow.heads import HEADS
from huaslim.workflow.teacher import TRAINER


def main(work: StoredWork) -> None:
    work.produce(HEADS)
    if work.has(TRAINER):
        work[TRAINER].forget_checkpoints()


if __name__ == "__main__":
    run_stage(main, "heads")
