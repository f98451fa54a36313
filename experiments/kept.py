"""The numbers that a part of the study left in experiments/results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.core.files import read_json
from huaslim.core.messages import HuaslimError
from huaslim.evaluation.tables import read_results

RESULTS = Path(__file__).with_name("results")


@dataclass(frozen=True)
class Kept:
    part: str

    @property
    def folder(self) -> Path:
        return RESULTS / self.part

    @property
    def exists(self) -> bool:
        return (self.folder / "about.json").exists()

    @property
    def about(self) -> Any:
        return read_json(self.folder / "about.json")

    def table(self, name: str) -> pd.DataFrame:
        if not self.exists:
            raise HuaslimError(f"the part {self.part} is needed and has no results. Run it first.")
        return read_results(self.folder / f"{name}.csv")

    def scores(self, measure: str, split: str = "dev", by: str = "method") -> pd.Series:
        """Means over seeds."""
        runs = self.table("runs")
        chosen = runs[(runs["measure"] == measure) & (runs["split"] == split)]
        return chosen.groupby(by, sort=False)["value"].mean()
