"""One spelling for each label, which rows have none, and which classes are in doubt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from huaslim.core.messages import HuaslimError
from huaslim.data.readers.table import LABELS, MAX_LABELS, PastLimit, plain_name

# What a database writes for NULL, and a spreadsheet for a formula that failed.
FAILED_CELL = re.compile(r"\\N|#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)", re.I)
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0{1,2})?")
_DECIMAL = re.compile(r"-?\d+,5")  # half a star, where the decimal mark is a comma
_TRUTHS = {"true": "1", "false": "0"}
_MISSING = re.compile(r"null|nan|<na>|n/a")  # as databases, pandas and people write it
# Each of these is a real class in some data, so the user is asked.
_LIKE_MISSING = re.compile(
    r"n[/.]?a|nat|nil|none|blank|empty|missing|undefined|unknown|unlabell?ed|tbd|todo|"
    r"skip(ped)?|no(label|data|value)|not(available|applicable|labell?ed|set)|err\d+|"
    r"(grand|sub)?totals?|sum"
)
_CODED_MISSING = re.compile(r"#[A-Z/]+[!?]?|-(9+|100+)")  # in other languages, and in statistics
_BETWEEN_LABELS, _WRAPPING = "[#|;,]", " []{}()'\""


def _tidy(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFC", label).replace("\u200b", "").split())
    number = _WHOLE_NUMBER.fullmatch(label.replace("\u2212", "-"))
    return number[1] if number else label


def label_key(label: str) -> str:
    """Labels with one key differ only by case, spaces, a full stop, or `1` against `1.0`."""
    key = _tidy(unicodedata.normalize("NFKC", label)).casefold()
    return re.sub(r"(?<=\w)\.$", "", key)


def column_order(classes: Sequence[str]) -> list[str]:
    """Sorted as scikit-learn and NumPy sort them: numbers by their value."""
    try:
        return sorted(classes, key=float)
    except ValueError:
        return sorted(classes)


def settle_labels(
    cells: Sequence[str], keep: Sequence[str], drop: Sequence[str], where: str
) -> tuple[list[str], list[str]]:
    """Each row's label ("" for none), and notes on the spellings that were merged.

    Labels in `keep` are always classes and keep that spelling. Others take their commonest.
    """
    counts, keys, distinct = Counter(cells), dict[str, str](), set[str]()
    for cell in counts:
        keys[cell] = label_key(cell)
        if not _is_blank(keys[cell]):
            distinct.add(keys[cell])
        if len(distinct) > MAX_LABELS:
            raise PastLimit(where, MAX_LABELS, "labels", "Check --label, or merge rare classes")
    distinct.discard("-1")
    if distinct - _TRUTHS.keys() and distinct <= {*_TRUTHS, *_TRUTHS.values()}:
        keys = {cell: _TRUTHS.get(key, key) for cell, key in keys.items()}
    spellings: dict[str, Counter[str]] = {}
    for cell, count in counts.items():
        spellings.setdefault(keys[cell], Counter())[_tidy(cell)] += count
    names = {
        key: min(found, key=lambda name: (label_key(name) != key, -found[name], name.swapcase()))
        for key, found in spellings.items()
    }
    dropped = set(map(label_key, drop))
    kept = {label_key(name): name for name in keep}
    rows = {key: found.total() for key, found in spellings.items() if not _is_blank(key)}
    if "-1" in rows.keys() - dropped - kept.keys() and not _minus_one_is_a_class(rows, kept, where):
        dropped.add("-1")
    # A minus is a class beside its plus.
    names |= {key: "" for key in names if _is_blank(key) and not (key == "-" and "+" in distinct)}
    names |= kept | dict.fromkeys(dropped, "")
    notes = [
        f"read the labels {', '.join(map(repr, sorted(found)))} as {names[key]!r}"
        for key, found in spellings.items()
        if len(found) > 1
    ]
    return [names[keys[cell]] for cell in cells], notes


def _is_blank(key: str) -> bool:
    return key in ("", "-") or bool(FAILED_CELL.fullmatch(key) or _MISSING.fullmatch(key))


def _minus_one_is_a_class(rows: dict[str, int], known: Collection[str], where: str) -> bool:
    """It is the usual code both for "negative" and for "unlabelled"."""
    others = rows.keys() - {"-1"}
    if others <= set(known) or not all(re.fullmatch(r"-?\d+", key) for key in others):
        return False
    # A scale around zero, on which -1 is no rarity.
    is_scale = all(str(-int(key)) in rows for key in rows)
    if is_scale and (others != {"0", "1"} or 1 / 2 <= rows["-1"] / rows["1"] <= 2):
        return True
    raise HuaslimError(
        f"{where}: {rows['-1']:,} rows are labelled -1, which may be a class or may mean "
        "unlabelled. Pass --keep-label=-1 or --drop-label=-1."
    )


def _parts(label: str, separators: str) -> frozenset[str]:
    parts = (label_key(part.strip(_WRAPPING)) for part in re.split(separators, label))
    return frozenset(filter(None, parts))


def joins_several(classes: Sequence[str]) -> Iterator[str]:
    """The classes made of others, as `neg#late` is beside `neg` or `late#neg`."""
    keys = {label_key(name.strip(_WRAPPING)) for name in classes}
    # A comma and a space may be part of one name, and so may a slash.
    tight = {name: _parts(name, rf"{_BETWEEN_LABELS}(?=\S)") for name in classes}
    orders = Counter(tight.values())
    for name, parts in tight.items():
        loose = (_parts(name, f"{_BETWEEN_LABELS}|{more}") for more in ("[/+&]", r"\s"))
        if _DECIMAL.fullmatch(name):
            continue
        if (len(parts) > 1 and (parts & keys or orders[parts] > 1)) or any(
            len(each) > 1 and each <= keys for each in loose
        ):
            yield name


def doubts(labels: Sequence[str], keep: Sequence[str], column: str) -> Iterator[str]:
    """A few words on each class that may be something else."""
    counts = Counter(labels)
    keys = set(map(label_key, counts))
    worded = any(map(plain_name, counts))
    rest_recur = sum(count == 1 for count in counts.values()) == 1 and len(counts) > 2
    for label, count in counts.items():
        name, others = plain_name(label), keys - {label_key(label)}
        looks = {
            "a missing value or a total": _LIKE_MISSING.fullmatch(name)
            or _CODED_MISSING.fullmatch(label)
            or (worded and re.fullmatch(r"[-_.?*/\u2010-\u2015]+", label)),
            "a header": len(name) > 1 and name in (plain_name(column), *LABELS[:4]),
            "several labels": not _DECIMAL.fullmatch(label)
            and (
                len(_parts(label, _BETWEEN_LABELS)) > 1
                or _parts(label, r"(?<=\w)[/+](?=\w)") & others
            ),
            "a total, or another stray row": count == 1 and rest_recur,
        }
        if label not in keep and (like := next((key for key in looks if looks[key]), None)):
            rows = "1 row" if count == 1 else f"{count:,} rows"
            yield f"{label!r} ({rows}) looks like {like}"
