"""The commands and their flags. One that is not given is left out, so the API's default holds."""

import argparse
from typing import Any

from huaslim import __version__

_LIST: dict[str, Any] = {"action": "extend", "nargs": "+"}
_DATA = (
    "CSV, TSV, JSON, JSON Lines, Parquet or xlsx; a folder with a folder for each class; or a Hub "
    "data set, OWNER/NAME[/CONFIG][:SPLIT]"
)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} should have the form NAME=VALUE")
    return key, value


def _columns(parser: argparse.ArgumentParser, *, labelled: bool = True) -> None:
    add = parser.add_argument_group("columns (usual names are recognised)").add_argument
    add(
        "--text",
        action="append",
        metavar="COL",
        help="the text, or a path such as data.text; twice for pairs",
    )
    add("--join", action="store_true", help="make one text of the --text columns")
    add("--label", metavar="COL", help="the label" if labelled else "a column that is not the text")
    if labelled:
        add(
            "--keep-label",
            action="append",
            dest="keep_labels",
            metavar="LABEL",
            help="read this as a class, whatever it looks like",
        )
        add(
            "--drop-label",
            action="append",
            dest="drop_labels",
            metavar="LABEL",
            help="leave out the rows with this label",
        )
        add("--group", metavar="COL", help="rows of one group stay on one side of a split")
    add = parser.add_argument_group("the file (only where it cannot be told)").add_argument
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or number")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is one")
    add("--quotes", choices=("csv", "text"), help="whether quotes wrap cells, or are part of them")


def _sampling(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-rows", type=int, metavar="N", help="use a seeded sample")
    parser.add_argument("--seed", type=int, metavar="N", help="default 0")


def _fitting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="TRAIN", help=_DATA)
    parser.add_argument("--dev", metavar="FILE", help="held-out rows (default: a fifth of TRAIN)")
    _sampling(parser)
    _columns(parser)
    add = parser.add_argument_group("training").add_argument
    add("--model", help="the encoder, a Hub name or a folder (default: suits the hardware)")
    add("--epochs", type=float, metavar="N", help="default 2, or more for few rows")
    add("--learning-rate", type=float, metavar="RATE", help="default: suits the encoder")
    add("--batch-size", type=int, metavar="N", help="default 32")
    add("--max-tokens", type=int, metavar="N", help="tokens read at a time (default 128)")
    add("--device", help="auto, cpu, cuda or mps")
    add("--precision", help="auto, fp32, bf16 or fp16")
    add("--accumulation", type=int, metavar="N", help="split each batch in N to save memory")
    add("--compile", action="store_true", help="use torch.compile")
    add("--no-speedups", action="store_false", dest="speedups", help="run plain Transformers code")
    add(
        "--no-length-groups",
        action="store_false",
        dest="length_groups",
        help="draw batches at random, not by length",
    )
    add("--checkpoint-seconds", type=float, metavar="S", help="default 60")
    add = parser.add_argument_group("shortcuts").add_argument
    add("--language", metavar="CODE", help="default en")
    add(
        "--attention",
        metavar="SOURCE",
        help="gaze (simulated; default), reader, explanations, highlights, both or own",
    )
    add("--finder-model", metavar="MODEL", help="the encoder that judges meaning (default: MiniLM)")
    add(
        "--reader",
        help="the judge of words: a model (default flan-t5-base), MODULE:FUNCTION or none",
    )
    add("--task", metavar="SENTENCE", help="what the labels mean, for the reader")
    add("--genuine", **_LIST, metavar="WORD", help="words, groups or files of them, to leave alone")
    add("--spurious", **_LIST, metavar="WORD", help="the same, to test and to train against")
    add("--identity", **_LIST, metavar="WORD", help="more identity terms, or files of them")


def _reporting(parser: argparse.ArgumentParser, *, needs_out: bool = True) -> None:
    parser.add_argument("--out", required=needs_out, metavar="DIR")
    parser.add_argument("--force", action="store_true", help="replace an earlier output")
    parser.add_argument(
        "--top", type=int, metavar="N", help="test only N suspects (default: all), and N words (25)"
    )
    parser.add_argument(
        "--stress-rows", type=int, metavar="N", help="held-out rows to edit (default: up to 2,000)"
    )
    _max_drop(parser)
    parser.add_argument(
        "--no-examples",
        action="store_false",
        dest="examples",
        help="keep your texts out of the report",
    )


def _max_drop(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--max-drop", type=float, metavar="POINTS", help="what a suspect may cost (default 3)"
    )


def _marks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--marks", metavar="FILE", help="groups that you marked in the report")


def _asking(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--budget", type=int, metavar="N", help="ask the model about at most N texts")
    add("--windows", action="store_true", help="read long texts piece by piece, to their ends")
    add("--unseen", action="store_true", help="the model was not trained on the held-out rows")
    add("--json", action="store_true", help="print the result as JSON")


def _label_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--label-map",
        **_LIST,
        type=_pair,
        metavar="MODEL=FILE",
        help="the file's name for each of the model's labels",
    )
    parser.add_argument(
        "--model-version",
        metavar="NAME",
        help="reuse a function's answers while this stays the same",
    )


