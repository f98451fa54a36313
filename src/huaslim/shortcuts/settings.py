"""How shortcuts are ranked and found."""

from typing import Literal

from pydantic import Field

from huaslim.core.settings import Settings, Texts

Ranking = Literal["lmi", "attention", "neural-almi", "human-almi", "degree"]


class RankSettings(Settings):
    """HuaSLIM's shortcut degree, and the beta that follows from it."""

    finder: Literal["degree", "meaning"] = "degree"
    association: Literal["almi", "attention", "lmi"] = "almi"
    against_human: bool = True
    candidates: int | None = Field(default=100, ge=1)
    min_count: int = Field(default=5, ge=1)
    top: int = Field(default=50, ge=1)
    by_label: bool = True


class FinderSettings(Settings):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    false_discovery_rate: float = Field(default=0.05, gt=0, lt=1)
    genuine: Texts = ()
    spurious: Texts = ()
