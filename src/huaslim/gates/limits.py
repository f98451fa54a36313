"""What a model must reach."""

from typing import Annotated

from pydantic import Field

from huaslim.core.messages import HuaslimError
from huaslim.core.settings import Settings, Text

Percent = Annotated[float, Field(ge=0, le=100)]


class Limits(Settings):
    max_drop: Percent = 3
    min_accuracy: Percent | None = None
    min_macro_f1: Percent | None = None
    min_recall: dict[Text, Percent] = Field(default_factory=dict)  # by label
    max_regression: Percent | None = None

    def refuse_idle(self, *, has_audit: bool, has_test: bool, has_baseline: bool) -> None:
        """A gate that cannot fail would pass for one that has passed."""
        if not (has_audit or has_test):
            raise HuaslimError("there is nothing to check. Pass --audit, or --test, or both.")
        minimums = [("--min-accuracy", self.min_accuracy), ("--min-macro-f1", self.min_macro_f1)]
        minimums += [("--min-recall", least) for least in self.min_recall.values()]
        given = [(flag, least) for flag, least in minimums if least is not None]
        if has_test and not given and not has_baseline:
            raise HuaslimError(
                "--test needs a limit. Pass --min-accuracy, --min-macro-f1, --min-recall or "
                "--baseline."
            )
        if self.max_regression is not None and not has_baseline:
            raise HuaslimError("--max-regression needs a model to compare with. Pass --baseline.")
        for flag, least in given:
            if not has_test:
                raise HuaslimError(f"{flag} needs labelled rows. Pass them with --test.")
            if least <= 1:
                raise HuaslimError(f"{flag} is in percent. For nine in ten, pass 90.")
