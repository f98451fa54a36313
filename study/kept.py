"""The numbers that a part of the study left in study/results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.core.errors import HuaslimError
from huaslim.core.files import read_json
from huaslim.report.result_tables import read_results

RESULTS = Path(__file__).with_name("results")
TABLE_1_PARTS = {"mnli": ["mnli-cpu"], "fever": ["fever-cpu", "fever-cpu-tuned"]}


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


def gathered(task: str) -> pd.DataFrame:
    """A task's results from parts that share their rows, since Table 1 is run a piece at a time.

    A method's row is from the last part that has it, and the plain model's from the first.
    Each difference stays that from the plain model of its own part.
    """
    parts = TABLE_1_PARTS[task]
    kept = [Kept(part) for part in parts]
    if len({each.about["data"]["checksum"] for each in kept}) > 1:
        raise HuaslimError(f"{', '.join(parts)} ran on different rows. Run them on the same data.")
    first, *later = (each.table("results") for each in kept)
    every = pd.concat([first, *(table[table["method"] != "finetune"] for table in later)])
    return every.drop_duplicates(["method", "split", "measure"], keep="last")
