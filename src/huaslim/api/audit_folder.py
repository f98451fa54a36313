"""What later commands read from an audit's folder."""

from pathlib import Path
from typing import Any

from huaslim.core.files import file_checksum, read_json
from huaslim.core.messages import HuaslimError, say
from huaslim.output.folders import MANIFEST, read_manifest
from huaslim.shortcuts.finder.marks import MARKS_FILE, Marks

FINDINGS_FILE, SUITE_FILE, VECTORS_FILE = (
    "findings.parquet",
    "stress.parquet",
    "vectors.safetensors",
)
TO_LABEL_FILE, ANSWERS_FILE = "to_label.csv", "to_label.parquet"
NEW_TEXTS_FILE = "new_texts.parquet"  # those that later sheets are drawn from


def audit_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder)
    if manifest.get("kind") != "audit":
        raise HuaslimError(
            f"{folder} is not the folder of an audit. Give --audit the --out of `huaslim audit`."
        )
    if not isinstance(manifest.get("options"), dict):
        raise HuaslimError(f"{folder / MANIFEST} has lost its options. Run `huaslim audit` again.")
    for name in (FINDINGS_FILE, SUITE_FILE):
        checksum = manifest.get("checksums", {}).get(name)
        if checksum and (folder / name).exists() and checksum != file_checksum(folder / name):
            raise HuaslimError(
                f"{folder / name} is not the file that this audit wrote: its checksum differs. "
                "Put the audit's own back, or run `huaslim audit` again."
            )
    config = folder / "model" / "config.json"
    if "text" not in manifest["options"] and config.exists():  # as the first release kept them
        manifest["options"] |= read_json(config)["huaslim"]["columns"]
    return manifest


def label_folders(folder: str | Path | None) -> dict[str, Path]:
    """Each label's own audit, if the rows had several labels."""
    manifest = read_manifest(Path(folder)) if folder else {}
    own = manifest["labels"] if manifest.get("kind") == "audits" else {}
    return {label: Path(folder or "", name) for label, name in own.items()}


def audit_folders(folder: str | Path) -> list[Path]:
    """Each label's own audit, or else the folder itself."""
    return [*label_folders(folder).values()] or [Path(folder)]


def marks_for(folder: Path | None, path: str | Path | None) -> Marks:
    """The file that is named, or one in the audit's folder, or the marks that the audit was made
    with. A report saves all the marks, so the first of these replaces the others."""
    if folder is None:
        return Marks.load(path)
    manifest = audit_manifest(folder)
    is_part = folder.resolve() in map(Path.resolve, label_folders(folder.resolve().parent).values())
    places = [folder / MARKS_FILE, *[folder.resolve().parent / MARKS_FILE] * is_part]
    if not path and (path := next(filter(Path.is_file, places), None)):
        say(f"Using the marks in {path}")
    marks = Marks.load(path) if path else Marks.parse(manifest.get("marks", {}))
    return marks.changed({"of_all_labels": is_part})


def model_folder(name: str) -> str:
    """An audit's folder stands for the model in it."""
    path = Path(name)
    if read_manifest(path).get("kind") != "audit":
        return name
    if not (path / "model" / "config.json").exists():
        raise HuaslimError(f"the audit in {path} trained no model. Name the classifier itself.")
    return str(path / "model")
