"""Groups that the user has marked genuine or spurious in the report, as the file that it saves."""

import json
from pathlib import Path

import pandas as pd

from huaslim.core.errors import HuaslimError
from huaslim.core.files import check_version
from huaslim.core.messages import listed
from huaslim.core.settings import Settings, Texts
from huaslim.finder.table import GENUINE, SPURIOUS


class Marks(Settings):
    format_version: int = 1
    genuine: Texts = ()
    spurious: Texts = ()

    @classmethod
    def load(cls, path: str | Path | None) -> "Marks":
        if path is None:
            return cls()
        try:
            marks = cls.parse(json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, HuaslimError) as error:
            raise HuaslimError(
                f"cannot read the marks in {path} ({error}). Save them from the report again."
            ) from None
        check_version(Path(path), marks.format_version)
        if both := {*marks.genuine} & {*marks.spurious}:
            raise HuaslimError(
                f"{listed(sorted(both))} cannot be both genuine and spurious. Choose."
            )
        return marks

    def __bool__(self) -> bool:
        return bool(self.genuine or self.spurious)

    def applied(self, findings: pd.DataFrame) -> pd.DataFrame:
        """A group's name must match exactly, since it may also be a word of the texts."""
        if unknown := sorted({*self.genuine, *self.spurious} - {*findings["group"]}):
            raise HuaslimError(
                f"the marks name groups that were not found here: {listed(unknown)}. Use the rows "
                "and the options of the audit whose report they came from."
            )
        findings = findings.copy()
        for groups, verdict in ((self.genuine, GENUINE), (self.spurious, SPURIOUS)):
            chosen = findings["group"].isin(groups)
            findings.loc[chosen, ["verdict", "reason", "by_user"]] = verdict, "you said so", True
        return findings
