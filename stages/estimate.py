"""Time a few steps, and say what the grid will cost. No training starts before this passes."""

from itertools import product

from huaslim.attention.human import check_source
from huaslim.core.files import write_json
from huaslim.core.messages import say, warn
from huaslim.data.examples import Examples
from huaslim.methods.registry import METHODS
from huaslim.methods.timing import in_words, seconds_per_token, training_seconds
from huaslim.models.tokens import Tokens
from huaslim.pipeline.loading import load_trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS, Paths
from stages import run

STAGE_SECONDS = 20  # for each seed: to start Python and torch four times, and for DVC's records
DAY = 86_400


def main(params: Parameters) -> None:
    seconds, seeds, runs = 0.0, len(params.seeds), 0
    for task, encoder in product(params.tasks, params.encoders):
        paths, rows = Paths(task, encoder), [params.row(task, row) for row in params.methods]
        students = [
            METHODS[m].needs_under(own) for m, own in rows if m != "finetune" or own.balance
        ]
        train, tokens = Examples.load(paths.rows()), Tokens.load(paths.tokens())
        for needs in students:
            check_source(needs.source, train)
        trainer = load_trainer(params, paths)
        teacher, rest, selecting = training_seconds(trainer, tokens, students)
        scored = sum(len(Tokens.load(paths.tokens(split)).ids) for split in paths.scored_splits())
        predicted = len(tokens.ids) + (1 + len(students)) * scored
        predicting = predicted * seconds_per_token(trainer, tokens)
        seconds += seeds * (teacher + rest + predicting + STAGE_SECONDS) + selecting
        runs += seeds * len(students)
    if seconds > DAY and trainer.compute.device.type == "cpu":
        warn("no GPU is in use, and this grid takes days on a CPU. With make, SMALL=1 suits one")
    teachers = seeds * len(params.tasks) * len(params.encoders)
    say(
        f"{teachers + runs:,} training runs ({teachers:,} teachers, {runs:,} students). From a few "
        f"steps on {trainer.compute}: {in_words(seconds)} one at a time, less what has finished."
    )
    write_json(ARTIFACTS / "estimate.json", True)  # always the same, like the preflight's


if __name__ == "__main__":
    run(main)
