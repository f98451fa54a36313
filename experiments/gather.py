"""Gather experiments, or a node's scores, into one table: make tables FROM='A B'"""

import argparse
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from huaslim.core.messages import HuaslimError, exit_on_error, say
from huaslim.evaluation.paper_tables import paper_tables
from huaslim.evaluation.runs import Experiment, gathered
from huaslim.evaluation.tables import Results, bias_left_table, write_sheets
from huaslim.output.folders import output_folder
from huaslim.pipeline.parameters import Grid, dotted
from huaslim.pipeline.paths import PARAMETERS
from huaslim.pipeline.scores import Local, load_runs

_AXES = {"tasks", "encoders", "seeds", "methods", "student", "report", "planted"}


def files_of(source: str, scratch: Path) -> Local:
    """Of a node's zip file, of a checkout, or of an experiment."""
    from dvc.api import DVCFileSystem

    if Path(source).is_file():
        return lambda path: Path(zipfile.ZipFile(source).extract(path.as_posix(), scratch))
    if Path(source, PARAMETERS).exists():
        return Path(source).joinpath
    files = DVCFileSystem(".", rev=source)

    def local(path: Path) -> Path:
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / path).write_bytes(files.read_bytes(path.as_posix()))
        return scratch / path

    return local


def experiments_in(source: str) -> list[Experiment]:
    from dvc.exceptions import DvcException

    try:
        with TemporaryDirectory() as scratch:
            local = files_of(source, Path(scratch))
            params = Grid.load(local(PARAMETERS))
            settings = params.model_dump(mode="json", exclude=_AXES | {"encoder"})
            del settings["data"]["dir"]  # the rows' checksums say what was in it
            return [
                Experiment(
                    source,
                    dict(dotted(settings | params.training(runs.task, runs.encoder).model_dump())),
                    runs,
                )
                for runs in load_runs(params, local)
            ]
    except (DvcException, zipfile.BadZipFile, KeyError, FileNotFoundError):
        raise HuaslimError(
            f"{source} has no predictions here. Name a node's scores.zip, or an experiment of "
            "`dvc exp ls` that ran as far as `tables`. One of another clone needs `dvc exp pull`."
        ) from None


def main(sources: Sequence[str], out: Path) -> list[Results]:
    grids: dict[tuple[str, str], list[Experiment]] = {}
    for each in (each for source in sources for each in experiments_in(source)):
        grids.setdefault((each.runs.task, each.runs.encoder), []).append(each)
    every = [Results.of(gathered(each)) for each in grids.values()]
    papers, left = list(paper_tables(every)), list(bias_left_table(every))
    with output_folder(out, force=True, inputs=[s for s in sources if Path(s).is_file()]) as draft:
        write_sheets(
            draft.folder, papers + left + [sheet for each in every for sheet in each.sheets()]
        )
    say(f"These and the comparisons are in {out}, as Markdown, CSV and LaTeX.")
    print("\n\n".join(sheet.printed() for sheet in left + papers))
    return every


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--out", type=Path, help="default: tables/ and the first one's name")
    arguments = parser.parse_args()
    with exit_on_error():
        first = Path(arguments.sources[0]).resolve().stem
        main(arguments.sources, arguments.out or Path("tables", first))
