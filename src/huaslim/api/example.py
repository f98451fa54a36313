"""`huaslim example`: generated rows to try the other commands on."""

import pandas as pd

from huaslim.core.messages import HuaslimError
from huaslim.data.examples import FIELDS
from huaslim.data.frames import frame_of
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.columns import named_column
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.shop_reviews import later_label, later_reviews, shop_reviews


def example(*, later: bool = False, seed: int = 0, fill: Source | None = None) -> pd.DataFrame:
    """Generated reviews, in which a tag and a signature go with the label.

    The `later` ones are worded otherwise, and the tag means nothing. Their labels are in `answer`,
    which `--new` does not read. `fill` is a to_label.csv of them, to be filled in.
    """
    if fill is not None:
        table = read_table(fill, Layout())
        texts = table.text(named_column(table, FIELDS[0], "the name of the texts' column"))
        if not all(labels := list(map(later_label, texts))):
            raise HuaslimError("--fill knows only the texts of `example --later`. Label your own.")
        return frame_of(fill, table).assign(label=labels)
    rows = (later_reviews if later else shop_reviews)(1_500, Sampling.parse({"seed": seed}).seed)
    return pd.DataFrame({"text": rows.texts[0], "answer" if later else "label": rows.labels})
