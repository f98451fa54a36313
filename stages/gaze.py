"""Simulate reading a task's training texts with E-Z Reader."""

from huaslim.attention.frequencies import language_warnings
from huaslim.attention.gaze import word_gaze
from huaslim.core.messages import warn
from huaslim.data.examples import Examples
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    train = Examples.load(paths.rows())
    word_gaze(train, params.gaze).save(paths.gaze, train, simulated=params.gaze.model_dump())
    for warning in language_warnings(train.texts[0], params.gaze.language):
        warn(warning)


if __name__ == "__main__":
    run(main)
