"""Where models run. Torch is imported only once that is asked."""

from typing import TYPE_CHECKING

from huaslim.workflow.given import HARDWARE
from huaslim.workflow.work import Step, Work

if TYPE_CHECKING:
    from huaslim.models.compute import Compute


def _compute(work: Work) -> "Compute":
    from huaslim.models.compute import choose_compute

    return choose_compute(work[HARDWARE])


COMPUTE = Step("compute", _compute)
