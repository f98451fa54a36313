"""The finder's settings."""

from pydantic import Field

from huaslim.core.settings import Settings, Texts

NO_READER, OWN_READER = "none", "a function"  # a function stands outside the settings


class FinderSettings(Settings):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reader: str = "google/flan-t5-base"  # or MODULE:FUNCTION, or none
    task: str | None = None  # one sentence, for the reader
    false_discovery_rate: float = Field(default=0.05, gt=0, lt=1)
    genuine: Texts = ()
    spurious: Texts = ()
    identity: Texts = ()  # more identity terms
