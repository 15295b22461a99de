"""The device, precision and batch size that suit this machine."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

from entail_core.errors import ModelError, first_line

T = TypeVar("T")
R = TypeVar("R")

_LEAST_TOKENS = 256


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def best_dtype(device: torch.device) -> torch.dtype:
    """bf16 where it is native. Emulated bf16 is slower than fp32, and fp16 overflows in some models."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        capabilities = torch.cpu.get_capabilities()
        native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def has_onednn() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2"))


def has_fast_int8(device: torch.device) -> bool:
    """Without VNNI, int8 products overflow their 16-bit sums."""
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(name) for name in ("avx512_vnni", "avx_vnni"))


def token_budget(device: torch.device, training: bool = False) -> int:
    """Tokens in one batch: enough to fill a GPU, or few enough to stay in a CPU's cache.

    A GPU's is a first guess from its memory, which suits BERT-base. It is halved whenever that runs out.
    """
    if device.type != "cuda":
        return 2_560 if training else 1_024
    bytes_a_token = 1 << 22 if training else 1 << 19
    return min(torch.cuda.get_device_properties(device).total_memory // bytes_a_token, 1 << 17)


class Budget:
    def __init__(self, tokens: int) -> None:
        self.tokens = tokens

    def fitted(self, work: Callable[[int], T]) -> T:
        """Call `work` with the budget, and with less until it fits in the GPU's memory."""
        while True:
            try:
                return work(self.tokens)
            except torch.OutOfMemoryError as error:
                if self.tokens <= _LEAST_TOKENS:
                    raise ModelError(f"the GPU has too little memory for this model: {first_line(error)}") from error
            self.tokens //= 2
            torch.cuda.empty_cache()


def across_cores(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """A core for each item, in place of all cores for each product: a batch's many small steps split badly."""
    cores = torch.get_num_threads()
    if cores == 1 or len(items) < cores:
        return list(map(work, items))
    try:
        return list(_single_threaded(cores, os.getpid()).map(work, items))
    finally:
        torch.set_num_threads(cores)  # Threads that start later take the last value that any thread set.


@cache
def _single_threaded(count: int, process: int) -> ThreadPoolExecutor:
    def use_one_core() -> None:
        torch.get_num_threads()  # torch sets a thread up at its first use, which would undo the next line.
        torch.set_num_threads(1)

    return ThreadPoolExecutor(count, initializer=use_one_core)
