"""HuaSLIM's shortcut degree, and the beta that follows from it."""

from typing import Literal

from pydantic import Field

from huaslim.core.settings import Settings

Ranking = Literal["lmi", "attention", "neural-almi", "human-almi", "degree"]


class RankSettings(Settings):
    finder: Literal["degree", "meaning"] = "degree"
    association: Literal["almi", "attention", "lmi"] = "almi"
    against_human: bool = True
    candidates: int | None = Field(default=100, ge=1)
    min_count: int = Field(default=5, ge=1)
    # Half of all common tokens are positive by chance, and they would make up most of beta.
    min_z: float | None = 3.0
    top: int = Field(default=50, ge=1)
    by_label: bool = True
