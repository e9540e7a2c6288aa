"""Where the network runs."""

import os
import re
import sys
from collections.abc import Callable
from typing import TypeVar

from mocapstyle.errors import MocapError, UsageError

T = TypeVar("T")
# On macOS torch and FAISS each bring their own OpenMP, and crash in one process.
TORCH_APART = sys.platform == "darwin"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def has_cpu_feature(name: str) -> bool:
    """Whether this processor has an extension, by LLVM's name for it, such as `avx2`."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get(name))


def check_name(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device.lower()):
        raise UsageError(f"unknown device {device!r}; use auto, cpu, mps, cuda or cuda:N")
    return device.lower()


def _may_have_accelerator() -> bool:
    """Asked of the driver first, as importing torch takes longer than indexing a small library."""
    if sys.platform == "darwin":
        return os.uname().machine == "arm64"
    import ctypes

    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def with_torch(work: Callable[..., T], *arguments: object) -> T:
    """Call a function that imports torch, in another process where this one must not."""
    if not TORCH_APART:
        return work(*arguments)
    from mocapstyle.parallel import process_pool

    with process_pool(1) as pool:
        return pool.submit(work, *arguments).result()


def _accelerators() -> list[str]:
    import torch

    cuda = [f"cuda:{number}" for number in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    return [*cuda, "mps"] if torch.backends.mps.is_available() else cuda


def choose_device(device: str = "auto") -> str:
    """CUDA if there is one, else Apple's MPS, else the CPU."""
    device = check_name(device)
    if device == "cpu" or (device == "auto" and not _may_have_accelerator()):
        return "cpu"
    present = with_torch(_accelerators)
    if device == "auto":
        return present[0] if present else "cpu"
    if device == "cuda":
        device = "cuda:0"
    if device not in present:
        raise MocapError(
            f"this machine has no {device} device that torch can use; choose from {', '.join([*present, 'cpu'])}"
        )
    return device