def _trained(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a model's folder, a Hub name or MODULE:FUNCTION"
    )
    parser.add_argument("--device", help="auto, cpu, cuda or mps")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="default: as in training")
    _label_map(parser)


def _table_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="FILE",
        help=".csv, .tsv, .jsonl, .parquet or .xlsx (default: CSV on stdout)",
    )
    parser.add_argument("--force", action="store_true", help="replace an earlier output")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="huaslim",
        description="Find the shortcuts a text classifier leans on, and train one that does not.",
        epilog="Start with: huaslim audit train.csv --out audit",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"huaslim {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=purpose,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )

    _table_out(command("example", "write generated rows to try the other commands on"))

    inspect = command("inspect", "show what is read from a file")
    inspect.add_argument("data", metavar="FILE", help=_DATA)
    inspect.add_argument("--jsonl", action="store_true", help="print the examples as read")
    _sampling(inspect)
    _columns(inspect)

    audit = command("audit", "find the shortcuts, and test a model on them")
    _reporting(audit, needs_out=False)
    add = audit.add_argument
    add("--classifier", help="examine this fine-tuned model or MODULE:FUNCTION, and train none")
    add("--no-model", action="store_true", help="audit the data alone")
    _asking(audit)
    _marks(audit)
    _label_map(audit)
    audit.add_argument("--ranking", choices=("finder", "degree"), help="degree is HuaSLIM's own")
    _fitting(audit)

    train = command("train", "train a model that avoids the shortcuts")
    _reporting(train)
    train.add_argument(
        "--method", help="auto (the default), huaslim, finetune, poe, ...: docs/methods.md"
    )
    train.add_argument(
        "--report", metavar="DIR", help="where the report goes (default: OUT-report)"
    )
    train.add_argument("--balance", action="store_true", help="correct for the class prior")
    train.add_argument("--audit", metavar="DIR", help="reuse this audit's model and findings")
    train.add_argument(
        "--set",
        **_LIST,
        type=_pair,
        dest="settings",
        metavar="KEY=VALUE",
        help="a method's setting, as in distill.lambda=0.5",
    )
    train.add_argument(
        "--test", **_LIST, metavar="FILE", help="more rows to report on; they choose nothing"
    )
    _marks(train)
    _fitting(train)

    check = command("check", "put any classifier to an audit's stress tests; exits 1 if it fails")
    _trained(check)
    add = check.add_argument
    add("--audit", required=True, metavar="DIR", help="the folder that `audit` wrote")
    _max_drop(check)
    _marks(check)
    add("--junit", metavar="FILE", help="also write the result as JUnit XML")
    add("--markdown", metavar="FILE", help="also write a summary for a pull request")
    add("--baseline", metavar="MODEL", help="compare with this model on the same rows")
    _asking(check)

    clean = command("clean", "write your rows with the suspects made useless, and a weight")
    clean.add_argument("data", metavar="FILE", help=_DATA)
    add = clean.add_argument
    add("--audit", required=True, metavar="DIR", help="the folder that `audit` wrote")
    add("--how", choices=("remove", "spread"), help="take them out (default), or deal them anew")
    add("--seed", type=int, metavar="N", help="default 0")
    add(
        "--guard-formulas",
        action="store_true",
        help="for a spreadsheet: write =A1 in a CSV as '=A1",
    )
    _marks(clean)
    _table_out(clean)
    _columns(clean)

    evaluate = command("evaluate", "score a model on labelled files")
    _trained(evaluate)
    evaluate.add_argument("files", nargs="+", metavar="FILE")
    evaluate.add_argument("--json", action="store_true")
    _sampling(evaluate)
    _columns(evaluate)

    predict = command("predict", "add a label and probabilities to every row")
    _trained(predict)
    predict.add_argument("data", metavar="FILE")
    _table_out(predict)
    _columns(predict, labelled=False)

    gaze = command("gaze", "simulate reading times for every word")
    gaze.add_argument(
        "data", metavar="FILE", help="a table, or plain text with a sentence on each line"
    )
    _table_out(gaze)
    gaze.add_argument("--readers", type=int, metavar="N", help="default 50")
    gaze.add_argument("--language", metavar="CODE", help="default en")
    _sampling(gaze)
    _columns(gaze, labelled=False)

    benchmark = command(
        "benchmark", "plant known shortcuts, and score rankings and methods on them"
    )
    add = benchmark.add_argument
    add(
        "--feature",
        **_LIST,
        dest="features",
        metavar="WORD",
        help="words or phrases to plant (default: drawn for each run)",
    )
    add("--count", type=int, metavar="N", help="how many words to draw (default 12)")
    add("--rate", type=float, help="the share of rows that get one (default 0.6)")
    add("--strength", type=float, help="how often it agrees with the label (default 0.95)")
    add("--runs", type=int, metavar="N", help="default 3")
    add("--method", **_LIST, dest="methods", metavar="NAME", help="methods to train and score")
    add(
        "--family",
        **_LIST,
        dest="families",
        metavar="NAME",
        help="test the finder alone, on boilerplate, form, names, ... or all",
    )
    add("--skew", **_LIST, metavar="WORD", help="the same, on rows resampled to skew a word")
    _fitting(benchmark)
    return parser
