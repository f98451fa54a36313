"""`huaslim example`: generated rows to try the other commands on."""

import pandas as pd

from huaslim.tasks.shop_reviews import shop_reviews


def example() -> pd.DataFrame:
    """Generated reviews, in which a tag and a signature go with the label."""
    rows = shop_reviews(1_500, 0)
    return pd.DataFrame({"text": rows.texts[0], "label": rows.labels})
