"""A task's splits, read and checked."""

import ast
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any

from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError, warn
from huaslim.data.checks import check_matches, check_trainable, data_warnings
from huaslim.data.examples import OTHER_COLUMN, Examples
from huaslim.data.layout import DataSettings, Layout
from huaslim.data.readers.reading import read
from huaslim.data.readers.sources import SUFFIXES, read_table
from huaslim.data.readers.table import Table, from_columns
from huaslim.data.readers.unpacking import PACKED_SUFFIXES
from huaslim.data.splits import hold_out
from huaslim.data.tasks.catalog import TASKS, Split, Task
from huaslim.data.tasks.download import address, check_reachable, fetch, lines_of
from huaslim.data.tasks.synthetic import GENERATORS

_HELD_OUT = 0.1


@dataclass(frozen=True)
class TaskData:
    splits: dict[str, Examples]
    source: str
    notes: list[str]  # what a reader of the results must know

    def summary(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "rows": {name: len(split) for name, split in self.splits.items()},
            "checksum": digest([split.checksum for split in self.splits.values()]),
            "notes": self.notes,
            "warnings": data_warnings(self.splits["train"], self.splits["dev"]),
        }


def load_task(name: str, settings: DataSettings) -> TaskData:
    task, notes = TASKS.get(name, Task()), list[str]()
    if name in GENERATORS:
        splits, source = GENERATORS[name](settings.seed), "synthetic"
    elif name in TASKS:
        wanted = _wanted(task, settings)
        splits = {split: _public(split, where, settings) for split, where in wanted.items()}
        for absent in (split for split in task.splits if split not in wanted):
            stand_in, path = task.splits[absent].stand_in, task.splits[absent].local[0]
            assert stand_in
            notes.append(f"{absent} is not public, so {stand_in[0]} is scored under its own name")
            warn(f"{notes[-1]}. To score {absent}, put {path}.tsv under data.dir")
        remote = "mirror" if settings.mirror else "public download"
        kinds = {"local files" if _local(each, settings) else remote for each in wanted.values()}
        source = " and ".join(sorted(kinds))
    else:
        splits, source = _own(name, settings), "local files"
    splits = _arranged(splits, task, settings, notes)
    train = splits["train"]
    check_trainable(train, f"{name}/train")
    known = [*train.classes, "non-entailment"] if "entailment" in train.classes else train.classes
    for split, examples in splits.items():
        check_matches(examples, f"{name}/{split}", known, paired=train.paired)
    return TaskData(splits, source, notes)


def _arranged(
    splits: dict[str, Examples], task: Task, settings: DataSettings, notes: list[str]
) -> dict[str, Examples]:
    seed, train = settings.seed, splits["train"]
    if "dev" not in splits:
        train, splits["dev"] = hold_out(train, _HELD_OUT, seed)
        notes.append("dev is held out of the training file")
    if settings.dev_to_train:
        splits["dev"], moved = hold_out(splits["dev"], settings.dev_to_train, seed)
        train = train + moved
        notes.append(
            f"{len(moved):,} dev rows were moved into training, and no longer count as dev"
        )
    if task.selects_on_dev:
        splits["dev"], splits["selection"] = hold_out(splits["dev"], 0.5, seed)
        notes.append("half of dev is kept for selecting heads, and is not reported")
    if settings.tune:
        train, tuning = hold_out(train, _HELD_OUT, seed)
        splits = {name: rows for name, rows in splits.items() if name == "selection"}
        splits["dev"] = tuning
        notes.append("a tuning run: dev is carved from training, and no test split is scored")
    others = {
        name: rows if name == "selection" else rows.sample(settings.eval_rows, seed)
        for name, rows in splits.items()
        if name != "train"
    }
    return {"train": train.sample(settings.max_rows, seed), **others}


