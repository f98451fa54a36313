"""Findings as a table with a row for each feature, for export and for loading."""

from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.examples import FIELDS
from huaslim.findings.families.form import PATTERNS
from huaslim.findings.groups import SPURIOUS, UNCLEAR, Evidence, Feature, Group, Verdict

_KIND = "shortcuts"
_COLUMNS = {
    **dict.fromkeys(("feature", "label", "field", "kind", "family", "group"), str),
    **{"verdict": str, "reason": str, "by_user": bool, "minor": bool, "only_evidence": bool},
    **{"score": float, "worth": float, "rows": int, "share": float, "prior": float},
    **{"q_value": float, "source": str, "new_ratio": float, "new_rate": float, "holds_in": str},
    **{"threshold": float, "pattern": str, "suspicion": str},
}
_FIRST_FAMILIES = {"length": "length", "overlap": "overlap", "alone": "one text"}


def as_table(groups: Iterable[Group]) -> pd.DataFrame:
    rows = [
        vars(feature)
        | vars(group.evidence)
        | {"feature": feature.name, "group": group.name, "by_user": group.is_marked}
        | {"verdict": group.verdict.value, "reason": group.verdict.reason}
        | {"minor": group.evidence.is_weak, "worth": group.evidence.information}
        for group in groups
        for feature in group.features
    ]
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    table.insert(0, "rank", range(1, len(table) + 1))
    return table


def save_table(path: Path, table: pd.DataFrame, **about: Any) -> None:
    write_artifact(path, _KIND, dict(table.items()), **about)


def save_findings(path: Path, groups: Iterable[Group], **about: Any) -> None:
    save_table(path, as_table(groups), **about)


def load_findings(path: Path, **expected: Any) -> list[Group]:
    members: dict[str, list[dict[str, Any]]] = {}
    for row in read_artifact(path, _KIND, **expected).table.to_pylist():
        row = _with_every_column({name: cell for name, cell in row.items() if pd.notna(cell)})
        members.setdefault(row["group"], []).append(row)
    return [_group(name, rows) for name, rows in members.items()]


def _with_every_column(row: dict[str, Any]) -> dict[str, Any]:
    """Earlier releases stored fewer columns. The first knew no groups, and judged each word."""
    verdict, reason = row.get("verdict", UNCLEAR), row.get("reason", "")
    absent = {
        "group": row["feature"] + (" (text_b)" if row.get("field") == FIELDS[1] else ""),
        "kind": "word",
        "family": _FIRST_FAMILIES.get(row.get("kind", ""), "words"),
        "minor": reason == "it is worth little to a model",
        "only_evidence": True,
        "holds_in": "",
    }
    row = absent | row | {"verdict": verdict, "reason": reason}
    is_suspect = verdict == SPURIOUS or row["minor"] or row["holds_in"]
    row.setdefault("suspicion", reason.split(", but it is too weak")[0] if is_suspect else "")
    if row["kind"] == "form":  # some stored patterns took quadratic time
        row["pattern"] = PATTERNS.get(row["feature"], row.get("pattern", ""))
    return row


def _group(name: str, rows: list[dict[str, Any]]) -> Group:
    known = {field.name for field in fields(Feature)}
    first = rows[0]
    features = (
        Feature(row["feature"], **{key: row[key] for key in known & {*row}}) for row in rows
    )
    information = max(row.get("worth", 0.0) for row in rows)
    evidence = Evidence(first["suspicion"], information, first["minor"], first["holds_in"])
    group = Group(name, tuple(features), evidence)
    stored = Verdict(first["verdict"], first["reason"], first.get("by_user", False))
    # A verdict that today's rule would not give stands as it was stored.
    is_derived = not stored.by_user and stored.value == group.verdict.value
    return group if is_derived else replace(group, mark=stored)
