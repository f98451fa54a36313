"""Train each method, with whatever it needs first."""

from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.experiments.students import train_students


def main(work: StoredWork) -> None:
    train_students(work)


if __name__ == "__main__":
    run_stage(main, "student")
