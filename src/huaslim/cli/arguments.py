"""The commands and their flags. One that is not given is left out, so the API's default holds."""

import argparse
from typing import Any

from huaslim import __version__


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} should have the form NAME=VALUE")
    return key, value


# A flag's usage gives its type: N is a whole number, X any number, and ... a list. Its entry is
# its help, and perhaps what else argparse must know.
Flags = dict[str, str | tuple[str, dict[str, Any]]]
_TYPES: dict[str, Any] = {"N": int, "X": float}
_TYPES |= dict.fromkeys(("KEY=VALUE", "MODEL=FILE", "LABEL=X"), _pair)
_REQUIRED, _REPEATED = {"required": True}, {"action": "append"}
_DATA = "CSV, TSV, JSON, JSON Lines, Parquet, xlsx, a folder of classes, or OWNER/NAME on the Hub"
_DEVICE: Flags = {"--device NAME": "auto, cpu, cuda or mps"}
_SEED: Flags = {"--seed N": "default 0"}
_SAMPLE: Flags = {"--max-rows N": "use a seeded sample", **_SEED}
_FORCE: Flags = {"--force": "replace an earlier output"}
_JSON: Flags = {"--json": "print the result as JSON"}
_AUDIT: Flags = {"--audit DIR": ("the folder that `audit` wrote", _REQUIRED)}
_MARKS: Flags = {"--marks FILE": "the marks that you saved from a report"}
_GATE: Flags = {
    "--max-drop X": "the points of accuracy that a shortcut may cost (default 3)",
    **_MARKS,
}
_TABLE: Flags = {"--out FILE": ".csv, .tsv, .jsonl, .parquet or .xlsx (default: stdout)", **_FORCE}
_TEXTS: Flags = {
    "--text COL": ("the text, or a path such as data.text; twice for pairs", _REPEATED),
    "--join": "make one text of the --text columns",
    "--label COL": ("the label; several times for a 0 or 1 column for each", _REPEATED),
    "--encoding NAME": "such as cp1251",
    "--sheet NAME": "a workbook's sheet, by name or number",
    "--header": ("whether the first row is one", {"action": argparse.BooleanOptionalAction}),
    "--quotes KIND": ("csv if quotes wrap cells, or else text", {"choices": ("csv", "text")}),
}
_ONE: Flags = {
    "--multi-label": "rows may have several labels",
    "--one-label LABEL": "where they have, set this one against the rest",
}
_KEEP: Flags = {"--keep-label LABEL": ("read this as a class", _REPEATED | {"dest": "keep_labels"})}
_COLUMNS: Flags = {
    **_TEXTS,
    **_KEEP,
    "--drop-label LABEL": ("leave out its rows", _REPEATED | {"dest": "drop_labels"}),
    "--group COL": "rows of one group stay on one side of a split",
    **_ONE,
}
_TRAINING: Flags = _DEVICE | {
    "--model NAME": "an encoder to fine-tune, as a Hub name or a folder (default: a frozen one)",
    "--epochs X": "default 2, or more for few rows",
    "--learning-rate X": "default: suits the encoder",
    "--batch-size N": "default 32",
    "--max-tokens N": "tokens read at a time (default 128)",
    "--precision NAME": "auto, fp32, bf16 or fp16",
    "--accumulation N": "split each batch in N to save memory",
    "--compile": "use torch.compile",
    "--no-speedups": ("run plain Transformers code", {"dest": "speedups"}),
    "--no-length-groups": ("draw batches at random, not by length", {"dest": "length_groups"}),
    "--checkpoint-seconds X": "default 60",
}
_FINDER: Flags = {
    "--language CODE": "default en",
    "--attention SOURCE": "simulated gaze (default), reader, explanations, highlights, both or own",
    "--source COL": "each row's site, event, mailbox or month, to test on unseen sources",
    "--finder-model MODEL": "the encoder that says what a recurring phrase means",
    "--reader MODEL": "the language model, or MODULE:FUNCTION, for --attention reader",
    "--task SENTENCE": "what the labels mean; identity terms that it names are no shortcut",
    "--genuine WORD ...": "words, groups, re:PATTERN or files of them, to leave alone",
    "--spurious WORD ...": "words, groups, re:PATTERN or files of them, to treat as shortcuts",
    "--identity WORD ...": "more identity terms, or files of them",
}
_ROWS: Flags = {
    "data": _DATA,
    "--dev FILE": "held-out rows (default: a fifth of the data)",
    **_SAMPLE,
}
_REPORT: Flags = _FORCE | {
    "--top N": "how many words and names to list for review (default 10)",
    "--stress-rows N": "held-out rows to edit (default: up to 5,000)",
    "--no-examples": ("write no sentence, name or number of your data", {"dest": "examples"}),
    **_GATE,
}
_LABELS: Flags = {
    "--label-map MODEL=FILE ...": "the file's name for each of the model's labels",
    "--model-version NAME": "keep a function's answers, and reuse them while this stays the same",
}
_MODEL: Flags = {
    "model": "a model's or an audit's folder, a Hub name or MODULE:FUNCTION",
    "--max-tokens N": "default: as in training",
    **_DEVICE,
    **_LABELS,
}
_ASKING: Flags = _JSON | {
    "--budget N": "ask the model about at most N texts",
    "--windows": "read long texts piece by piece, to their ends",
    "--unseen": "the model was not trained on the held-out rows",
}
_OF_AUDIT: Flags = {
    "--out DIR": "where the report, the tables and the stress tests go",
    "--classifier MODEL": "examine this fine-tuned model or MODULE:FUNCTION, and train none",
    "--no-model": "audit the data alone",
    "--new FILE ...": "texts from where the model will run, labelled or not",
    "--ranking KIND": ("finder, or HuaSLIM's degree", {"choices": ("finder", "degree")}),
}
_OF_TRAIN: Flags = {
    "--out DIR": ("where the model goes", _REQUIRED),
    "--new FILE ...": "texts from where it will run; it learns from those that have a label",
    "--method NAME": "auto (the default), huaslim, finetune, poe, ...: docs/methods.md",
    "--report DIR": "where the report goes (default: OUT-report)",
    "--balance": "correct for the class prior",
    "--audit DIR": "reuse this audit's findings, marks and work",
    "--set KEY=VALUE ...": ("a method's setting, as in distill.lambda=0.5", {"dest": "settings"}),
    "--test FILE ...": "more rows to report on; they are not used for model selection",
}
_OF_CHECK: Flags = {
    "--junit FILE": "also write the result as JUnit XML",
    "--markdown FILE": "also write a summary for a pull request",
    "--audit DIR": "the folder with the stress tests",
    "--test FILE": "labelled rows that the model has not seen",
    "--min-accuracy X": "the accuracy that it must reach on them, in percent",
    "--min-macro-f1 X": "likewise, where the rare labels matter as much as the common ones",
    "--min-recall LABEL=X ...": "the share of a label's rows that it must find, in percent",
    "--baseline MODEL": "compare with this model; on --test, fail if significantly worse",
    "--max-regression X": "the points by which it may be worse; without --test, on held-out rows",
}
_OF_CLEAN: Flags = {
    "data": _DATA,
    "--how HOW": ("remove them (default), or spread them anew", {"choices": ("remove", "spread")}),
    "--guard-formulas": "for a spreadsheet: write =A1 in a CSV as '=A1",
}
_OF_GAZE: Flags = {
    "data": "a table, or plain text with a sentence on each line",
    "--readers N": "simulated readers (default 50)",
    "--language CODE": "default en",
}
_OF_BENCHMARK: Flags = {
    "--feature WORD ...": ("words or phrases to plant (default: drawn)", {"dest": "features"}),
    "--count N": "how many words to draw (default 12)",
    "--rate X": "the share of rows that get one (default 0.6)",
    "--strength X": "how often it agrees with the label (default 0.95)",
    "--runs N": "default 3",
    "--method NAME ...": ("methods to train and score", {"dest": "methods"}),
    "--family NAME ...": ("test the finder alone: form, names, ... or all", {"dest": "families"}),
    "--skew WORD ...": "the same, on rows resampled to skew a word",
}
_READ, _READ_TEXTS = {"reading the file": _COLUMNS}, {"reading the file": _TEXTS}
_FIT = _READ | {"training": _TRAINING, "finding shortcuts": _FINDER}
_INSPECT: Flags = {"data": _DATA, "--jsonl": "print the examples as read"}
_LATER: Flags = {
    "--later": "reviews from a year later, to use as new texts",
    "--fill FILE": "label a to_label.csv of those, in your place",
}
_SHEETS: Flags = {
    "labelled": ("the audit's to_label.csv, filled in, or each labeller's copy", {"nargs": "+"})
}
_FILES: Flags = {"files": ("labelled files", {"nargs": "+"})}
# Each command's purpose, its own flags, and its further groups of flags.
_COMMANDS: dict[str, tuple[str, Flags, dict[str, Flags]]] = {
    "example": ("write generated rows to try the other commands on", _LATER | _SEED | _TABLE, {}),
    "inspect": ("show what is read from a file", _INSPECT | _SAMPLE, _READ),
    "audit": (
        "find the shortcuts, and test a model on them",
        _OF_AUDIT | _ROWS | _REPORT | _ASKING | _LABELS,
        _FIT,
    ),
    "train": (
        "train the model that does best on your real rows",
        _OF_TRAIN | _ROWS | _REPORT,
        _FIT,
    ),
    "check": (
        "put any classifier to stress tests or real rows; exits 1 unless it passes",
        _OF_CHECK | _GATE | _ASKING | _MODEL,
        {"reading --test": _COLUMNS},
    ),
    "clean": (
        "write your rows without their shortcuts, and with a weight",
        _AUDIT | _OF_CLEAN | _SEED | _MARKS | _TABLE,
        _READ,
    ),
    "estimate": (
        "estimate a model's accuracy on new texts, from about 100 that you labelled",
        _SHEETS | _AUDIT | _JSON,
        {"reading the file": _TEXTS | _KEEP},
    ),
    "evaluate": ("score a model on labelled files", _MODEL | _FILES | _JSON | _SAMPLE, _READ),
    "predict": ("label every row", _MODEL | {"data": _DATA} | _ONE | _TABLE, _READ_TEXTS),
    "gaze": ("simulate reading times for every word", _OF_GAZE | _TABLE | _SAMPLE, _READ_TEXTS),
    "benchmark": ("score the finder and methods on planted shortcuts", _OF_BENCHMARK | _ROWS, _FIT),
}


