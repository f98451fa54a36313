"""What each method is tried with, on rows carved from training. Every method gets eight trials."""

from typing import Any

from study.kept import Kept

CRITERION = "bias-conflicting accuracy"

_DISTILL = [  # what Eq. 3 tempers, T, lambda, N, the attention weight, the pooler
    ("probabilities", 1, 0.8, 50, 1, False),
    ("probabilities", 1, 0.8, 50, 100, True),
    ("probabilities", 1, 1.0, 100, 10, True),
    ("probabilities", 0.5, 1.0, 10, 100, False),
    ("probabilities", 0.25, 0.95, 50, 1, True),
    ("logits", 1, 0.8, 50, 1, False),
    ("logits", 1, 1.0, 100, 100, True),
    ("logits", 2, 0.5, 10, 10, False),
]
_BIASES = [("task", strength) for strength in (0.25, 0.5, 0.75, 1, 1.5, 2)]
_BIASES += [("shallow", 0.5), ("shallow", 1)]
TRIALS: dict[str, list[dict[str, Any]]] = {
    **{
        method: [{"bias": {"model": model, "strength": strength}} for model, strength in _BIASES]
        for method in ("reweight", "poe", "confidence")
    },
    "huaslim": [
        {
            "distill": {
                "teacher_output": output,
                "temperature": t,
                "lambda": mix,
                "attention_weight": weight,
                "layer_pooler": pooler,
            },
            "rank": {"top": top},
        }
        for output, t, mix, top, weight, pooler in _DISTILL
    ],
}


def trial_names(method: str) -> list[str]:
    return [f"{method}-{number}" for number, _ in enumerate(TRIALS[method], 1)]


def trial_scores(task: str, method: str) -> list[float]:
    return list(Kept(f"tune-{task}").scores(CRITERION)[trial_names(method)])


def chosen(task: str, method: str) -> dict[str, Any]:
    scores = trial_scores(task, method)
    return TRIALS[method][scores.index(max(scores))]


def dotted(trial: dict[str, Any]) -> dict[str, Any]:
    return {
        f"{section}.{key}": value
        for section, values in trial.items()
        for key, value in values.items()
    }
