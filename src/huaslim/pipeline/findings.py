"""The audit's finder on a task's training rows. Only a grid that asks for it imports this."""

from huaslim.core.settings import MethodSettings
from huaslim.data.examples import Examples
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.findings.groups import Group
from huaslim.findings.search import find_shortcuts
from huaslim.findings.settings import FinderSettings
from huaslim.findings.table import load_findings
from huaslim.methods.method import TrainingInputs
from huaslim.models.compute import Compute
from huaslim.models.vectors import Embedder
from huaslim.pipeline.paths import Paths


def findings_in(train: Examples, settings: MethodSettings, compute: Compute) -> list[Group]:
    finder = FinderSettings.read(settings)
    return find_shortcuts(train, finder, Embedder(finder.encoder, compute))


def with_findings(inputs: TrainingInputs, settings: MethodSettings, paths: Paths) -> AuditedInputs:
    """A pack brings them along, since its node lacks the finder's encoder."""
    if paths.packed_findings.exists():
        findings = load_findings(paths.packed_findings, rows=inputs.tokens.rows)
    else:
        findings = findings_in(inputs.examples, settings, inputs.trainer.compute)
    return AuditedInputs(**vars(inputs), groups=findings)
