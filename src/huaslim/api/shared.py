"""The options of the commands that find shortcuts, and their checks before torch is imported."""

from collections.abc import Mapping
from typing import Any

from huaslim.attention.frequencies import check_language, looks_english
from huaslim.attention.human import check_source
from huaslim.attention.options import AttentionOptions
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import ComputeSettings
from huaslim.data.layout import Layout, Sampling
from huaslim.data.task import Task
from huaslim.debiasing.options import EncoderOptions
from huaslim.findings.marks import check_word_lists
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderOptions, FinderSettings
from huaslim.stress.options import StressOptions

SETTINGS = (
    Layout,
    Sampling,
    ComputeSettings,
    EncoderOptions,
    FinderOptions,
    AttentionOptions,
    StressOptions,
    Privacy,
)


def finder_settings(
    options: FinderOptions, earlier: FinderSettings | None = None
) -> FinderSettings:
    finder = options.settings(earlier)
    check_word_lists(finder.genuine, finder.spurious)
    check_language(finder.language)
    return finder


def check_readable(task: Task, attention: AttentionOptions, given: Mapping[str, Any]) -> None:
    """Whether the default models, and the human attention, suit these texts."""
    check_source(attention.attention, task.train)
    is_chosen = "language" in given or (given.get("model") and given.get("finder_model"))
    if not is_chosen and not looks_english(task.train.texts[0]):
        raise HuaslimError(
            f"{task.name} does not look English, and the default models read nothing else. Name "
            "its language, as in --language zh, to get multilingual ones. If it is English, pass "
            "--language en."
        )
