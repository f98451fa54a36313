"""`huaslim gaze`: simulated reading times, one row for each word."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from huaslim.api.options import Keywords
from huaslim.attention.frequencies import frequency_lookup, language_warnings
from huaslim.attention.gaze import simulate_gaze
from huaslim.attention.spans import texts_in_order
from huaslim.core.arrays import row_of_each
from huaslim.core.files import FORMAT_VERSION
from huaslim.core.messages import warn
from huaslim.core.settings import GazeSettings, Settings
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.reading import read
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import from_columns
from huaslim.data.words import reading_words


class _Readers(Settings):
    readers: int = Field(default=GazeSettings().readers, ge=1, le=100_000)
    language: str = "en"


def gaze(data: Source, **options: Any) -> pd.DataFrame:
    """Simulate reading a table, a plain text file or a list of strings. A skip counts 0 ms."""
    given = Keywords(options, Layout, Sampling, _Readers)
    layout, sampling, chosen = given[Layout], given[Sampling], given[_Readers]
    frequency_lookup(chosen.language)
    table = (
        from_columns("the list", {"text": data})
        if isinstance(data, list | tuple)
        else read_table(data, layout, plain_text=True)
    )
    reading = read(table, layout, labelled=False).aloud()
    examples = sampling.sample(reading.examples)
    texts, fields = texts_in_order(examples), len(examples.texts)
    for warning in language_warnings(texts, chosen.language):
        warn(warning)
    times = simulate_gaze(
        texts, GazeSettings(readers=chosen.readers, language=chosen.language, seed=sampling.seed)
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