# What --help shows of the commands that have many flags. --help-all shows the rest too.
_USUAL = {
    "audit": "--out --new --source --classifier --dev --unseen --text --label --language "
    "--marks --no-examples --json",
    "train": "--out --new --audit --source --test --dev --model --text --label --language "
    "--marks --method",
}


class _HelpAll(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        build_parser(in_full=True).parse_args([parser.prog.split()[-1], "--help"])


def _add(group: Any, flags: Flags, shown: list[str]) -> None:
    for usage, entry in flags.items():
        (name, *value) = usage.split()
        (text, more) = (entry, {}) if isinstance(entry, str) else entry
        options: dict[str, Any] = {}
        if value:
            options = {"metavar": value[0], "type": _TYPES.get(value[0], str)}
            options |= {"action": "extend", "nargs": "+"} if "..." in value else {}
        elif name.startswith("--"):  # one with a `dest` turns that option off
            options = {"action": "store_false" if "dest" in more else "store_true"}
        is_hidden = shown and name.startswith("--") and name not in shown
        group.add_argument(name, help=argparse.SUPPRESS if is_hidden else text, **options | more)


def build_parser(*, in_full: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="huaslim",
        description="Find the shortcuts a text classifier leans on, and train one that does not.",
        epilog="Start with: huaslim audit train.csv --out audit",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"huaslim {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    strict: dict[str, Any] = {"argument_default": argparse.SUPPRESS, "allow_abbrev": False}
    for name, (purpose, flags, groups) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, **strict)
        _add(command, flags, shown := [] if in_full else _USUAL.get(name, "").split())
        for title, more in groups.items():
            _add(command if shown else command.add_argument_group(title), more, shown)
        if name in _USUAL:
            command.add_argument("--help-all", action=_HelpAll, nargs=0, help="show every flag")
    return parser
