"""Work whose steps are kept on disk, one stage at a time."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from huaslim.core.errors import exit_on_error
from huaslim.core.files import read_json
from huaslim.workflow.given import CHECKPOINTS, ORIGIN, SEED, WHOLE_TEXTS
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.work import Files, Step, Work

ARTIFACTS, METRICS = Path("artifacts"), Path("metrics")
PLAN = ARTIFACTS / "plan"
STUDENTS = "runs/{task}/{encoder}/{seed}/students"
Value = TypeVar("Value")


def summary_path(task: str) -> Path:
    return ARTIFACTS / "data" / task / "summary.json"


def kept_work() -> Path:
    """DVC empties a stage's outputs before it runs, and throws an experiment's copy away."""
    return Path(os.environ.get("DVC_ROOT", ""), ".checkpoints")


def is_main() -> bool:
    return os.environ.get("RANK", "0") == "0"


class StoredWork(Work):
    """One stage's view of a place in the grid. It reads what other stages made, and only its own
    settings."""

    def __init__(self, stage: str, task: str, encoder: str = "", seed: str | int = 0) -> None:
        self.stage, self.task, self.encoder, self.seed = stage, task, encoder, int(seed)
        self.settings = read_json(PLAN / stage / f"{'/'.join(filter(None, (task, encoder)))}.json")
        origin = f"{task}/{encoder}/{seed}"
        given: dict[Step[Any], Any] = {SEED: self.seed, ORIGIN: origin, WHOLE_TEXTS: False}
        super().__init__(given | {CHECKPOINTS: kept_work() / "running"})

    def path(self, pattern: str) -> Path:
        return ARTIFACTS / pattern.format(task=self.task, encoder=self.encoder, seed=self.seed)

    def produce(self, *steps: Step[Any]) -> None:
        for step in steps:
            self.keep(step, super()._obtain(step))

    def keep(self, step: Step[Value], value: Value) -> None:
        assert step.files, f"{step.name} has no files"
        self[step] = value
        if is_main():
            step.files.save(self, self.path(step.files.path), value)

    def finished(self, key: str, write: Callable[[Path | None], None]) -> Path:
        """A folder that `write` filled, now or in an earlier run. Only one process gets it."""
        folder = kept_work() / "finished" / key
        folder.parent.mkdir(parents=True, exist_ok=True)
        several = int(os.environ.get("WORLD_SIZE", "1")) > 1
        # Processes of one training must go in together. Separate jobs wait for the first.
        with nullcontext() if several else FileLock(f"{folder}.lock"):
            if not all(self[COMPUTE].gather([folder.exists()]) if several else [folder.exists()]):
                draft = folder.with_name(f".partial-{key}") if is_main() else None
                if draft:
                    shutil.rmtree(draft, ignore_errors=True)
                    draft.mkdir()
                write(draft)
                if draft:
                    draft.rename(folder)
        if several:
            self[COMPUTE].gather([])
        return folder

    def _obtain(self, step: Step[Value]) -> Value:
        if step.parse:
            return step.parse(self.settings[step.name])
        if step.files:
            return step.files.load(self, self.path(step.files.path))
        return super()._obtain(step)

    def _reuse(self, key: str, make: Callable[[], Value], files: Files[Value]) -> Value:
        name = f"result{Path(files.path).suffix}"

        def write(folder: Path | None) -> None:
            value = make()
            if folder:
                files.save(self, folder / name, value)

        return files.load(self, self.finished(key, write) / name)


class Grid:
    """For the stages that see all of it."""

    def __init__(self, stage: str) -> None:
        axes = read_json(PLAN / stage / "grid.json")
        self.stage, self.tasks, self.encoders = stage, axes["tasks"], axes["encoders"]
        self.seeds: list[int] = axes["seeds"]
        self.methods: list[str] = axes["methods"]

    def __iter__(self) -> Iterator[list[StoredWork]]:
        """For each task and encoder, the work of each seed."""
        for task, encoder in product(self.tasks, self.encoders):
            yield [StoredWork(self.stage, task, encoder, seed) for seed in self.seeds]


def run_stage(main: Callable[[Any], None], stage: str) -> None:
    """With a place on the command line, `main` gets its work. With none, the whole grid."""
    with exit_on_error():
        main(StoredWork(stage, *sys.argv[1:]) if sys.argv[1:] else Grid(stage))
