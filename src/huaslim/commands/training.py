"""`huaslim train`: any method, compared with the plain model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from huaslim.commands.display import Block, Result
from huaslim.commands.inputs import read_inputs
from huaslim.commands.options import TRAINING_OPTIONS, Options
from huaslim.core.errors import HuaslimError
from huaslim.core.files import read_json
from huaslim.core.folders import output_folder
from huaslim.core.messages import say
from huaslim.core.ownership import read_manifest
from huaslim.finder.settings import FinderSettings
from huaslim.finder.table import load_findings
from huaslim.human.frequencies import frequency_lookup
from huaslim.human.sources import check_source
from huaslim.methods.registry import method_named
from huaslim.methods.settings import MethodSettings
from huaslim.readers.sources import Source
from huaslim.report import wording
from huaslim.report.page import AUDIT_FILES, Comparison, write_audit
from huaslim.report.sheets import rows_of
from huaslim.report.stress_wording import stress_change
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.given import SEED, TRAINING
from huaslim.workflow.student import recipe_for, train_student
from huaslim.workflow.teacher import TEACHER

if TYPE_CHECKING:
    from huaslim.commands.workbench import Workbench

_PRINTED = 12
_HEADLINE = ("status", "accuracy", "stressed_accuracy")
_BEFORE_AFTER = (
    "On held-out rows, the plain model and then the new one. 'Inserted' is the points of "
    "probability that the feature adds to its label. One seed, so small differences mean nothing."
)


@dataclass(frozen=True, repr=False)
class Training(Result):
    folder: Path
    summary: list[str]
    comparison: pd.DataFrame  # each suspect, before and after
    before: dict[str, Any]  # the plain model's status, accuracy and stressed_accuracy
    after: dict[str, Any]

    def _blocks(self) -> list[Block]:
        table: list[Block] = [_BEFORE_AFTER, rows_of(self.comparison.head(_PRINTED))]
        return [
            *self.summary,
            *(table if len(self.comparison) else []),
            f"Model and report: {self.folder}",
        ]


def train(
    data: Source,
    out: str | Path,
    *,
    method: str = "auto",
    dev: Source | None = None,
    balance: bool = False,
    audit: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    **options: Any,
) -> Training:
    """Train a model by `method`, and write it to `out` as a Hugging Face folder.

    `audit` names an earlier audit's folder, whose model, findings and word lists are reused.
    `settings` takes the methods' keys of params.yaml, as in `{"distill.lambda": 0.5}`.
    """
    earlier = None if audit is None else _earlier_audit(Path(audit))
    chosen, folder = Options.parse((earlier["options"] if earlier else {}) | options), Path(out)
    sources = ("human.source", "stacey.source") if "attention" in options else ()
    own = MethodSettings(balance=balance).changed(
        dict.fromkeys(sources, chosen.attention) | dict(settings or {})
    )
    needs = method_named(method).needs_under(own)
    if (options.get("genuine") or options.get("spurious")) and not needs.findings:
        raise HuaslimError(
            f"the method {method} cannot obey --genuine or --spurious. Use auto, or huaslim with "
            "--set rank.finder=meaning."
        )
    if needs.source in ("gaze", "piece-gaze"):
        frequency_lookup(chosen.language)
    read = [data, dev, audit, *chosen.files]
    with output_folder(folder, force=force, inputs=read, names=AUDIT_FILES) as draft:
        inputs = read_inputs(data, dev, chosen)
        check_source(needs.source, inputs.train)
        if earlier and earlier["rows"] != inputs.train.checksum:
            raise HuaslimError(
                f"the audit in {audit} was made on other rows. Pass the same file, columns, --dev, "
                "--seed and --max-rows, or leave out --audit."
            )
        from huaslim.commands.workbench import Workbench  # torch, once the input is good
        from huaslim.workflow.examine import examiner, subject

        bench = Workbench(inputs, _like(earlier, chosen), draft.checkpoints, own)
        bench.choose_encoder()
        work = bench.work
        has_teacher = earlier is not None and _reuse(bench, Path(audit or ""), earlier)
        findings = work[FINDINGS]
        bench.announce(method, has_teacher=has_teacher)
        recipe = recipe_for(work, method, own)
        model, plain = train_student(work, recipe, method).classifier, work[TEACHER].classifier
        say("Testing on held-out rows")
        tests = examiner(work, chosen.top)
        after = before = tests.examine(subject(work, plain), findings)
        if model is not plain:
            after = tests.examine(subject(work, model), findings)
        inputs.warn(after.warnings)
        summary = [recipe.remark] if recipe.remark else []
        assert before.robustness and after.robustness
        summary += wording.costs(before.robustness, None if after is before else after.robustness)
        summary.append(stress_change(before.headline, after.headline))
        comparison = wording.before_and_after(before.table, after.table, inputs.field_names)
        comparison = comparison.head(0) if after is before else comparison
        table = Comparison("Before and after", _BEFORE_AFTER, rows_of(comparison))
        tables = [] if comparison.empty else [table]
        used = "finetune" if model is plain else method
        page = bench.page(
            after, bench.describe(f"trained by {used}"), outcome=summary, comparisons=tables
        )
        write_audit(draft.folder, page, inputs.train.checksum)
        bench.save(draft.folder, model, used)
        draft.about.update(kind="model", method=method, settings=own.model_dump(), summary=summary)
    if page.examples:
        say(f"{folder / 'report.html'} holds some of your texts. Remove it before sharing.")
    stress = [
        {name: getattr(each.headline, name) for name in _HEADLINE} for each in (before, after)
    ]
    return Training(folder, summary, comparison, *stress)


def _earlier_audit(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder)
    if manifest.get("kind") != "audit":
        raise HuaslimError(f"{folder} is not the folder of an audit. Check --audit.")
    config = folder / "model" / "config.json"
    if "text" not in manifest["options"] and config.exists():  # as the first release kept them
        manifest["options"] |= read_json(config)["huaslim"]["columns"]
    return manifest


def _like(earlier: dict[str, Any] | None, options: Options) -> Options:
    """The audit's training settings, where the user names none."""
    used = (earlier or {}).get("training", {})
    unset = used.keys() & {*TRAINING_OPTIONS} - options.model_fields_set
    return options.changed({name: used[name] for name in unset})


def _reuse(bench: "Workbench", folder: Path, earlier: dict[str, Any]) -> bool:
    """What was made under other settings is made again. Returns whether the model was reused."""
    from huaslim.models.saving import load_saved
    from huaslim.training.trainer import Trained

    work, rows = bench.work, bench.inputs.train.checksum
    now = bench.inputs.finder  # the first release named no reader
    if FinderSettings.parse({"reader": now.reader} | earlier["finder"]) == now:
        work[FINDINGS] = load_findings(folder / "findings.parquet", rows=rows)
    if "training" not in earlier:
        return False
    if (earlier["training"], earlier["seed"]) != (work[TRAINING].model_dump(), work[SEED]):
        say("The audit's model was trained with other settings, so a new one is trained")
        return False
    work[TEACHER] = Trained(load_saved(str(folder / "model")).classifier, [])
    say(f"Reusing the plain model of the audit in {folder}")
    return True
