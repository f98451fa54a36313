"""Where a task's rows come from, how many are used, and what is planted in them."""

from pydantic import Field

from huaslim.core.settings import Settings
from huaslim.readers.layout import Layout


class DataSettings(Layout):
    """The layout is that of a user's own task."""

    dir: str | None = None  # what it lacks of a public task is downloaded
    mirror: str | None = None
    max_rows: int | None = Field(default=None, ge=10)
    eval_rows: int | None = Field(default=None, ge=10)
    seed: int = Field(default=0, ge=0)
    tune: bool = False
    dev_to_train: float = Field(default=0.0, ge=0, lt=1)


class PlantSettings(Settings):
    count: int = Field(default=12, ge=2, le=48)
    rate: float = Field(default=0.6, gt=0, le=1)
    strength: float = Field(default=0.95, ge=0, le=1)
