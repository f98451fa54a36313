"""Where and in what precision models run, in one process or several."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import gather_object
from filelock import FileLock, Timeout

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import say
from huaslim.models.allocator import keep_some_freed_memory
from huaslim.models.settings import ComputeSettings

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Compute:
    settings: ComputeSettings
    device: torch.device
    precision: str
    accelerator: Accelerator

    @property
    def is_main(self) -> bool:
        return bool(self.accelerator.is_main_process)

    @property
    def rank(self) -> int:
        return int(self.accelerator.process_index)

    @property
    def processes(self) -> int:
        return int(self.accelerator.num_processes)

    def __str__(self) -> str:
        if self.device.type == "cuda":
            name = torch.cuda.get_device_name(self.device)
        elif self.device.type == "mps":
            name = "MPS"
        else:
            threads = torch.get_num_threads()
            name = f"CPU, {threads} threads" if threads > 1 else "CPU, 1 thread"
        return f"{name}, {self.precision}" + f", {self.processes} processes" * (self.processes > 1)

    def say(self, message: str) -> None:
        if self.is_main:
            say(message)

    def gather(self, items: list[Any]) -> list[Any]:
        return list(gather_object(items))

    @contextmanager
    def running(self) -> Iterator[None]:
        with torch.autocast(self.device.type, _TYPES[self.precision], self.precision != "fp32"):
            yield


@contextmanager
def explain_memory_errors(mend: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        signs = ("out of memory", "can't allocate memory")
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in signs):
            raise HuaslimError(f"out of memory. {mend}") from error
        raise


def choose_compute(settings: ComputeSettings) -> Compute:
    kind = _device_kind(settings.device)
    several = int(os.environ.get("WORLD_SIZE", "1")) > 1
    # Accelerate fixes its precision once for the whole process, so autocast is ours to enter.
    accelerator = Accelerator(
        cpu=several and kind == "cpu",
        mixed_precision="no",
        device_placement=False,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    device = torch.device(kind)
    if kind == "cuda":
        index = accelerator.local_process_index if several else _own_gpu()[0]
        device = torch.device(kind, index)
        torch.cuda.set_device(device)
    precision = _best_precision(kind) if settings.precision == "auto" else settings.precision
    if precision == "fp16" and kind == "cpu":
        raise HuaslimError("precision is fp16, which needs a GPU. Choose auto, bf16 or fp32.")
    if kind == "cpu":
        _tune_cpu()
    return Compute(settings, device, precision, accelerator)


def claim_gpu(count: int, folder: Path) -> tuple[int, FileLock | None]:
    """The first GPU that no other run holds, and the lock that holds it. If all are held, GPU 0."""
    for index in range(count):
        lock = FileLock(folder / f"huaslim-gpu-{index}.lock", timeout=0)
        with suppress(Timeout, PermissionError):
            lock.acquire()
            return index, lock
    return 0, None


@cache
def _own_gpu() -> tuple[int, FileLock | None]:
    return claim_gpu(torch.cuda.device_count(), Path(tempfile.gettempdir()))


def _device_kind(wanted: str) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if wanted == "auto":
        return next((kind for kind, found in present.items() if found), "cpu")
    if not present.get(wanted, True):
        raise HuaslimError(
            f"device is {wanted}, but PyTorch finds no such GPU. Choose auto or cpu."
        )
    return wanted


def _best_precision(kind: str) -> str:
    if kind == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    native = kind == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return "bf16" if native else "fp32"


@cache
def _tune_cpu() -> None:
    # Batches come in many lengths, and oneDNN compiles its kernels anew for each that it forgets.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "4096")
    keep_some_freed_memory()
