"""Find what goes with a label in a task's training rows, and what of that looks spurious."""

from huaslim.data.examples import Examples
from huaslim.models.compute import choose_compute
from huaslim.models.frozen import Embedder
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.shortcuts.finder.search import find_shortcuts
from huaslim.shortcuts.finder.table import save_findings
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    train, compute = Examples.load(paths.rows()), choose_compute(params.compute)
    embed = Embedder(params.finder.encoder, compute)
    findings = find_shortcuts(train, params.finder, embed)
    save_findings(paths.findings, findings, rows=train.checksum)


if __name__ == "__main__":
    run(main)
