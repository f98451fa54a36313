"""The entry point. It passes the arguments to the Python API and prints what comes back."""

import io
import json
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import huaslim
from huaslim.cli.arguments import build_parser
from huaslim.cli.output import deliver, destination
from huaslim.core.messages import exit_on_error, say, warn
from huaslim.core.process import claim_process

_TABLES = {
    "predict": "predictions",
    "gaze": "simulated gaze",
    "clean": "cleaned data",
    "example": "generated reviews",
}


def program() -> None:
    """`main` in a process of its own, as the `huaslim` command runs it."""
    claim_process()
    main()


def main(argv: Sequence[str] | None = None) -> None:
    arguments = vars(build_parser().parse_args(argv))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file or a pipe has no console to suit
            piped: dict[str, Any] = {} if stream.isatty() else {"encoding": "utf-8", "newline": ""}
            stream.reconfigure(errors="backslashreplace", **piped)
    for name in arguments.keys() & {"label_map", "min_recall"}:
        arguments[name] = dict(arguments[name])
    if "new" in arguments:  # a list of plain strings could be the texts themselves
        files = arguments["new"]
        arguments["new"] = files[0] if len(files) == 1 else list(map(Path, files))
    if "settings" in arguments:
        arguments["settings"] = {key: _value(text) for key, text in arguments["settings"]}
    with exit_on_error():
        _run(arguments.pop("command"), arguments)
        sys.stdout.flush()


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _run(command: str, arguments: dict[str, Any]) -> None:
    if command in _TABLES:
        inputs = [arguments.get(name) for name in ("data", "model", "audit", "marks", "fill")]
        out = destination(
            arguments.pop("out", None), force=arguments.pop("force", False), inputs=inputs
        )
        if command == "clean":
            _clean(out, **arguments)
            return
        with redirect_stdout(sys.stderr):  # the user's own function may print
            frame = getattr(huaslim, command)(**arguments)
        deliver(frame, _TABLES[command], out)
    elif command == "check":
        _check(**arguments)
    elif command == "evaluate":
        _evaluate(**arguments)
    elif arguments.pop("json", False):
        with redirect_stdout(sys.stderr):  # the user's own function may print
            result = getattr(huaslim, command)(**arguments)
        print(json.dumps(result.to_dict(), indent=2))
    elif arguments.pop("jsonl", False):
        inspection = huaslim.inspect(**arguments)
        say(f"{inspection.name}: {inspection._columns}")
        for note in inspection.notes + inspection.warnings:
            warn(note)
        sys.stdout.writelines(f"{line}\n" for line in inspection.json_lines())
    else:
        print(getattr(huaslim, command)(**arguments))


def _clean(out: Path | None, guard_formulas: bool = False, **arguments: Any) -> None:
    """Its rows are for training code, to which an added apostrophe would be part of the text."""
    from huaslim.api.clean import cleaning
    from huaslim.cli.rewriting import rewrite

    result = cleaning(**arguments)
    frame, copy = result.frame, partial(rewrite, arguments["data"], result)
    deliver(frame, _TABLES["clean"], out, guarded=guard_formulas, copy=copy)


def _check(**arguments: Any) -> None:
    """Exits 1 for a model that did not pass and for nothing else, not even a fault of ours."""
    as_json = arguments.pop("json", False)
    try:
        with exit_on_error(), redirect_stdout(sys.stderr):  # the user's own function may print
            result = huaslim.check(**arguments)
    except Exception:
        traceback.print_exc()
        sys.exit(2)
    print(json.dumps(result.to_dict(), indent=2) if as_json else result, flush=True)
    if not result:
        sys.exit(1)


def _evaluate(model: str, files: list[str], **options: Any) -> None:
    from huaslim.api.scoring import evaluate_each

    as_json = options.pop("json", False)
    with redirect_stdout(sys.stderr):
        results = dict(zip(files, evaluate_each(model, files, **options), strict=True))
    if as_json:
        print(json.dumps({path: result.scores for path, result in results.items()}, indent=2))
    else:
        print("\n\n".join(map(str, results.values())))
