"""The other simulated sources of human attention, if a method needs one."""

from huaslim.core.settings import JudgeSettings
from huaslim.data.examples import Examples
from huaslim.models.tokens import Tokens
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import planned, run


def main(params: Parameters, paths: Paths) -> None:
    if not (sources := planned(paths, "human", paths.human)):
        return
    from huaslim.attention.gaze import piece_gaze
    from huaslim.attention.judge import WordRelevance
    from huaslim.models.compute import choose_compute

    train = Examples.load(paths.rows())
    if "piece-gaze" in sources:
        spans = piece_gaze(train, Tokens.load(paths.tokens()), params.gaze)
        spans.save(paths.human / "piece-gaze.parquet", train)
    if "reader" in sources:
        judge = WordRelevance(
            train, JudgeSettings.parse(sources["reader"]), choose_compute(params.compute)
        )
        judge(train).save(paths.human / "reader.parquet", train)


if __name__ == "__main__":
    run(main)
