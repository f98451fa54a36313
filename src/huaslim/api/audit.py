"""`huaslim audit`: what a model leans on, and how we know."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from huaslim.api.options import Keywords
from huaslim.api.shared import SETTINGS, check_readable, finder_settings
from huaslim.attention.options import AttentionOptions
from huaslim.audits.result import AuditResult
from huaslim.audits.saved import AUDIT_FILES, marks_in
from huaslim.core.messages import HuaslimError, recording_warnings, texts_hidden
from huaslim.core.settings import ComputeSettings
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.sources import Source
from huaslim.data.task import read_tasks
from huaslim.debiasing.options import EncoderOptions
from huaslim.findings.marks import Marks
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderOptions
from huaslim.labelling.new_texts import sources_in, with_new_rows
from huaslim.output.folders import output_folder, refuse_edited
from huaslim.predictors.loading import Asking
from huaslim.report.each_label import EachLabel
from huaslim.stress.options import StressOptions


@recording_warnings()
def audit(
    data: Source,
    out: str | Path | None = None,
    *,
    dev: Source | None = None,
    classifier: Any = None,
    label_map: Mapping[str, str] | None = None,
    ranking: str = "finder",
    force: bool = False,
    no_model: bool = False,
    budget: int | None = None,
    windows: bool = False,
    marks: str | Path | None = None,
    unseen: bool = False,
    model_version: str | None = None,
    new: Source | None = None,
    **options: Any,
) -> AuditResult | EachLabel:
    """Find shortcuts in `data`, and test a model on them: `classifier`, or one trained here.

    `classifier` is a Transformers classifier or its name, what `load_model` returns, a fitted
    scikit-learn pipeline, or a function from texts to labels or probabilities. It is asked about
    at most `budget` texts. `ranking="degree"` lists words by HuaSLIM's shortcut degree instead.
    `unseen` says that it was not trained on the held-out rows, and `model_version` that a
    function's answers may be reused while this name stays the same.
    `new` gives texts from where the model will run, labelled or not, and `source` names the column
    with each row's site or month. With `multi_label`, each label is audited against the rest.
    `marks` is a file saved from an earlier report. With `out`, the table, the report, the stress
    tests and the trained model are written there.
    """
    asking: dict[str, Any] = {"label_map": label_map, "budget": budget, "windows": windows}
    asking |= {"unseen": unseen, "model_version": model_version}
    given = Keywords(options | asking, *SETTINGS, Asking)
    encoder, examples = given[EncoderOptions], given[Privacy].examples
    is_given = classifier is not None
    if ranking not in ("finder", "degree"):
        raise HuaslimError(f"ranking is {ranking!r}. Choose finder or degree.")
    if is_given and encoder.model:
        raise HuaslimError("--classifier examines a model and --model trains one. Pass only one.")
    if no_model and (is_given or encoder.model or ranking == "degree"):
        raise HuaslimError(
            "--no-model audits the data alone. Leave out what names or needs a model."
        )
    folder = None if out is None else Path(out)
    if force and folder and not examples:
        refuse_edited(folder)
    read = [data, dev, classifier, marks, encoder.model, *sources_in(new)]
    read += given[FinderOptions].files
    writing = folder and output_folder(folder, force=force, inputs=read, names=AUDIT_FILES)
    typed = {"data": data, "dev": dev, **options, "classifier": classifier, **asking, "new": new}
    typed |= {"no_model": no_model, "ranking": None if ranking == "finder" else ranking}
    with texts_hidden(not examples), writing or nullcontext() as draft:
        marked = marks_in(folder, Marks()) if folder and not marks else Marks.load(marks)
        finder = finder_settings(given[FinderOptions])
        tasks = read_tasks(data, dev, given[Layout], given[Sampling])
        check_readable(tasks[0], given[AttentionOptions], options)
        tasks = [with_new_rows(task, new) for task in tasks]
        from huaslim.audits.run import run_audit  # torch, once the input is good

        return run_audit(
            tasks,
            marked,
            classifier=classifier,
            asking=given[Asking],
            baseline=None if no_model else encoder,
            finder=finder,
            stress=given[StressOptions],
            attention=given[AttentionOptions],
            privacy=given[Privacy],
            hardware=given[ComputeSettings],
            by_degree=ranking == "degree",
            draft=draft,
            typed=typed | {"marks": marks},
        )
