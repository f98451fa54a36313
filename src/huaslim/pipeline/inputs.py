"""The simulated attention and the rankings that the stages hand on. Reading them needs no torch."""

from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.attention.human import HumanAttention
from huaslim.attention.spans import Spans
from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.core.settings import HumanSource, RankSettings
from huaslim.data.examples import Examples
from huaslim.models.tokens import Tokens
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths


def load_human_attention(params: Parameters, paths: Paths) -> HumanAttention:
    train, tokens = Examples.load(paths.rows()), Tokens.load(paths.tokens())
    files = paths.simulated.glob("[!.]*.parquet")
    saved = {path.stem: Spans.load(path, train.checksum) for path in files}
    return HumanAttention(train, tokens, params.gaze, simulated=saved)


def save_ranking(
    path: Path, table: pd.DataFrame, source: HumanSource, settings: RankSettings, **about: Any
) -> None:
    about |= {"source": source, "settings": settings.model_dump()}
    write_artifact(path, "shortcuts", dict(table.items()), **about)


def load_rankings(paths: Paths) -> dict[tuple[HumanSource, RankSettings], pd.DataFrame]:
    files = paths.shortcuts.parent.glob("shortcuts*.parquet")
    stored = (read_artifact(path, "shortcuts", origin=paths.origin) for path in files)
    return {
        (each.about["source"], RankSettings.parse(each.about["settings"])): each.table.to_pandas()
        for each in stored
    }