def _data_files(folder: Path) -> dict[str, Path]:
    """The data files in a folder, by their names without suffixes."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        plain = path.with_suffix("") if path.suffix in PACKED_SUFFIXES else path
        if plain.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~")):
            if plain.stem in found:
                raise HuaslimError(f"{found[plain.stem]} and {path} are the same split. Keep one.")
            found[plain.stem] = path
    return found


def check_available(name: str, settings: DataSettings) -> None:
    """Whether `load_task` will find every file, without reading any."""
    if name not in TASKS:
        _own_files(name, settings)
    for split in _wanted(TASKS.get(name, Task()), settings).values():
        with _naming_local_files(split):
            for url in () if _local(split, settings) else split.published:
                check_reachable(address(url, settings.mirror))


def unavailable_tasks(tasks: Sequence[str], settings: DataSettings) -> dict[str, str]:
    """Each task that lacks a file, with the cause and the file to supply."""

    def problem(task: str) -> str:
        try:
            check_available(task, settings)
        except HuaslimError as error:
            return f"the task {task} cannot be had: {error}"
        return ""

    with ThreadPoolExecutor() as pool:
        problems = zip(tasks, pool.map(problem, tasks), strict=True)
        return {task: found for task, found in problems if found}


def _wanted(task: Task, settings: DataSettings) -> dict[str, Split]:
    return dict(
        split.stand_in if split.stand_in and not _local(split, settings) else (name, split)
        for name, split in task.splits.items()
    )


def _local(split: Split, settings: DataSettings) -> list[Path]:
    """The split's files under data.dir, or none."""
    paths = [Path(settings.dir, local) for local in split.local] if settings.dir else []
    files = {path: _data_files(path.parent).get(path.name) for path in paths}
    if any(files.values()) and (absent := [path for path in paths if not files[path]]):
        raise HuaslimError(f"{absent[0]} is missing, in any format. Add it beside the others.")
    return list(filter(None, files.values()))


@contextmanager
def _naming_local_files(split: Split) -> Iterator[None]:
    try:
        yield
    except HuaslimError as error:
        wanted = ", ".join(f"{local}.jsonl" for local in split.local)
        raise HuaslimError(
            f"{error} To use a copy of your own, put {wanted} in a folder, and name that folder "
            "with data.dir (DATA=FOLDER for make)."
        ) from None


def _public(name: str, split: Split, settings: DataSettings) -> Examples:
    def parse(path: Path) -> Examples:
        return _read_public(split, read_table(path, Layout()))

    if files := _local(split, settings):
        return _numbered(reduce(add, map(parse, files)), name)
    urls = [address(url, settings.mirror) for url in split.published]
    with _naming_local_files(split):
        if split.parallel_files:
            parts = [_read_public(split, _joined_lines(urls, split.parallel_files))]
        else:
            parts = [fetch(url, parse, split.checksum) for url in urls]
    return _numbered(reduce(add, parts), name)


def _joined_lines(urls: list[str], blobs: tuple[str, ...]) -> Table:
    pairs, labels = (fetch(u, partial(lines_of, b)) for u, b in zip(urls, blobs, strict=True))
    evidence, _, claims = zip(*(pair.rpartition("|||") for pair in pairs), strict=True)
    return from_columns(urls[0], {"evidence": evidence, "claim": claims, "label": labels})


def _read_public(split: Split, table: Table) -> Examples:
    reading = read(table, Layout())
    for note in reading.notes():
        warn(f"{split.local[0]}: {note}")
    names = {str(number): name for number, name in enumerate(split.numbered)}
    examples = reading.examples
    labels = [names.get(label, label) for label in examples.labels]
    # The publishers' other columns are ids and each annotator's vote.
    extras = {key: cells for key, cells in examples.extras.items() if OTHER_COLUMN not in key}
    examples = replace(
        examples, texts=tuple(map(_unwrapped, examples.texts)), labels=labels, extras=extras
    )

    def column(name: str) -> list[str]:
        cells = reading.table.text(name)
        return [cells[row] for row in reading.rows]

    for name in {*split.kept_columns} & reading.table.columns.keys():
        examples = examples.with_extra(name, column(name))
    if split.cluster and split.cluster in reading.table.columns:
        clusters = [re.sub(split.cluster_suffix, "", cell) for cell in column(split.cluster)]
        examples = examples.with_extra("group", clusters)
    return examples


def _unwrapped(texts: list[str]) -> list[str]:
    """PAWS-QQP is published with every text printed as a Python bytes value."""
    if all(re.fullmatch(r"""b(['"]).*\1""", text) for text in texts):
        return [ast.literal_eval(text).decode() for text in texts]
    return texts


def _own_files(name: str, settings: DataSettings) -> dict[str, Path]:
    files = _data_files(Path(settings.dir, name)) if settings.dir else {}
    if "train" not in files:
        raise HuaslimError(
            f"the task {name!r} is not built in ({', '.join(TASKS)}). For your own, set data.dir "
            f"to a folder that has {name}/train.csv, or the same in another format."
        )
    return files


def _own(name: str, settings: DataSettings) -> dict[str, Examples]:
    files, layout = _own_files(name, settings), settings
    splits: dict[str, Examples] = {}
    for split in sorted(files, key=lambda split: (split != "train", split != "dev")):
        splits[split] = _numbered(read(files[split], layout).aloud().examples, split)
        layout = layout.changed({"keep_labels": splits["train"].classes, "group": None})
    return splits


def _numbered(examples: Examples, split: str) -> Examples:
    return replace(examples, ids=[f"{split}-{row}" for row in range(len(examples))])
