"""Load a model with the fastest implementation that can be trusted on its device."""

from pickle import UnpicklingError

import torch

from entail_core.encoder import fused_attention
from entail_core.encoder.delta import add_delta
from entail_core.encoder.hardware import best_dtype, warn_once
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.network import Head, Network
from entail_core.encoder.packed import PackedBert
from entail_core.encoder.prompt_tokens import PromptTokenizer
from entail_core.encoder.tokens import PairTokenizer
from entail_core.errors import EntailError, ModelError, first_line


def load(
    checkpoint: ModelFiles,
    head: Head,
    device: torch.device,
    dtype: torch.dtype | None = None,
    *,
    training: bool = False,
    lora_rank: int = 0,
) -> tuple[PairTokenizer, Network]:
    """The model on `device`, in `dtype` or else in fp32. With a `lora_rank`, only its adapters can be trained."""
    try:
        is_prompted = head == "classifier" and checkpoint.is_causal
        tokenizer = PromptTokenizer(checkpoint) if is_prompted else PairTokenizer(checkpoint)
        # A large model must not pass through fp32, for which there may be no room. A delta is added before rounding.
        stored_dtype = torch.float32 if dtype is None or checkpoint.delta_file else dtype
        network = _without_padding(checkpoint, head, tokenizer, stored_dtype, device, lora_rank)
        if network is None or not _passes_parity_check(network, device, training):
            from entail_core.encoder.padded import PaddedTransformer

            del network
            network = PaddedTransformer(checkpoint, head, tokenizer, stored_dtype)
        if checkpoint.delta_file:
            add_delta(network.stored_weights(), checkpoint.delta_file)
        if dtype:
            network.lower_precision(dtype)
        if lora_rank:
            network.add_lora(lora_rank)
        return tokenizer, network.to(device)
    except EntailError:
        raise
    except UnpicklingError as error:
        raise ModelError(
            f"cannot load {checkpoint.name}: its .bin file is damaged, or holds code as well as weights. Nothing in it "
            "was run"
        ) from error
    except Exception as error:  # tokenizers and safetensors raise bare exceptions for damaged files.
        raise ModelError(f"cannot load {checkpoint.name}: {first_line(error)}") from error


def _without_padding(
    checkpoint: ModelFiles, head: Head, tokenizer: PairTokenizer, dtype: torch.dtype, device: torch.device, rank: int
) -> Network | None:
    """A network that lays its inputs end to end, if there is one for this model and device."""
    if device.type != "cpu" and not fused_attention.applies(device, best_dtype(device)):
        return None
    if isinstance(tokenizer, PromptTokenizer):
        from entail_core.encoder.shared_prefix import SharedPrefixReranker

        if SharedPrefixReranker.supports(checkpoint):
            return SharedPrefixReranker(checkpoint, tokenizer, dtype)
    elif PackedBert.supports(checkpoint) and not rank:  # peft adapts only transformers' models.
        return PackedBert(checkpoint, head)
    return None


def _passes_parity_check(network: Network, device: torch.device, training: bool) -> bool:
    shape = network.attention_shape
    if shape is None or not fused_attention.applies(device, best_dtype(device)):
        return True
    fault = fused_attention.parity_fault(shape, device, training)
    if fault:
        warn_once(f"The fast attention failed its parity check ({fault}). The slower one of transformers is used.")
    return fault is None
