"""An audit's folder. `train`, `clean`, `check` and `estimate` read its findings only from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from huaslim.audits.seen_rows import SEEN_FILE
from huaslim.core.files import file_checksum, read_json
from huaslim.core.messages import HuaslimError, say
from huaslim.data.task import Task
from huaslim.findings.groups import Group
from huaslim.findings.marks import MARKS_FILE, Marks
from huaslim.findings.settings import FinderOptions, FinderSettings
from huaslim.findings.table import load_findings, save_findings
from huaslim.output.folders import MANIFEST, read_manifest
from huaslim.report.html import REPORT_FILES
from huaslim.stress.suite import Suite

FINDINGS_FILE, SUITE_FILE = "findings.parquet", "stress.parquet"
VECTORS_FILE, CHALLENGE_FILE, MODEL_FOLDER = "vectors.safetensors", "challenge.csv", "model"
AUDIT_FILES = (
    *REPORT_FILES,
    FINDINGS_FILE,
    SUITE_FILE,
    VECTORS_FILE,
    CHALLENGE_FILE,
    MODEL_FOLDER,
    SEEN_FILE,
)
_WORD_LISTS = ("genuine", "spurious", "identity")


@dataclass(frozen=True)
class Audit:
    """What the audit of one task leaves for later commands."""

    folder: Path
    rows: str  # the checksum of the training rows
    label: str | None  # that the task sets against the rest
    all_labels: list[str]
    options: dict[str, Any]  # that later commands take over
    found: list[Group] | None  # before the marks; none are kept under --no-examples
    marks: Marks  # that it was made with
    has_dev: bool
    has_unseen_dev: bool
    training: dict[str, Any] | None = None  # the settings of its baseline, if that was fine-tuned
    lists_by_degree: bool = False

    def save(self, suite: Suite) -> dict[str, Any]:
        """Gives what belongs in the folder's manifest."""
        if self.found is not None:
            save_findings(self.folder / FINDINGS_FILE, self.found, rows=self.rows)
            suite.save(self.folder / SUITE_FILE)
        return {
            "kind": "audit",
            "rows": self.rows,
            "options": self.options,
            "one_label": self.label and [self.label, self.all_labels],
            "has_dev": self.has_dev,
            "has_new_dev": self.has_unseen_dev,
            "training": self.training,
            "marks": self.marks.model_dump(),
            "by_degree": self.lists_by_degree,
        }

    @classmethod
    def load(cls, folder: Path) -> "Audit":
        manifest = _manifest(folder)
        options, config = manifest["options"], folder / MODEL_FOLDER / "config.json"
        if "text" not in options and config.exists():  # as the first release kept them
            options |= read_json(config)["huaslim"]["columns"]
        label, all_labels = manifest.get("one_label") or (None, [])
        marks, has_dev = manifest.get("marks", {}), manifest.get("has_dev", False)
        is_kept = (folder / FINDINGS_FILE).exists()
        return cls(
            folder=folder,
            rows=manifest.get("rows", ""),
            label=label,
            all_labels=all_labels,
            options={"seed": manifest.get("seed", 0)} | options,
            found=load_findings(folder / FINDINGS_FILE) if is_kept else None,
            marks=Marks.among(marks),
            has_dev=has_dev,
            has_unseen_dev=manifest.get("has_new_dev", has_dev),
            training=manifest.get("training"),
            lists_by_degree=manifest.get("by_degree", False),
        )

    @property
    def finder(self) -> FinderSettings:
        """Its word lists were read when it was made, and are not read again."""
        lists = {key: self.options.get(key, ()) for key in _WORD_LISTS}
        return FinderOptions.among(self.options | dict.fromkeys(lists)).settings().changed(lists)

    @property
    def vectors_file(self) -> Path:
        """The labels of a file share one. It only saves time, so it may be missing."""
        is_shared = self.label and not (self.folder / VECTORS_FILE).exists()
        return (self.folder.parent if is_shared else self.folder) / VECTORS_FILE

    def suite(self) -> Suite:
        """Under the marks that it was made with."""
        if not (self.folder / SUITE_FILE).exists():
            raise HuaslimError(
                f"the audit in {self.folder} saved no stress tests, since they hold your texts. "
                "Audit without --no-examples, or give it this model with --classifier."
            )
        groups = self.marks.applied(self.found or [])
        return Suite.load(self.folder / SUITE_FILE, groups, self.options.get("language", "en"))


