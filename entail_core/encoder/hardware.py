"""The device, precision and batch size that suit this machine."""

import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import torch

from entail_core.errors import ModelError, first_line

T = TypeVar("T")
R = TypeVar("R")

_LOG = logging.getLogger(__name__)
_DEVICE_FILES = Path("/dev")

_FIRST_CAPABILITY_WITH_BF16 = 8
"""The major compute capability of Ampere GPUs."""

# A batch should be small enough to stay in a CPU's cache, or large enough to fill a GPU.
_CPU_INFERENCE_TOKENS = 1_024
_CPU_TRAINING_TOKENS = 2_560
_GPU_INFERENCE_BYTES_PER_TOKEN = 1 << 19
_GPU_TRAINING_BYTES_PER_TOKEN = 1 << 22
"""The bytes are first guesses, which suit BERT-base."""
_MAX_GPU_TOKENS = 1 << 17
_MIN_TOKENS = 256
_LARGEST_REUSED_BYTES = 31 << 20
"""Just under the most to which glibc raises its threshold for mapping memory."""


def best_device() -> torch.device:
    """The GPU if this process may use one and torch can. A GPU never becomes a CPU in silence.

    Ray and other schedulers name the GPUs that they grant in CUDA_VISIBLE_DEVICES. Without it, any will do.
    """
    granted = os.environ.get("CUDA_VISIBLE_DEVICES")
    if granted in ("", "-1") or os.environ.get("ENTAIL_GPUS", "").strip() == "0":
        return torch.device("cpu")
    fault = _gpu_fault()
    if fault is None:
        return torch.device("cuda")
    has_card = torch.cuda.is_available() or any(_DEVICE_FILES.glob("nvidia[0-9]*"))
    if granted and has_card:
        raise ModelError(
            f"torch cannot use the GPU that it was given: {fault}. "
            "Install a build of torch that suits the card and its driver, or set ENTAIL_GPUS=0 to use the CPUs"
        )
    if granted:
        warn_once("This process was given a GPU, but its machine has none. The encoder runs on the CPU.")
    elif has_card:
        warn_once(f"torch cannot use this machine's GPU: {fault}. The encoder runs on the CPU.")
    return torch.device("cpu")


def _gpu_fault() -> str | None:
    """Why torch cannot compute on a GPU, or None if it can."""
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} is a build without CUDA"
    try:
        # `is_available` hides why a driver fails, and is true for a card that is too old for this build's kernels.
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        return f"{first_line(error).rstrip('.')} (torch {torch.__version__}, CUDA {torch.version.cuda})"
    return None


@cache
def warn_once(message: str) -> None:
    _LOG.warning(message)


def best_dtype(device: torch.device) -> torch.dtype:
    """bf16 where it is native. Emulated bf16 is slower than fp32, and fp16 overflows in some models."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= _FIRST_CAPABILITY_WITH_BF16
    else:
        capabilities = torch.cpu.get_capabilities()
        native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def has_onednn() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2"))


def has_avx512() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_f"))


def has_fast_int8(device: torch.device) -> bool:
    """Without VNNI, int8 products overflow their 16-bit sums."""
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(name) for name in ("avx512_vnni", "avx_vnni"))


def _initial_tokens(device: torch.device, training: bool) -> int:
    if device.type != "cuda":
        return _CPU_TRAINING_TOKENS if training else _CPU_INFERENCE_TOKENS
    bytes_per_token = _GPU_TRAINING_BYTES_PER_TOKEN if training else _GPU_INFERENCE_BYTES_PER_TOKEN
    return min(torch.cuda.get_device_properties(device).total_memory // bytes_per_token, _MAX_GPU_TOKENS)


class TokenBudget:
    """How many tokens one batch may hold. It shrinks, for good, whenever the GPU runs out of memory."""

    def __init__(self, device: torch.device, training: bool = False) -> None:
        self.tokens = _initial_tokens(device, training)

    def run_within_memory(self, work: Callable[[int], T]) -> T:
        """Call `work` with the budget, and again with half as much until it fits in the GPU's memory."""
        while True:
            try:
                return work(self.tokens)
            except torch.OutOfMemoryError as error:
                if self.tokens <= _MIN_TOKENS:
                    raise ModelError(f"the GPU has too little memory for this model: {first_line(error)}") from error
            self.tokens //= 2
            torch.cuda.empty_cache()


def reuse_freed_memory() -> None:
    """Stop glibc from handing each layer's activations back to the system, only to fault them in again.

    Once it has freed a large block, it keeps blocks up to that size for reuse (see M_MMAP_THRESHOLD in mallopt(3)).
    """
    torch.empty(_LARGEST_REUSED_BYTES, dtype=torch.uint8)


def across_cores(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Give each item a core of its own, because a batch's many small products split badly over several cores."""
    cores = torch.get_num_threads()
    if cores == 1 or len(items) < cores:
        return list(map(work, items))
    try:
        return list(_single_core_threads(cores, os.getpid()).map(work, items))
    finally:
        torch.set_num_threads(cores)  # Threads that start later take the last value that any thread set.


@cache
def _single_core_threads(count: int, process_id: int) -> ThreadPoolExecutor:
    """`process_id` is only part of the cache's key, because a forked process does not inherit the threads."""

    def use_one_core() -> None:
        torch.get_num_threads()  # torch sets a thread up at its first use, which would undo the next line.
        torch.set_num_threads(1)

    return ThreadPoolExecutor(count, initializer=use_one_core)
