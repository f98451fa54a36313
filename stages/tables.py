"""Print and write the tables of experiments or of a node's scores: make tables FROM='A B'"""

import argparse
import zipfile
from collections.abc import Sequence
from pathlib import Path

from huaslim.core.messages import HuaslimError, exit_on_error, say
from huaslim.core.outputs import output_folder
from huaslim.pipeline.tables import Results, paper_tables, results_in, write_sheets


def results_from(source: str) -> list[Results]:
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException

    try:
        if Path(source).is_file():
            return results_in(lambda path: zipfile.ZipFile(source).read(path.as_posix()))
        files = DVCFileSystem(".", rev=source)
        return results_in(lambda path: files.read_bytes(path.as_posix()))
    except (DvcException, zipfile.BadZipFile, KeyError, FileNotFoundError):
        raise HuaslimError(
            f"{source} has no scores. Name a node's scores.zip, or an experiment of `dvc exp ls`."
        ) from None


def main(sources: Sequence[str], out: Path) -> None:
    every = [results for source in sources for results in results_from(source)]
    names = [results.name for results in every]
    if twice := [name for name in names if names.count(name) > 1]:
        raise HuaslimError(f"two of these have scores for {twice[0]}. Name only one of them.")
    papers = list(paper_tables(every))
    with output_folder(out, force=True, inputs=sources) as draft:
        write_sheets(draft.folder, papers + [sheet for each in every for sheet in each.sheets()])
    say(f"These and the comparisons are in {out}, as Markdown, CSV and LaTeX.")
    shown = papers or [next(each.sheets()) for each in every]
    print("\n\n".join(sheet.printed() for sheet in shown))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--out", type=Path, help="default: tables/ and the first one's name")
    arguments = parser.parse_args()
    with exit_on_error():
        main(arguments.sources, arguments.out or Path("tables", Path(arguments.sources[0]).stem))
