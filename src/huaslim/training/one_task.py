"""One task's model: chosen, set beside its control, and then trained on all the rows."""

from dataclasses import dataclass

from huaslim.attention.frequencies import language_warnings
from huaslim.attention.options import AttentionOptions
from huaslim.core.messages import say, warn
from huaslim.core.settings import MethodSettings
from huaslim.data.task import Task
from huaslim.debiasing.baselines import human_for, predictor_of, single_model, training_inputs
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderSettings
from huaslim.models.classifier import Classifier
from huaslim.predictors.predictor import Predictor
from huaslim.stress.options import StressOptions
from huaslim.training.choice import Choice, choose_model, on_more_rows
from huaslim.training.comparison import Compared, compare
from huaslim.training.several_labels import for_f1

_MOST_LOST = 0.05  # on rows that it now has learned, which only a failed run of fine-tuning loses
_TRAINED_AGAIN = (
    "After it was scored, the same model was trained on the held-out rows too, and saved."
)
_KEPT_AS_SCORED = (
    "Training it again with the held-out rows made it worse, so it is saved as scored."
)


@dataclass(frozen=True)
class Trained:
    model: Classifier
    predictor: Predictor
    inputs: AuditedInputs  # that it learned from in the end
    compared: Compared
    is_plain: bool  # it is the fine-tuned baseline, since the method changed nothing


def train_task(
    task: Task,
    inputs: AuditedInputs,
    method: str,
    settings: MethodSettings,
    finder: FinderSettings,
    stress: StressOptions,
    attention: AttentionOptions,
    privacy: Privacy,
    *,
    is_one_of_several: bool,
    keeps_held_out: bool,
) -> Trained:
    """It `keeps_held_out` rows unseen where a stored test or the user's dev file needs that."""

    def with_threshold(choice: Choice) -> Choice:
        if is_one_of_several and task.label:
            return for_f1(choice, task.label, task.labelled or task.train)
        return choice

    if "gaze" in (single_model(method).needs_under(settings).source or ""):
        for warning in language_warnings(task.train.texts[0], finder.language):
            warn(warning)
    choice = choose_model(inputs, method, settings, task.labelled)
    is_plain = choice.model is inputs.teacher
    choice = with_threshold(choice)
    model = control = predictor_of(inputs, choice.control)
    if choice.model is not choice.control:
        model = predictor_of(inputs, choice.model)

    say("Testing on held-out rows")
    human = human_for(task.train, attention, inputs.trainer.compute, model)
    found = compare(
        task, inputs.groups, choice, model, control, method, finder, stress, privacy, human
    )
    if keeps_held_out:
        return Trained(choice.model, model, inputs, found, is_plain)

    say("Training the same model on the held-out rows too")
    rows = task.train + task.held_out
    every = training_inputs(
        rows, inputs.groups, inputs.trainer, attention.gaze, attention, inputs.vectors
    )
    final = with_threshold(on_more_rows(choice, every, method, settings, task.labelled)).model
    again = predictor_of(every, final)
    if again.is_right(task.held_out).mean() < model.is_right(task.held_out).mean() - _MOST_LOST:
        return Trained(choice.model, model, inputs, found.with_note(_KEPT_AS_SCORED), is_plain)
    return Trained(final, again, every, found.with_note(_TRAINED_AGAIN), is_plain)
