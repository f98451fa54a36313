"""Settings that choose the hardware and the head, importable without torch."""

from typing import Literal

from pydantic import Field

from huaslim.core.settings import Settings

# The model's own head, HuaSLIM's attention layer, that layer before the encoder's pretrained
# pooler, the extra layer of Stacey et al., or a probability for each token.
Head = Literal["standard", "softmax-layer", "pooler-layer", "sigmoid-layer", "tagger"]
LayerStart = Literal["first-token", "random"]


class ComputeSettings(Settings):
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    accumulation: int = Field(default=1, ge=1)
    compile: bool = False
    speedups: bool = True
    length_groups: bool = True  # batches of like length
    checkpoint_seconds: float = Field(default=60, ge=0)
