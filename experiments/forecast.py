"""Time a few steps, and say what a grid will cost: make forecast"""

import argparse
from dataclasses import replace

from huaslim.core.messages import exit_on_error, say, warn
from huaslim.data.tasks.catalog import known_bias
from huaslim.data.tasks.loading import load_task
from huaslim.methods.method import Needs
from huaslim.methods.stacey import StaceySettings, trainings_to_select
from huaslim.methods.timing import in_words, seconds_per_token, training_seconds
from huaslim.models.pretrained import load_config
from huaslim.models.tokenizer import Tokenizer
from huaslim.pipeline.loading import load_trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths, scored_splits
from huaslim.pipeline.rows import check_names, rows_of_grid

STAGE_SECONDS = 15  # for each model: to start Python and torch twice, and for DVC's records
DAY = 86_400


def students_of(params: Parameters, task: str) -> list[Needs]:
    """Plain fine-tuning is the teacher, and heads that all seeds share are not selected again."""
    stacey, rows = StaceySettings.read(params), rows_of_grid(params, task).values()
    shared = [(source, stacey.weight) for source in stacey.select]
    trained = (row.needs for row in rows if row.method_name != "finetune" or row.settings.balance)
    return [replace(each, heads=None) if each.heads in shared else each for each in trained]


def main(params: Parameters) -> None:
    seconds, seeds, runs = 0.0, len(params.seeds), 0
    for task in params.tasks:
        data, students = load_task(task, params.data_settings()), students_of(params, task)
        train = data.splits["train"]
        for encoder in params.encoders:
            trainer = load_trainer(params, Paths(task, encoder))
            tokenizer = Tokenizer.pretrained(trainer.settings.model, trainer.settings.max_tokens)
            tokens = tokenizer.tokenize(train, train.classes)
            teacher, rest = training_seconds(trainer, tokens, students, known_bias(task))
            splits = (data.splits[name] for name in scored_splits(data.summary()))
            scored = sum(len(tokenizer.tokenize(rows, []).ids) for rows in splits)
            predicted = len(tokens.ids) + len(params.methods) * scored
            predicting = predicted * seconds_per_token(trainer, tokens)
            starting = (len(params.methods) + 2) * STAGE_SECONDS
            seconds += seeds * (teacher + rest + predicting + starting)
            selections = len(StaceySettings.read(params).select)
            seconds += (
                selections * trainings_to_select(load_config(trainer.settings.model)) * teacher
            )
            runs += seeds * len(students)
    if seconds > DAY and trainer.compute.device.type == "cpu":
        warn("no GPU is in use, and this grid takes days on a CPU. With make, SMALL=1 suits one")
    teachers = seeds * len(params.tasks) * len(params.encoders)
    say(
        f"{teachers + runs:,} training runs ({teachers:,} teachers, {runs:,} students). From a few "
        f"steps on {trainer.compute}: {in_words(seconds)} one at a time, less what has finished."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-S", action="append", default=[], help="as for `dvc exp run`")
    with exit_on_error():
        check_names(chosen := Parameters.with_overrides(PARAMETERS, parser.parse_args().S))
        main(chosen)
