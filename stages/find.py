"""Find what goes with a label in a task's training rows, and what of that looks spurious."""

from huaslim.data.examples import Examples
from huaslim.models.compute import choose_compute
from huaslim.models.embeddings import Embedder
from huaslim.models.settings import ComputeSettings
from huaslim.shortcuts.finder import find_shortcuts
from huaslim.shortcuts.findings import save_findings
from huaslim.shortcuts.settings import FinderSettings
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    settings, train = FinderSettings.parse(planned("finder")), Examples.load(cell.examples("train"))
    embed = Embedder(settings.encoder, choose_compute(ComputeSettings.parse(planned("hardware"))))
    save_findings(cell.findings, find_shortcuts(train, settings, embed), rows=train.checksum)


if __name__ == "__main__":
    run(main)