def _manifest(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder)
    if manifest.get("kind") != "audit":
        raise HuaslimError(
            f"{folder} is not the folder of an audit. Give --audit the --out of `huaslim audit`."
        )
    if not isinstance(manifest.get("options"), dict):
        raise HuaslimError(f"{folder / MANIFEST} has lost its options. Run `huaslim audit` again.")
    for name in manifest.get("checksums", {}).keys() & {FINDINGS_FILE, SUITE_FILE}:
        if (folder / name).exists() and manifest["checksums"][name] != file_checksum(folder / name):
            raise HuaslimError(
                f"{folder / name} is not the file that this audit wrote: its checksum differs. "
                "Put the audit's own back, or run `huaslim audit` again."
            )
    return manifest


def _label_folders(folder: Path) -> list[Path]:
    manifest = read_manifest(folder)
    names = manifest["labels"].values() if manifest.get("kind") == "audits" else ()
    return [folder / name for name in names]


def load_audits(folder: str | Path | None) -> list[Audit]:
    """One for each task."""
    if folder is None:
        return []
    return list(map(Audit.load, _label_folders(Path(folder)) or [Path(folder)]))


def marked_findings(audits: Sequence[Audit], marks: Marks) -> list[list[Group]]:
    """For a command that has no training rows. The held-out ones give a marked word its counts."""
    found = [audit.found or [] for audit in audits]
    if all((audit.folder / SUITE_FILE).exists() for audit in audits):
        held_out = cache(lambda place: audits[place].suite().held_out)
        found = [
            marks.with_what_they_name(groups, held_out(place)) if marks.unknown(groups) else groups
            for place, groups in enumerate(marks.shared(found, held_out))
        ]
    marks.check_names(found, audits[0].all_labels)
    return list(map(marks.applied, found))


def audits_of(tasks: Sequence[Task], audits: Sequence[Audit]) -> list[Audit]:
    """Each task's own, if there are any."""
    by_rows = {audit.rows: audit for audit in audits}
    if audits and any(task.train.checksum not in by_rows for task in tasks):
        raise HuaslimError(
            f"the audit in {audits[0].folder} was made on other rows. Pass the same file, columns, "
            "--dev, --seed and --max-rows, or leave out --audit."
        )
    return [by_rows[task.train.checksum] for task in tasks if audits]


def carried_options(audits: Sequence[Audit]) -> dict[str, Any]:
    """As keywords. The word lists are in `Audit.finder`."""
    if not audits:
        return {}
    options = {key: value for key, value in audits[0].options.items() if key not in _WORD_LISTS}
    return options | ({"one_label": None, "multi_label": True} if audits[1:] else {})


def marks_for(audits: Sequence[Audit], path: str | Path | None) -> Marks:
    """The file that is named, or else those in the audit's folder and in its labels' folders, or
    else the marks that it was made with. A report saves all the marks, so a file replaces those."""
    if path or not audits:
        return Marks.load(path)
    return marks_in(audits[0].folder, audits[0].marks)


def marks_in(folder: Path, otherwise: Marks) -> Marks:
    """Of all the labels, where `folder` is one label's or holds theirs."""
    parent = folder.resolve().parent
    folder = parent if folder.resolve() in map(Path.resolve, _label_folders(parent)) else folder
    files = [place / MARKS_FILE for place in (folder, *_label_folders(folder))]
    for file in (files := list(filter(Path.is_file, files))):
        say(f"Using the marks in {file}")
    return Marks.load(*files) if files else otherwise
