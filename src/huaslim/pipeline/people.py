"""Human attention on a task's training rows, from the gaze that its stage saved."""

from huaslim.attention.human import HumanAttention
from huaslim.attention.spans import Spans
from huaslim.data.examples import Examples
from huaslim.models.compute import Compute
from huaslim.models.tokens import Tokens
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.shortcuts.finder.judge import WordRelevance, load_judge


def load_human_attention(params: Parameters, paths: Paths, compute: Compute) -> HumanAttention:
    train, tokens = Examples.load(paths.rows()), Tokens.load(paths.tokens())
    saved = {"gaze": Spans.load(paths.gaze, train.checksum)}
    if paths.piece_gaze.exists():  # a node cannot simulate it
        saved["piece-gaze"] = Spans.load(paths.piece_gaze, train.checksum)
    relevance = WordRelevance(load_judge(params.finder, compute), train)
    return HumanAttention(train, tokens, params.gaze, relevance, saved)
