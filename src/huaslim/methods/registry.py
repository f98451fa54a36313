"""Every method by name. A new one is a file beside this and an entry here."""

import difflib

from huaslim.core.messages import HuaslimError
from huaslim.core.settings import MethodSettings
from huaslim.methods import baselines, stacey
from huaslim.methods.auto import AUTO
from huaslim.methods.huaslim import HUASLIM
from huaslim.methods.lirex import LIREX
from huaslim.methods.masking import masking
from huaslim.methods.method import Method
from huaslim.methods.token_expert import token_expert

_MILD = {"distill.temperature": 1, "distill.lambda": 0.8, "rank.top": 50}
_FITTED = {"distill.teacher": "fitted"}
# At this T a row's margin is nearly 1 - b_y, as in re-weighting, and still large enough to learn.
_BIAS_BETA = {"distill.beta": "bias", "distill.temperature": 0.3, "distill.lambda": 1}

METHODS: dict[str, Method] = {
    "finetune": baselines.FINETUNE,
    "prior": baselines.FINETUNE.variant("finetune", {"balance": True}),
    "reweight": baselines.REWEIGHT,
    "poe": baselines.PRODUCT_OF_EXPERTS,
    "confidence": baselines.CONFIDENCE,
    "interpoll": baselines.INTERPOLL,
    "huaslim": HUASLIM,
    "huaslim-literal": HUASLIM.variant(
        "finetune",
        {"human.source": "piece-gaze", "rank.candidates": None, "rank.by_label": False}
        | {"distill.layer_pooler": False, "distill.teacher_output": "probabilities"},
    ),
    # Our own
    "huaslim-expert": token_expert("degree"),
    "lmi-expert": token_expert("lmi"),
    "auto": AUTO,
    # HuaSLIM's ablations
    "no-lexical-bias": HUASLIM.variant("huaslim", {"rank.association": "attention"}),
    "no-model-bias": HUASLIM.variant("huaslim", {"rank.association": "lmi"}),
    "no-identification": HUASLIM.variant("huaslim", {"rank.against_human": False}),
    "no-dynamic-temperature": HUASLIM.variant("huaslim", {"distill.beta": "zero"}),
    "no-attention-layer": HUASLIM.variant("huaslim", {"distill.attention_layer": False}),
    "no-attention-loss": HUASLIM.variant("huaslim", {"distill.attention_weight": 0}),
    # Controls that the paper lacks
    "shuffled-beta": HUASLIM.variant("huaslim", {"distill.beta": "shuffled"}),
    "length-for-gaze": HUASLIM.variant("huaslim", {"human.source": "length"}),
    "uniform-for-gaze": HUASLIM.variant("huaslim", {"human.source": "uniform"}),
    "mild-dose": HUASLIM.variant("huaslim", _MILD),
    "fitted-teacher": HUASLIM.variant("huaslim", _FITTED),
    "fitted-teacher-mild-dose": HUASLIM.variant("huaslim", _FITTED | _MILD),
    "bias-beta": HUASLIM.variant("huaslim", _BIAS_BETA),
    "fitted-teacher-bias-beta": HUASLIM.variant("huaslim", _FITTED | _BIAS_BETA),
    # Masked retraining
    "mask-lmi": masking("lmi"),
    "mask-attention": masking("attention"),
    "mask-neural-almi": masking("neural-almi"),
    "mask-human-almi": masking("human-almi"),
    "mask-degree": masking("degree"),
    "mask-random": masking("degree", at_random=True),
    # Stacey et al.
    "stacey-heads": stacey.EXISTING_HEADS,
    "stacey-explanations": stacey.EXISTING_HEADS.variant(
        "finetune", {"stacey.source": "explanations"}
    ),
    "stacey-highlights": stacey.EXISTING_HEADS.variant("finetune", {"stacey.source": "highlights"}),
    "stacey-layer": stacey.EXTRA_LAYER,
    "stacey-pruthi": stacey.PRUTHI,
    "stacey-shuffled": stacey.SHUFFLED,
    "lirex": LIREX,
}


def single_model(name: str) -> Method:
    """For the commands, which train and examine one classifier."""
    if method_named(name).needs_under(MethodSettings()).is_system:
        raise HuaslimError(f"{name} is several models. Run it in the pipeline: docs/reproduce.md.")
    return METHODS[name]


def method_named(name: str) -> Method:
    if name not in METHODS:
        close = difflib.get_close_matches(name, METHODS, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(METHODS)}."
        raise HuaslimError(f"there is no method {name!r}. {hint}")
    return METHODS[name]
