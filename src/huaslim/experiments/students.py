"""The students of one task, encoder and seed. A run that has finished is never trained again."""

import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path

from huaslim.core.code import code_checksum
from huaslim.core.errors import HuaslimError
from huaslim.core.files import digest, write_json
from huaslim.core.process import claim_process
from huaslim.experiments.stored import STUDENTS, StoredWork, is_main
from huaslim.methods.registry import METHODS
from huaslim.methods.settings import MethodSettings
from huaslim.training.recipe import Recipe
from huaslim.workflow import outcome
from huaslim.workflow.given import ORIGIN
from huaslim.workflow.materials import IDENTITY
from huaslim.workflow.student import recipe_for, train_student
from huaslim.workflow.teacher import TRAINER, save_classifier
from huaslim.workflow.tokenize import SPLIT_TOKENS, TOKENS


def train_students(work: StoredWork) -> None:
    rows = list(work.settings["methods"])
    jobs = min(work.settings["student"]["jobs"], len(rows))
    if jobs == 1:
        for row in rows:
            _produce(work, row)
        return
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise HuaslimError("student.jobs and a launcher both share out the GPUs. Set only one.")
    place = (work.stage, work.task, work.encoder, work.seed)
    try:
        with ProcessPoolExecutor(jobs, get_context("spawn"), _start_job, (jobs,)) as pool:
            list(pool.map(_job, [place] * len(rows), rows))
    except BrokenProcessPool:
        raise HuaslimError("a job was killed, perhaps for memory. Lower student.jobs.") from None


def _start_job(jobs: int) -> None:
    claim_process()
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // jobs, 1)))


def _job(place: tuple[str, str, str, int], row: str) -> None:
    _produce(StoredWork(*place), row)


def _produce(work: StoredWork, row: str) -> None:
    method, settings = work.settings["methods"][row]
    recipe = recipe_for(work, method, own := MethodSettings.parse(settings))
    folder = work.path(STUDENTS) / row
    if recipe.is_plain:
        work.keep(outcome.student_outcome(row), work[outcome.TEACHER_OUTCOME])
    else:
        finished = _finished(work, row, recipe)
        if is_main():
            shutil.copytree(finished, folder, dirs_exist_ok=True)
    if work.has(TRAINER):
        work[TRAINER].forget_checkpoints()
    if is_main():
        notes = {"remark": recipe.remark, "masked": _masked(work, recipe)}
        source = METHODS[method].needs_under(own).source
        supervised = {"heads": recipe.objective.attention_heads, "source": source}
        write_json(folder / "notes.json", notes | supervised)


def _finished(work: StoredWork, row: str, recipe: Recipe) -> Path:
    keep_weights = work.settings["student"]["keep_weights"]

    def write(folder: Path | None) -> None:
        trained = train_student(work, recipe, row)
        scored = outcome.outcome_of(work, trained)
        if folder:
            outcome.outcome_files(row, row).save(work, folder, scored)
            if keep_weights and not recipe.system:  # its last model is no use alone
                save_classifier(work, folder / "model", trained.classifier, row)

    splits = {name: (tokens.rows, tokens.checksum) for name, tokens in work[SPLIT_TOKENS].items()}
    key = digest(
        *(work[IDENTITY], recipe.checksum, code_checksum(outcome.__name__)),
        *(splits, work[ORIGIN], keep_weights),
    )
    return work.finished(f"{row}-{key}", write)


def _masked(work: StoredWork, recipe: Recipe) -> float | None:
    """The percentage of the training text that a recipe has changed token for token."""
    whole = work[TOKENS]
    if recipe.inputs is None or recipe.inputs.ids.shape != whole.ids.shape:
        return None
    return float(100 * (recipe.inputs.ids != whole.ids)[whole.in_text].mean())
