"""The finder's settings."""

from pydantic import Field

from huaslim.core.settings import Settings, Texts


class FinderSettings(Settings):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    false_discovery_rate: float = Field(default=0.05, gt=0, lt=1)
    genuine: Texts = ()
    spurious: Texts = ()
