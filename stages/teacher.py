"""Fine-tune the encoder. This is also the seed's `finetune`."""

from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.workflow.outcome import TEACHER_OUTCOME
from huaslim.workflow.teacher import TEACHER, TRAINER


def main(work: StoredWork) -> None:
    work.produce(TEACHER, TEACHER_OUTCOME)
    work[TRAINER].forget_checkpoints()


if __name__ == "__main__":
    run_stage(main, "teacher")
