"""`huaslim train`: any method, compared with the plain model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from huaslim.commands.display import Block, Result
from huaslim.commands.inputs import read_inputs
from huaslim.commands.options import TRAINING, Options
from huaslim.core.errors import HuaslimError
from huaslim.core.files import read_json
from huaslim.core.folders import output_folder
from huaslim.core.messages import listed, say
from huaslim.core.ownership import read_manifest
from huaslim.human.frequencies import frequency_lookup
from huaslim.human.sources import check_source
from huaslim.methods.registry import method_named
from huaslim.methods.settings import MethodSettings
from huaslim.readers.sources import Source
from huaslim.report import wording
from huaslim.report.page import AUDIT_FILES, Comparison, write_audit
from huaslim.report.sheets import rows_of
from huaslim.shortcuts.findings import load_findings, trained_against

if TYPE_CHECKING:
    from huaslim.commands.workbench import Workbench
    from huaslim.shortcuts.examination import Examination

_PRINTED = 12
_TRAININGS = {"strength": 2.4, "heads": 2, "bias": 0.5}  # in units of one training
_BEFORE_AFTER = (
    "On held-out rows, the plain model and then the new one. 'Inserted' is the points of "
    "probability that the feature adds to its label. One seed, so small differences mean nothing."
)


@dataclass(frozen=True, repr=False)
class Training(Result):
    folder: Path
    summary: list[str]
    comparison: pd.DataFrame  # each suspect, before and after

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
    if (options.get("genuine") or options.get("spurious")) and "findings" not in needs:
        raise HuaslimError(
            f"the method {method} cannot obey --genuine or --spurious. Use auto, or huaslim with "
            "--set rank.finder=meaning."
        )
    if needs & {"gaze", "piece-gaze"}:
        frequency_lookup(chosen.language)
    read = [data, dev, audit, *chosen.files]
    with output_folder(folder, force=force, inputs=read, names=AUDIT_FILES) as draft:
        inputs = read_inputs(data, dev, chosen)
        for need in needs:
            check_source(need, inputs.train)
        if earlier and earlier["rows"] != inputs.train.checksum:
            raise HuaslimError(
                f"the audit in {audit} was made on other rows. Pass the same file, columns, --dev, "
                "--seed and --max-rows, or leave out --audit."
            )
        from huaslim.commands.workbench import Workbench  # torch, once the input is good

        bench = Workbench(inputs, chosen, draft.checkpoints)
        if audit is not None and earlier is not None:
            _reuse(bench, Path(audit), earlier)
        extra = sum(_TRAININGS.get(need, 0) for need in needs)
        bench.announce(trainings=(audit is None) + (method != "finetune" or balance) + extra)
        findings, model = bench.findings, bench.train(method, own)
        plain = bench.teacher
        say("Testing on held-out rows")
        before = bench.examiner.examine(bench.subject(plain), findings, rerank=False)
        after = (
            before
            if model is plain
            else bench.examiner.examine(bench.subject(model), findings, rerank=False)
        )
        inputs.warn(after.warnings)
        summary = _outcome(bench, method, own, before, after)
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
    if page.specimens:
        say(f"{folder / 'report.html'} holds some of your texts. Remove it before sharing.")
    return Training(folder, summary, comparison)


def _earlier_audit(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder)
    if manifest.get("kind") != "audit":
        raise HuaslimError(f"{folder} is not the folder of an audit. Check --audit.")
    config = folder / "model" / "config.json"
    if "text" not in manifest["options"] and config.exists():  # as the first release kept them
        manifest["options"] |= read_json(config)["huaslim"]["columns"]
    return manifest


def _reuse(bench: "Workbench", folder: Path, earlier: dict[str, Any]) -> None:
    """What was made under other settings is made again."""
    from huaslim.models.saving import load_saved

    if earlier["finder"] == bench.inputs.finder.model_dump(mode="json"):
        bench.findings = load_findings(
            folder / "findings.parquet", rows=bench.inputs.train.checksum
        )
    if "training" not in earlier:
        return
    unset = {
        name: earlier["training"][name]
        for name in TRAINING
        if name not in bench.options.model_fields_set
    }
    bench.options = bench.options.changed(unset)
    same_settings = earlier["training"] == bench.trainer.settings.model_dump()
    if same_settings and earlier["seed"] == bench.options.seed:
        bench.teacher = load_saved(str(folder / "model")).classifier
        say(f"Reusing the plain model of the audit in {folder}")
    else:
        say("The audit's model was trained with other settings, so a new one is trained")


def _outcome(
    bench: "Workbench",
    method: str,
    settings: MethodSettings,
    before: "Examination",
    after: "Examination",
) -> list[str]:
    lines, suspects = [], trained_against(before.table)["feature"]
    if method == "auto":
        strength = settings.auto.strength
        reason = "you set it" if len(suspects) else "nothing looks spurious"
        if bench.choice:
            strength, reason = bench.choice.strength, bench.choice.reason
        if strength and len(suspects):
            lines.append(
                f"Trained against {listed(suspects, 12)} at strength {strength:g}: {reason}."
            )
        else:
            result = "corrected only for the class prior" if settings.balance else "the plain model"
            lines.append(f"Trained against nothing: {reason}. This is {result}.")
    return lines + wording.costs(before.robustness, None if after is before else after.robustness)
