"""What a grid will cost, before it starts."""

from huaslim.core.messages import warn
from huaslim.experiments.stored import Grid
from huaslim.human.sources import check_source
from huaslim.methods.registry import METHODS
from huaslim.methods.settings import MethodSettings
from huaslim.training.timing import in_words
from huaslim.workflow.estimate import estimate
from huaslim.workflow.given import TRAIN
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.tokenize import SPLIT_TOKENS, TOKENS

_STAGE_SECONDS = 5  # to start Python and torch, and for DVC to record the stage
_DAY = 86_400


def forecast(grid: Grid) -> str:
    """It also refuses a method that a task's rows cannot serve."""
    seconds = teachers = students = 0.0
    for work, *_ in grid:
        rows = [
            (name, MethodSettings.parse(own)) for name, own in work.settings["methods"].values()
        ]
        for name, own in rows:
            check_source(METHODS[name].needs_under(own).source, work[TRAIN])
        cost, seeds, scored = estimate(work, rows), len(grid.seeds), work[SPLIT_TOKENS].values()
        predicted = len(work[TOKENS].ids) + (1 + cost.runs) * sum(len(each.ids) for each in scored)
        each_seed = cost.teacher + cost.students + predicted * cost.per_token + 4 * _STAGE_SECONDS
        seconds += seeds * each_seed + cost.head_selection
        teachers, students = teachers + seeds, students + seeds * cost.runs
    if seconds > _DAY and work[COMPUTE].device.type == "cpu":
        warn("no GPU is in use, and this grid takes days on a CPU. With make, SMALL=1 suits one")
    return (
        f"{teachers + students:,.0f} training runs ({teachers:,.0f} teachers, {students:,.0f} "
        f"students). From a few steps on {work[COMPUTE]}: {in_words(seconds)} one at a time, "
        "less what has finished already."
    )
