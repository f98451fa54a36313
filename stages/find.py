"""Find what goes with a label in a task's training rows, and what of that looks spurious."""

from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.workflow.find import FINDINGS


def main(work: StoredWork) -> None:
    work.produce(FINDINGS)


if __name__ == "__main__":
    run_stage(main, "find")
