"""The audit's finder on a task's training rows, if `auto` or the report needs it."""

from huaslim.data.examples import Examples
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import planned, run


def main(params: Parameters, paths: Paths) -> None:
    if not (plan := planned(paths, "find", paths.findings.parent)):
        return
    from huaslim.models.compute import choose_compute
    from huaslim.shortcuts.finder.search import find_shortcuts
    from huaslim.shortcuts.finder.table import save_findings
    from huaslim.shortcuts.settings import FinderSettings
    from huaslim.shortcuts.vectors import Embedder

    train, settings = Examples.load(paths.rows()), FinderSettings.parse(plan["finder"])
    embed = Embedder(settings.encoder, choose_compute(params.compute))
    save_findings(paths.findings, find_shortcuts(train, settings, embed), rows=train.checksum)


if __name__ == "__main__":
    run(main)
