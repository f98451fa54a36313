"""Our own use of HuaSLIM's ranking: its top tokens form the expert in a product of experts."""

from functools import partial

import numpy as np
from pydantic import Field
from scipy import sparse

from huaslim.core.arrays import Array, row_of_each
from huaslim.core.settings import MethodSettings, Ranking, Section
from huaslim.data.splits import related_groups
from huaslim.methods.baselines import beside_expert
from huaslim.methods.linear import WORDS_C, out_of_fold
from huaslim.methods.method import Method, Needs, TrainingInputs, token_mass
from huaslim.models.recipe import Recipe
from huaslim.models.tokens import Tokens


class ExpertSettings(Section):
    key = "expert"

    top: int = Field(default=50, ge=1)  # tokens for each label


def top_tokens(scores: Array, count: int) -> Array:
    """The places of each label's best, from [tokens, labels]. What is not ranked has -inf."""
    top = np.argsort(-scores, axis=0, kind="stable")[:count]
    return np.unique(top[np.isfinite(np.take_along_axis(scores, top, 0))])


def token_presence(tokens: Tokens, ids: Array) -> sparse.csr_array:
    """[rows, 2 x ids], for sorted ids. Each text of a pair has columns of its own."""
    wanted = tokens.in_text & np.isin(tokens.ids, ids)
    rows = row_of_each(tokens.bounds)[wanted]
    columns = 2 * np.searchsorted(ids, tokens.ids[wanted]) + tokens.fields[wanted]
    cells = (np.ones(len(rows)), (rows, columns.astype(np.int32)))
    return sparse.csr_array(cells, shape=(len(tokens), 2 * len(ids))).sign()


def _groups(inputs: TrainingInputs) -> Array:
    return related_groups(inputs.examples)


def _build(ranking: Ranking, inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    tokens, mass = inputs.tokens, inputs.cached(token_mass, settings.human.source)
    scores = inputs.scores(ranking, settings.human.source, settings.rank)
    top = top_tokens(scores, ExpertSettings.read(settings).top)
    features, groups = token_presence(tokens, mass.ids[top]), inputs.cached(_groups)
    expert = out_of_fold(features, tokens.labels, groups, len(tokens.classes), C=WORDS_C)
    return beside_expert(expert, settings)


def _expert(ranking: Ranking) -> Method:
    build = partial(_build, ranking)
    return Method(build, lambda settings: Needs(settings.human.source, ranking=ranking == "degree"))


METHODS = {"huaslim-expert": _expert("degree"), "lmi-expert": _expert("lmi")}
