"""Simulate reading a task's training texts."""

from huaslim.core.messages import warn
from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.human.frequencies import language_warnings
from huaslim.workflow.gaze import GAZE, READERS
from huaslim.workflow.given import TRAIN


def main(work: StoredWork) -> None:
    work.produce(GAZE)
    for warning in language_warnings(work[TRAIN].texts[0], work[READERS].language):
        warn(warning)


if __name__ == "__main__":
    run_stage(main, "gaze")
