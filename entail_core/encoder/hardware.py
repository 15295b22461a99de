"""The device and precision that suit this machine."""

import torch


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


def token_budget(device: torch.device, training: bool = False) -> int:
    """Tokens in one batch: enough to fill a GPU, or few enough to stay in a CPU's cache."""
    if training:
        return 8_192 if device.type == "cuda" else 2_048
    return 32_768 if device.type == "cuda" else 1_024
