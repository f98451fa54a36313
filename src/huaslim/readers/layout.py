"""What a user can say about how their rows are laid out. The rest is recognised."""

import codecs
from typing import Literal

from pydantic import field_validator

from huaslim.core.settings import Settings, Text, Texts


class Layout(Settings):
    text: Texts = ()
    label: Text | None = None
    join: bool = False
    group: Text | None = None
    keep_labels: Texts = ()
    drop_labels: Texts = ()
    encoding: str | None = None
    sheet: Text | None = None
    header: bool | None = None
    quotes: Literal["csv", "text"] | None = None

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        try:
            codecs.encode("", encoding or "utf-8").decode(encoding or "utf-8")
        except (LookupError, TypeError, AttributeError):
            raise ValueError("it should name an encoding, such as utf-8 or cp1251") from None
        return encoding

    @property
    def layout(self) -> "Layout":
        """Without the fields that a subclass adds."""
        return Layout.parse(self.model_dump(include=set(Layout.model_fields)))
