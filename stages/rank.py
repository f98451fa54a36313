"""Shortcut degrees for tokens, and each example's beta."""

from huaslim.experiments.stored import StoredWork, run_stage
from huaslim.workflow.rank import RANKED


def main(work: StoredWork) -> None:
    work.produce(RANKED)


if __name__ == "__main__":
    run_stage(main, "rank")
