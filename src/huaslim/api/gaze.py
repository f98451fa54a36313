"""`huaslim gaze`: simulated reading times, one row for each word."""

from typing import Any

import numpy as np
import pandas as pd

from huaslim.api.options import GazeOptions
from huaslim.attention.frequencies import frequency_lookup, language_warnings
from huaslim.attention.gaze import simulate_gaze
from huaslim.attention.spans import texts_in_order
from huaslim.core.arrays import row_of_each
from huaslim.core.files import FORMAT_VERSION
from huaslim.core.messages import warn
from huaslim.core.settings import GazeSettings
from huaslim.data.readers.reading import read
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import from_columns
from huaslim.data.words import reading_words


def gaze(data: Source, **options: Any) -> pd.DataFrame:
    """Simulate reading a table, a plain text file or a list of strings. A skip counts 0 ms."""
    chosen = GazeOptions.parse(options)
    frequency_lookup(chosen.language)
    table = (
        from_columns("the list", {"text": data})
        if isinstance(data, list | tuple)
        else read_table(data, chosen.layout, plain_text=True)
    )
    reading = read(table, chosen.layout, labelled=False).aloud()
    examples = reading.examples.sample(chosen.max_rows, chosen.seed)
    texts, fields = texts_in_order(examples), len(examples.texts)
    for warning in language_warnings(texts, chosen.language):
        warn(warning)
    times = simulate_gaze(
        texts, GazeSettings(readers=chosen.readers, language=chosen.language, seed=chosen.seed)
    )
    owners = row_of_each(times.bounds)
    measures = ("gaze_ms", "first_fixation_ms", "total_ms", "skip_probability")
    return pd.DataFrame(
        {
            "row": np.array(examples.ids, dtype=int)[owners // fields],
            "column": np.array(reading.layout.text)[owners % fields],
            "position": np.arange(len(owners)) - times.bounds[owners],
            "word": [word for text in texts for word in reading_words(text)],
            **{name: getattr(times, name).astype(float).round(2) for name in measures},
            "format_version": FORMAT_VERSION,
        }
    )
