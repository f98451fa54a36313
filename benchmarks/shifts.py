"""`train` beside its control, after a shift: python -m benchmarks.shifts DATA OUT [SET ...]

DATA is as for benchmarks.natural. Each set gives a sample of 2,000 rows, and each seed holds out
another fifth of it. For each seed, the hundred new rows are drawn three times, as `audit` draws
them, and the other shifted rows are scored. Vectors are kept under OUT/vectors, so `seconds` has
no encoding of texts. It writes OUT/SET.csv, and prints the table of all that are there.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.natural import language_of
from huaslim.core.process import claim_process
from huaslim.core.settings import ComputeSettings, GazeSettings, MethodSettings, TrainSettings
from huaslim.data.examples import Examples
from huaslim.data.intervals import accuracy_of
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import read
from huaslim.data.scores import balanced_accuracy
from huaslim.data.splits import hold_out
from huaslim.debiasing.auto import AUTO, heads_of
from huaslim.debiasing.baselines import frozen_control, training_inputs
from huaslim.debiasing.encoders import encoder_to_freeze
from huaslim.debiasing.frozen_head import scores_of
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.debiasing.new_rows import choose, gain_from_more
from huaslim.debiasing.options import EncoderOptions
from huaslim.debiasing.refitting import frozen_starts, refitted
from huaslim.findings.holding import with_holding
from huaslim.findings.search import find_shortcuts
from huaslim.findings.settings import FinderOptions
from huaslim.labelling.sampling import TO_LABEL, rows_to_label
from huaslim.models.compute import choose_compute
from huaslim.models.trainer import Trainer
from huaslim.models.vectors import Embedder, VectorStore

SEEDS, DRAWS = (0, 1, 2), 3
SETS = (
    *("maze_category", "maze_tone", "youtube_spam", "github_issues", "wc_kindle", "agnews"),
    *("chnsenti_zh", "news20_religion", "isot", "pheme", "hc3_zh", "finance", "clickbait"),
    "hatexplain",
)
TEMPLATES = ["hatexplain"]  # a hundred of its shifted rows give the rest away
_SPLITS = {"isot": "shifted_horne", "wc_kindle": "shifted_counterfactual"}
_SOURCES = {"youtube_spam": "source", "github_issues": "source", "pheme": "event"}
_TRAINED_ON, _MOST_SHIFTED, _LEAST_SHIFTED, _CHARACTERS = 2_000, 800, 300, 300_000
_FROZEN = MethodSettings().changed({"auto.fine_tune": False})


def shifted_rows(data: Path) -> Examples:
    rows = read(data / f"{_SPLITS.get(data.name, 'shifted')}.jsonl.gz", Layout()).examples
    fitting = int(_CHARACTERS / np.mean(list(map(len, rows.texts[0]))))
    return rows.sample(min(_MOST_SHIFTED, max(fitting, _LEAST_SHIFTED)), 0)


def training_rows(data: Path, seed: int, source: str | None = None) -> tuple[Examples, Examples]:
    rows = read(data / "train.jsonl.gz", Layout(source=source)).examples
    rows = rows if source else replace(rows, extras={})  # then no column says where a row is from
    return hold_out(rows.sample(_TRAINED_ON, 0), 0.2, seed)


def _inputs(train: Examples, options: EncoderOptions, vectors: VectorStore) -> AuditedInputs:
    compute = choose_compute(ComputeSettings())
    encoder = encoder_to_freeze(options, compute)
    findings = find_shortcuts(
        train,
        FinderOptions(language=options.language).settings(),
        Embedder(encoder, compute, vectors),
    )
    trainer = Trainer(TrainSettings(model=encoder), compute, options.seed)
    inputs = training_inputs(train, with_holding(findings, train, None), trainer, GazeSettings())
    return replace(inputs, vectors=vectors)


def drawn_rows(out: Path, data: Path) -> Path:
    return out / "vectors" / f"{data.name}-drawn.txt"


def scores(data: Path, out: Path, seed: int, vectors: VectorStore) -> Iterator[dict[str, Any]]:
    options, shifted = EncoderOptions(language=language_of(data), seed=seed), shifted_rows(data)
    train, held_out = training_rows(data, seed)
    inputs = _inputs(train, options, vectors)
    heads, control = heads_of(inputs, _FROZEN), frozen_control(inputs, _FROZEN)
    readouts: dict[str, Any] = {
        "control": heads.readout(heads.control),
        "neither": AUTO.recipe(inputs, _FROZEN).readout,
    }
    if source := _SOURCES.get(data.name):
        sourced = _inputs(training_rows(data, seed, source)[0], options, vectors)
        readouts["source"] = AUTO.recipe(sourced, _FROZEN).readout
    asked, gold = inputs.frozen(shifted), shifted.label_ids(train.classes)

    def accuracy(readout: Any, states: Any, labels: Any) -> float:
        return 100 * balanced_accuracy(scores_of(readout, states).argmax(1) == labels, labels)

    usual = heads.encode(held_out), held_out.label_ids(train.classes)
    answers = softmax(scores_of(readouts["control"], asked), 1)
    for draw in range(DRAWS):
        chosen = rows_to_label(answers, shifted.rows, DRAWS * seed + draw)["place"].to_numpy()
        if seed == draw == 0:
            np.savetxt(drawn_rows(out, data), chosen, "%d")
        new, rest = shifted.take(chosen), np.setdiff1d(np.arange(len(gold)), chosen)
        own = replace(inputs, groups=with_holding(inputs.groups, train, new))
        own.frozen = inputs.frozen
        own.known = inputs.known if not any(g.holds_elsewhere for g in own.groups) else {}
        start = time.process_time()
        learned = refitted(own, _FROZEN, {(): control}, new)[1]
        seconds = time.process_time() - start
        more = (
            np.concatenate([heads.plain, asked[chosen]]),
            np.concatenate([heads.labels, gold[chosen]]),
        )
        added = replace(heads.control, vectors=more[0], labels=more[1])
        added = added.tuned(np.concatenate([heads.folds, np.arange(len(chosen)) % 4]))
        every = readouts | {"added": added.readout(), "new": learned.readout}
        said = accuracy_of(learned.probabilities.argmax(1) == gold[chosen], gold[chosen])
        extra, left = np.split(np.random.default_rng(draw).permutation(rest), [TO_LABEL])
        second = {}
        if len(left) >= TO_LABEL:
            starts = frozen_starts(
                own, _FROZEN, shifted.take(both := np.concatenate([chosen, extra]))
            )
            later = choose(starts, gold[both], np.arange(len(both)), len(train.classes))[1]
            old, now = (
                accuracy(each, asked[left], gold[left]) for each in (learned.readout, later)
            )
            second = {"second hundred": now - old}
        yield (
            {"seed": seed, "draw": draw, "rows": len(rest)}
            | {
                f"{name}, held out": accuracy(every[name], *usual)
                for name in ("control", "neither", "new")
            }
            | {name: accuracy(each, asked[rest], gold[rest]) for name, each in every.items()}
            | {name: 100 * value for name, value in zip(("said", "low", "high"), said, strict=True)}
            | {
                "seconds": seconds,
                "removed": len(learned.candidate.removed),
                "weight": learned.candidate.weight,
            }
            | {"foretold": 100 * gain_from_more(said.value, len(chosen), TO_LABEL)}
            | second
        )


def measure(data: Path, out: Path) -> None:
    kept, found = out / "vectors" / f"{data.name}.safetensors", list[dict[str, Any]]()
    kept.parent.mkdir(parents=True, exist_ok=True)
    vectors = VectorStore.load(kept)
    for seed in SEEDS:
        found += scores(data, out, seed, vectors)
        vectors.save(kept)
    pd.DataFrame(found).round(2).to_csv(out / f"{data.name}.csv", index=False)


def results(out: Path) -> pd.DataFrame:
    paths = {name: path for name in SETS if (path := out / f"{name}.csv").exists()}
    runs = pd.concat({name: pd.read_csv(path) for name, path in paths.items()}, names=["set"])
    return runs.assign(covered=100 * runs["new"].between(runs["low"], runs["high"]))


if __name__ == "__main__":
    claim_process()
    folder, written = map(Path, sys.argv[1:3])
    for name in sys.argv[3:] or SETS:
        measure(folder / name, written)
    means = results(written).drop(columns=["seed", "draw"]).groupby("set", sort=False).mean()
    means.loc["mean, without templates"] = means.drop(TEMPLATES, errors="ignore").mean()
    print(means.round(1).to_string())
