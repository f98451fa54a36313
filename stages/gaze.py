"""Simulate human attention on the training texts: gaze, and what else a row asks for."""

from huaslim.attention.frequencies import language_warnings
from huaslim.attention.human import SIMULATED, HumanAttention, check_source
from huaslim.attention.judge import WordRelevance
from huaslim.core.messages import warn
from huaslim.core.settings import ComputeSettings, JudgeSettings
from huaslim.data.examples import Examples
from huaslim.models.compute import choose_compute
from huaslim.models.tokens import Tokens
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.rows import check_names, rows_of_grid
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    train, tokens = Examples.load(paths.rows()), Tokens.load(paths.tokens())
    rows = rows_of_grid(params, paths.task, sections=("human", "stacey"))
    sources = {"gaze", params.human.source, *(row.needs.source for row in rows.values())}
    for source in sources:
        check_source(source, train)
    judge = None
    if "reader" in sources:
        settings = {key: params.asked(f"finder.{key}", value) for key, value in JudgeSettings()}
        compute = choose_compute(ComputeSettings(device=params.compute.device))
        judge = WordRelevance(train, JudgeSettings.parse(settings), compute)

    people = HumanAttention(train, tokens, params.gaze, judge)
    for source in sources.intersection(SIMULATED):
        spans = people.simulate(source)
        spans.save(paths.simulated / f"{source}.parquet", train, simulated=params.gaze.model_dump())
    for warning in language_warnings(train.texts[0], params.gaze.language):
        warn(warning)


if __name__ == "__main__":
    run(main, check_names)
