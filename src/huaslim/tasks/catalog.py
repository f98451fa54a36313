"""The public benchmarks: their splits, and where their publishers keep them."""

from dataclasses import dataclass, field

_GLUE = "nyu-mll/glue", "bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c"
_PAWS = "google-research-datasets/paws", "161ece9501cf0a11f3e48bd356eaa82de46d6a09"
_GITHUB = "https://raw.githubusercontent.com"
_SYMMETRIC = f"{_GITHUB}/TalSchuster/FeverSymmetric/fa25d17e73ea0694edc78133ec654b9f32f6db73"
_ESNLI = f"{_GITHUB}/OanaMariaCamburu/e-SNLI/master/dataset"
_INFERENCE = ("entailment", "neutral", "contradiction")
_DUPLICATES = ("not_duplicate", "duplicate")


@dataclass(frozen=True)
class OnHub:
    repository: str
    revision: str
    config: str
    split: str

    @property
    def name(self) -> str:
        return f"{self.repository}/{self.config}@{self.revision}:{self.split}"

    @property
    def url(self) -> str:
        """The split's one file, for a mirror."""
        folder = f"https://huggingface.co/datasets/{self.repository}/resolve/{self.revision}"
        return f"{folder}/{self.config}/{self.split}-00000-of-00001.parquet"


@dataclass(frozen=True)
class Split:
    local: tuple[str, ...]  # paths under data.dir, without a suffix
    published: tuple[str | OnHub, ...] = ()  # addresses, or data sets on the Hub
    numbered: tuple[str, ...] = ()  # the names of the publisher's labels 0, 1, ...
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
    return Split((local,), (OnHub(*_GLUE, *remote.split("/")),), numbered)


def _symmetric(local: str, remote: str) -> Split:
    # The rewritten pairs have their source claim's id, followed by 0000002 and so on.
    return Split((local,), (f"{_SYMMETRIC}/{remote}",), cluster="id", cluster_suffix=r"0{6}\d$")


_MATCHED = _glue("mnli/dev_matched", "mnli/validation_matched", _INFERENCE)
_MISMATCHED = _glue("mnli/dev_mismatched", "mnli/validation_mismatched", _INFERENCE)
_HANS = Split(
    ("hans/eval",),
    (f"{_GITHUB}/tommccoy1/hans/master/heuristics_evaluation_set.txt",),
    kept_columns=("heuristic",),
    cluster="template",
)
_PAWS_WIKI = Split(("qqp/paws_wiki",), (OnHub(*_PAWS, "labeled_final", "test"),), _DUPLICATES)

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
            "train": Split(
                ("fever/train",),
                ("https://www.dropbox.com/s/v1a0depfg7jp90f/fever.train.jsonl?dl=1",),
            ),
            "dev": Split(
                ("fever/dev",), ("https://www.dropbox.com/s/bdwf46sa2gcuf6j/fever.dev.jsonl?dl=1",)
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
            ),
            "mnli-m": _MATCHED,
            "mnli-mm": _MISMATCHED,
            "anli": Split(
                tuple(f"anli/test_r{n}" for n in "123"),
                tuple(OnHub("facebook/anli", "main", "plain_text", f"test_r{n}") for n in "123"),
                _INFERENCE,
            ),
            "hans": _HANS,
        },
        bias_model="second-text",
        selects_on_dev=True,
    ),
}
