"""Where and in what precision models run, in one process or several."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from torch.nn.attention import SDPBackend, sdpa_kernel

from huaslim.core.messages import HuaslimError, is_out_of_memory, say, warn
from huaslim.core.process import is_claimed, keep_some_freed_memory
from huaslim.core.settings import ComputeSettings

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# Without cuDNN's, which recent cards prefer and which plans anew for each length.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class Compute:
    settings: ComputeSettings
    device: torch.device
    precision: str
    accelerator: Any = None  # only for several processes

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    @property
    def rank(self) -> int:
        return int(self.accelerator.process_index) if self.accelerator else 0

    @property
    def processes(self) -> int:
        return int(self.accelerator.num_processes) if self.accelerator else 1

    def __str__(self) -> str:
        if self.device.type == "cuda":
            name = torch.cuda.get_device_name(self.device)
        elif self.device.type == "mps":
            name = "MPS"
        else:
            threads = torch.get_num_threads()
            name = f"CPU, {threads} threads" if threads > 1 else "CPU, 1 thread"
        several = f", {self.processes} processes" if self.processes > 1 else ""
        return f"{name}, {self.precision}{several}"

    def say(self, message: str) -> None:
        if self.is_main:
            say(message)

    def gather(self, items: list[Any]) -> list[Any]:
        """Every process's items. Each waits here for the others."""
        if not self.accelerator:
            return items
        from accelerate.utils import gather_object

        return list(gather_object(items))

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self.precision != "fp32":
                stack.enter_context(torch.autocast(self.device.type, _TYPES[self.precision]))
            if self.device.type == "cuda" and self.settings.speedups:
                stack.enter_context(sdpa_kernel(_KERNELS))
            yield


def in_float32(tensor: torch.Tensor) -> AbstractContextManager[Any]:
    kind = tensor.device.type
    mixed = kind != "meta" and torch.is_autocast_enabled(kind)
    return torch.autocast(kind, enabled=False) if mixed else nullcontext()


@contextmanager
def explain_memory_errors(mend: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise HuaslimError(f"out of memory. {mend}") from error
        raise


def choose_compute(settings: ComputeSettings) -> Compute:
    kind = _device_kind(settings.device)
    accelerator = _accelerator(kind) if int(os.environ.get("WORLD_SIZE", "1")) > 1 else None
    device = torch.device(kind)
    if kind == "cuda":
        if accelerator or is_claimed():
            torch.cuda.set_device(accelerator.local_process_index if accelerator else _own_gpu()[0])
        device = torch.device(kind, torch.cuda.current_device())
    precision = _best_precision(kind) if settings.precision == "auto" else settings.precision
    if precision == "fp16" and kind == "cpu":
        raise HuaslimError("precision is fp16, which needs a GPU. Choose auto, bf16 or fp32.")
    if kind == "cpu" and settings.speedups:
        keep_some_freed_memory()
    return Compute(settings, device, precision, accelerator)


def _accelerator(kind: str) -> Any:
    from accelerate import Accelerator, DistributedDataParallelKwargs

    # Accelerate fixes its precision once for the whole process, so autocast is ours to enter.
    return Accelerator(
        cpu=kind == "cpu",
        mixed_precision="no",
        device_placement=False,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def claim_gpu(gpus: int, folder: Path) -> tuple[int, FileLock]:
    """The first of the GPUs that the fewest runs hold, and the lock that holds a seat on it."""
    for seat in count():
        lock = FileLock(folder / f"huaslim-gpu-{seat}.lock", timeout=0)
        with suppress(Timeout, PermissionError):
            lock.acquire()
            break
    return seat % gpus, lock


@cache
def _own_gpu() -> tuple[int, FileLock]:
    return claim_gpu(torch.cuda.device_count(), Path(tempfile.gettempdir()))


def _device_kind(wanted: str) -> str:
    if wanted in ("auto", "cuda") and (problem := gpu_problem()):
        if wanted == "cuda":
            raise HuaslimError(problem)
        warn(f"{problem} This run uses the CPU.")
        return "cpu"
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if wanted == "auto":
        return next((kind for kind, found in present.items() if found), "cpu")
    if not present.get(wanted, True):
        raise HuaslimError(
            f"device is {wanted}, but PyTorch finds no such GPU. Choose auto or cpu."
        )
    return wanted


def gpu_problem() -> str | None:
    """Why this PyTorch cannot use an NVIDIA GPU that is present, and the mend."""
    if torch.cuda.is_available():
        if torch.version.hip or has_kernels(torch.cuda.get_device_capability()):
            return None
        card, cause = torch.cuda.get_device_name(), "has no kernels for a card of this age"
    elif not (card := _nvidia_card()):
        return None
    elif torch.version.cuda:
        cause = f"is built for CUDA {torch.version.cuda}, which its driver does not support"
    else:
        cause = "is built for the CPU only"
    return (
        f"a GPU is present ({card}), but PyTorch {torch.__version__} {cause}. Install a build "
        "for your card and driver, as https://pytorch.org/get-started/locally/ shows."
    )


def has_kernels(card: tuple[int, int]) -> bool:
    """Compiled kernels (sm_80) serve one generation, and PTX (compute_80) all later ones too."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    return not built or any(
        (int(major), int(minor)) <= card and (kind == "compute" or int(major) == card[0])
        for kind, major, minor in built
    )


def _nvidia_card() -> str:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return ""
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True)
    return "" if done.returncode else done.stdout.strip().partition("\n")[0]


def _best_precision(kind: str) -> str:
    if kind == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    native = kind == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return "bf16" if native else "fp32"
