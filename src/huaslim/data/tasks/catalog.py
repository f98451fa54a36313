"""The public benchmarks: their splits, and where their publishers keep them."""

from dataclasses import dataclass, field

from huaslim.data.tasks.download import HUB

_HUB, _GITHUB = f"{HUB}/datasets", "https://raw.githubusercontent.com"
_GLUE = f"{_HUB}/nyu-mll/glue/resolve/bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c"
_PAWS = f"{_HUB}/google-research-datasets/paws/resolve/161ece9501cf0a11f3e48bd356eaa82de46d6a09"
_ANLI = f"{_HUB}/facebook/anli/resolve/8e4813d81f46d313dac7892e1c28076917cfcdf9"
# A third party's copy of the files of Schuster et al. (2019), whose own links are dead.
_FEVER = f"{_GITHUB}/technion-cs-nlp/Generative-NLI/8ad699b32b68c4c435781c7871d5444eb85c38c8"
_SYMMETRIC = f"{_GITHUB}/TalSchuster/FeverSymmetric/fa25d17e73ea0694edc78133ec654b9f32f6db73"
_HANS_FILES = f"{_GITHUB}/tommccoy1/hans/7299f6f657089ce06a0f98e7e81f8d0f5b7741ce"
_ESNLI = f"{_GITHUB}/OanaMariaCamburu/e-SNLI/7b585a3f077fdea899780eb0473940522ae44a2e/dataset"
_ONE_SHARD = "00000-of-00001.parquet"
_INFERENCE = ("entailment", "neutral", "contradiction")
_DUPLICATES = ("not_duplicate", "duplicate")


@dataclass(frozen=True)
class Split:
    local: tuple[str, ...]  # paths under data.dir, without a suffix
    published: tuple[str, ...] = ()  # addresses, each with a commit in it or else with a checksum
    numbered: tuple[str, ...] = ()  # the names of the publisher's labels 0, 1, ...
    checksum: str | None = None
    # For a file of "evidence|||claim" lines and one of their labels: each one's git blob id.
    parallel_files: tuple[str, ...] = ()
    kept_columns: tuple[str, ...] = ()
    cluster: str | None = None  # a column whose rows are not independent of each other
    cluster_suffix: str = ""  # a pattern cut from the end of that column's values
    stand_in: "tuple[str, Split] | None" = None  # scored under its own name if this is absent


@dataclass(frozen=True)
class Task:
    splits: dict[str, Split] = field(default_factory=dict)
    bias_model: str = "shallow"
    balance_auto: bool = False
    headline: str = "accuracy"
    selects_on_dev: bool = False  # half of dev selects heads, and is not reported


def _glue(local: str, remote: str, numbered: tuple[str, ...]) -> Split:
    return Split((local,), (f"{_GLUE}/{remote}-{_ONE_SHARD}",), numbered)


def _fever(local: str, remote: str, *blobs: str) -> Split:
    urls = (f"{_FEVER}/data/fever/fever_{remote}_{part}_file" for part in ("source", "lbl"))
    return Split((local,), tuple(urls), parallel_files=blobs)


def _symmetric(local: str, remote: str) -> Split:
    # The rewritten pairs have their source claim's id, followed by 0000002 and so on.
    return Split((local,), (f"{_SYMMETRIC}/{remote}",), cluster="id", cluster_suffix=r"0{6}\d$")


_MATCHED = _glue("mnli/dev_matched", "mnli/validation_matched", _INFERENCE)
_MISMATCHED = _glue("mnli/dev_mismatched", "mnli/validation_mismatched", _INFERENCE)
_HANS = Split(
    ("hans/eval",),
    (f"{_HANS_FILES}/heuristics_evaluation_set.txt",),
    kept_columns=("heuristic",),
    cluster="template",
)
_PAWS_WIKI = Split(("qqp/paws_wiki",), (f"{_PAWS}/labeled_final/test-{_ONE_SHARD}",), _DUPLICATES)

TASKS = {
    "demo": Task(bias_model="second-text"),
    "tickets": Task(),
    "mnli": Task(
        {
            "train": _glue("mnli/train", "mnli/train", _INFERENCE),
            "dev": _MATCHED,
            "dev-mm": _MISMATCHED,
            "hans": _HANS,
        },
        bias_model="overlap",
    ),
    "fever": Task(
        {
            "train": _fever(
                "fever/train",
                "train",
                "688aac3f8d17740fb49094eb5adf934625ae5a41",
                "7cd20366ffc6c0159095a21f9ae789fd6e9779b5",
            ),
            "dev": _fever(
                "fever/dev",
                "val",
                "2a780a537b22b7a745ebd51d2460a959516589fe",
                "98d6aa7bee5a8bc9754b49b67320735fe85133d3",
            ),
            "sym1": _symmetric(
                "fever/symmetric_v1", "symmetric_v0.1/fever_symmetric_generated.jsonl"
            ),
            "sym2": _symmetric("fever/symmetric_v2", "symmetric_v0.2/fever_symmetric_test.jsonl"),
        },
        bias_model="second-text",
        balance_auto=True,
    ),
    "qqp": Task(
        {
            "train": _glue("qqp/train", "qqp/train", _DUPLICATES),
            "dev": _glue("qqp/dev", "qqp/validation", _DUPLICATES),
            "paws": Split(("qqp/paws",), numbered=_DUPLICATES, stand_in=("paws-wiki", _PAWS_WIKI)),
        },
        bias_model="overlap",
        headline="balanced accuracy",
    ),
    "esnli": Task(
        {
            "train": Split(("esnli/train",), tuple(f"{_ESNLI}/esnli_train_{n}.csv" for n in "12")),
            "dev": Split(("esnli/dev",), (f"{_ESNLI}/esnli_dev.csv",)),
            "test": Split(("esnli/test",), (f"{_ESNLI}/esnli_test.csv",)),
            "hard": Split(
                ("esnli/test_hard",),
                ("https://nlp.stanford.edu/projects/snli/snli_1.0_test_hard.jsonl",),
                checksum="md5:75430b13d2a95c752935cb993d00d7fb",
            ),
            "mnli-m": _MATCHED,
            "mnli-mm": _MISMATCHED,
            "anli": Split(
                tuple(f"anli/test_r{n}" for n in "123"),
                tuple(f"{_ANLI}/plain_text/test_r{n}-{_ONE_SHARD}" for n in "123"),
                _INFERENCE,
            ),
            "hans": _HANS,
        },
        bias_model="second-text",
        selects_on_dev=True,
    ),
}


def known_bias(task: str) -> str:
    return TASKS.get(task, Task()).bias_model
