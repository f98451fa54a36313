"""Whatever the user passes as `classifier`, as a subject to examine."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huaslim.commands.class_names import renamed, spelled_as
from huaslim.commands.scoring import Model, model_folder
from huaslim.commands.workbench import Workbench
from huaslim.core.functions import function_named, names_a_function
from huaslim.core.messages import say
from huaslim.data.checks import check_matches
from huaslim.evidence.functions import function_subject
from huaslim.evidence.networks import network_subject
from huaslim.evidence.subject import Subject
from huaslim.models.saving import Saved, copy_of_network, load_saved
from huaslim.tokens.tokenizer import truncation_warnings
from huaslim.training.timing import in_words, seconds_per_token
from huaslim.training.trainer import Trained
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.teacher import TEACHER
from huaslim.workflow.tokenize import TOKENIZER, TOKENS


def given_subject(
    bench: Workbench, model: Any, label_map: Mapping[str, str] | None, *, windows: bool
) -> tuple[Subject, str]:
    """The subject, and what to call it."""
    limit, inputs = bench.options.max_tokens, bench.inputs
    is_named = isinstance(model, str | Path)
    name = str(model) if is_named else getattr(model, "__name__", f"the {type(model).__name__}")
    if is_named:
        is_function = names_a_function(name)
        model = function_named(name) if is_function else load_saved(model_folder(name), limit)
    if isinstance(model, Model):
        subject = _of_network(bench, model._saved, renamed(model.labels, label_map), name, windows)
    elif saved := model if isinstance(model, Saved) else copy_of_network(model, limit):
        classes = renamed(saved.classifier.classes, label_map)
        subject = _of_network(bench, saved, classes, name, windows)
    else:
        subject = function_subject(model, name, inputs.train.classes, label_map)
        inputs.warn([f"{name} gets whole texts, so --windows does nothing"] * windows)
    unseen = (
        f"{name} may have been trained on the held-out rows, and would then look better than it "
        "is; pass --dev with rows that it has not seen"
    )
    inputs.warn([unseen] * inputs.was_split)
    return subject, name


def _of_network(
    bench: Workbench, saved: Saved, classes: list[str], name: str, windows: bool
) -> Subject:
    inputs, work, compute = bench.inputs, bench.work, bench.work[COMPUTE]
    classes = spelled_as(classes, inputs.train.classes, inputs.name)
    paired = saved.about.get("paired", inputs.train.paired)
    check_matches(inputs.train, inputs.name, classes, paired=paired)
    work[TEACHER], work[TOKENIZER] = Trained(saved.classifier, []), saved.tokenizer
    if not windows:
        inputs.warn(truncation_warnings(work[TOKENS], work[TOKENIZER].max_tokens))
    seconds = bench.examined_tokens * seconds_per_token(saved.classifier, work[TOKENS], compute)
    say(f"Examining {name}. Expected time: {in_words(seconds)} ({compute}).")
    return network_subject(saved.classifier, saved.tokenizer, classes, compute, windows=windows)
