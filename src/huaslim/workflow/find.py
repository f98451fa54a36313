"""What goes with a label in the training rows, and what of that looks spurious."""

from typing import TYPE_CHECKING

import pandas as pd

from huaslim.core.functions import function_named, names_a_function
from huaslim.core.messages import say
from huaslim.data.examples import Examples
from huaslim.finder.reader import Ask, Reader
from huaslim.finder.settings import NO_READER, OWN_READER, FinderSettings
from huaslim.finder.table import load_findings, save_findings
from huaslim.workflow.given import TRAIN
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.work import Files, Step, Work

if TYPE_CHECKING:
    from huaslim.models.embeddings import Embedder

FINDER = Step("finder", parse=FinderSettings.parse)


def _embedder(work: Work) -> "Embedder":
    from huaslim.models.embeddings import Embedder

    return Embedder(work[FINDER].encoder, work[COMPUTE])


def _reader(work: Work) -> Reader:
    name, task = work[FINDER].reader, work[FINDER].task

    def load() -> Ask:
        from huaslim.models.asking import WordQuestions

        return WordQuestions(name, task, work[COMPUTE])

    if name == OWN_READER or names_a_function(name):
        function = work[READER_FUNCTION] if name == OWN_READER else function_named(name)
        return Reader(lambda: function, task)
    return Reader(None if name == NO_READER else load, task)


_EMBEDDER = Step("embedder", _embedder)
READER_FUNCTION = Step[Ask]("reader's function")
READER = Step("reader", _reader)


def findings_in(work: Work, rows: Examples) -> pd.DataFrame:
    from huaslim.finder.search import find_shortcuts

    say(f"Looking for shortcuts in {len(rows):,} rows")
    return find_shortcuts(rows, work[FINDER], work[_EMBEDDER], work[READER])


_FILES = Files[pd.DataFrame](
    "findings/{task}.parquet",
    lambda work, path, findings: save_findings(path, findings, rows=work[TRAIN].checksum),
    lambda work, path: load_findings(path, rows=work[TRAIN].checksum),
)
FINDINGS = Step("findings", lambda work: findings_in(work, work[TRAIN]), _FILES)
