"""The teacher's logits and attention in one pass, then neural ALMI, human ALMI and plain LMI."""

from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.workflow.almi import ALMI, TEACHER_VIEW


def main(work: StoredWork) -> None:
    work.produce(TEACHER_VIEW, ALMI)


if __name__ == "__main__":
    run_stage(main, "almi")
