"""How a user's file is to be read, and which rows of a task are used."""

import codecs
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from huaslim.core.settings import Settings, Text, Texts
from huaslim.data.examples import Examples


class Layout(Settings):
    text: Texts = ()
    label: Text | None = None
    join: bool = False
    group: Text | None = None
    source: Text | None = None
    label_columns: Texts = ()  # a 0 or 1 in each; given as a list in `label`
    multi_label: bool = False
    one_label: Text | None = None  # of several in a row, the one to set against the rest
    keep_labels: Texts = ()
    drop_labels: Texts = ()
    encoding: str | None = None
    sheet: Text | None = None
    header: bool | None = None
    quotes: Literal["csv", "text"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_label_columns(cls, values: Any) -> Any:
        names = values.get("label") if isinstance(values, dict) else None
        if not isinstance(names, list | tuple):
            return values
        if len(names) > 1:
            return values | {"label": None, "label_columns": names}
        return values | {"label": next(iter(names), None)}

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        try:
            codecs.encode("", encoding or "utf-8").decode(encoding or "utf-8")
        except (LookupError, TypeError, AttributeError):
            raise ValueError("it should name an encoding, such as utf-8 or cp1251") from None
        return encoding


class Sampling(Settings):
    seed: int = Field(default=0, ge=0, lt=2**32)
    max_rows: int | None = Field(default=None, ge=1)

    def sample(self, examples: Examples) -> Examples:
        return examples.sample(self.max_rows, self.seed)


class DataSettings(Layout):
    """The layout is that of a user's own task."""

    dir: str | None = None  # what it lacks of a public task is downloaded
    mirror: str | None = None
    max_rows: int | None = Field(default=None, ge=10)
    eval_rows: int | None = Field(default=None, ge=10)
    seed: int = Field(default=0, ge=0)
    tune: bool = False
    dev_to_train: float = Field(default=0.0, ge=0, lt=1)
