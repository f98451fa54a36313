"""Checkpoints, each named by everything that its run depends on."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from huaslim.core.files import atomic, digest
from huaslim.core.messages import HuaslimError


@dataclass
class Progress:
    step: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)
    window: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])  # two losses, and steps
    scaler: dict[str, Any] = field(default_factory=dict)


def tensors_checksum(tensors: dict[str, torch.Tensor]) -> str:
    return digest({name: digest(tensor.detach().cpu().numpy()) for name, tensor in tensors.items()})


def save_checkpoint(
    path: Path, model: torch.nn.Module, optimizer: torch.optim.Optimizer | None, progress: Progress
) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for place, state in optimizer.state_dict()["state"].items() if optimizer else ():
        tensors |= {f"optimizer/{place}/{name}": tensor for name, tensor in state.items()}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    record = json.dumps(vars(progress))
    checksum = digest(record, tensors_checksum(tensors))
    with atomic(path) as scratch:
        save_file(tensors, scratch, {"progress": record, "checksum": checksum})


def load_checkpoint(
    path: Path, model: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> Progress:
    try:
        with safe_open(path, "pt") as stored:
            about = stored.metadata() or {}
            tensors = {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
        whole = about.get("checksum") == digest(about.get("progress"), tensors_checksum(tensors))
    except (SafetensorError, OSError):
        whole = False
    if not whole:
        raise HuaslimError(
            f"the checkpoint {path} is damaged. Delete it, and that one model starts again."
        )
    weights, states = {}, dict[int, dict[str, torch.Tensor]]()
    for name, tensor in tensors.items():
        owner, *rest = name.split("/")
        if owner == "model":
            weights[rest[0]] = tensor
        else:
            states.setdefault(int(rest[0]), {})[rest[1]] = tensor
    model.load_state_dict(weights)
    optimizer.load_state_dict({**optimizer.state_dict(), "state": states})
    return Progress(**json.loads(about["progress"]))
