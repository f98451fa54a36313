"""`huaslim example`: generated rows to try the other commands on."""

import pandas as pd

from huaslim.tasks.help_desk import help_desk


def example() -> pd.DataFrame:
    """Generated messages to a help desk. The urgent ones mostly came through one web form."""
    rows = help_desk(1_500, 0)
    return pd.DataFrame({"text": rows.texts[0], "label": rows.labels})
