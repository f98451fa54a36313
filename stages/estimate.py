"""Time a few steps, and say what the grid will cost. No training starts before this passes."""

from itertools import product

from huaslim.attention.human import check_source
from huaslim.core.files import read_json, write_json
from huaslim.core.messages import say, warn
from huaslim.data.examples import Examples
from huaslim.methods.method import Needs
from huaslim.methods.timing import in_words, seconds_per_token, training_seconds
from huaslim.models.tokens import Tokens
from huaslim.pipeline.loading import load_trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS, Paths, scored_splits
from huaslim.pipeline.plan import known_bias
from stages import run

STAGE_SECONDS = 15  # for each model: to start Python and torch twice, and for DVC's records
DAY = 86_400


def main(params: Parameters) -> None:
    seconds, seeds, runs = 0.0, len(params.seeds), 0
    for task, encoder in product(params.tasks, params.encoders):
        paths = Paths(task, encoder)
        planned = read_json(paths.plan("estimate"))
        students = [
            Needs(**own | {"heads": own["heads"] and tuple(own["heads"])}) for own in planned
        ]
        train, tokens = Examples.load(paths.rows()), Tokens.load(paths.tokens())
        for needs in students:
            check_source(needs.source, train)
        trainer = load_trainer(params, paths)
        teacher, rest, selecting = training_seconds(trainer, tokens, students, known_bias(task))
        scored = sum(
            len(Tokens.load(paths.tokens(split)).ids)
            for split in scored_splits(read_json(paths.summary))
        )
        predicted = len(tokens.ids) + (1 + len(students)) * scored
        predicting = predicted * seconds_per_token(trainer, tokens)
        seconds += (
            seeds * (teacher + rest + predicting + (len(params.methods) + 2) * STAGE_SECONDS)
            + selecting
        )
        runs += seeds * len(students)
    if seconds > DAY and trainer.compute.device.type == "cpu":
        warn("no GPU is in use, and this grid takes days on a CPU. With make, SMALL=1 suits one")
    teachers = seeds * len(params.tasks) * len(params.encoders)
    say(
        f"{teachers + runs:,} training runs ({teachers:,} teachers, {runs:,} students). From a few "
        f"steps on {trainer.compute}: {in_words(seconds)} one at a time, less what has finished."
    )
    write_json(ARTIFACTS / "estimate.json", True)  # always the same, so it makes nothing stale


if __name__ == "__main__":
    run(main)
