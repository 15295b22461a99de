"""Read a statement beside its source with a model of natural language inference (NLI)."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from entail_core.encoder.calibration import CALIBRATION_PAIRS
from entail_core.encoder.deberta import MAX_TOKENS, MarkedDeberta
from entail_core.encoder.delta import add_low_rank_delta
from entail_core.encoder.hardware import across_cores, best_device, has_onednn
from entail_core.encoder.inference import log_odds
from entail_core.encoder.model_files import ModelFiles
from entail_core.encoder.token_int8 import lower_to_int8
from entail_core.encoder.tokens import PairTokenizer, Tokens
from entail_core.errors import EntailError, ModelError, first_line

_NOT_SHARED, _SHARED, _SHARED_PHRASE = range(3)
"""A token's mark says whether the other text has it too, and whether it has it beside the same neighbour."""


class MarkedPair(NamedTuple):
    tokens: Tokens
    statement: slice
    """Where the statement's tokens are."""


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """Sums differ a little with the number of threads, and rounding to int8 would carry that into the results."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class NliReader:
    @_on_one_thread()
    def __init__(self, checkpoint: ModelFiles, delta: Mapping[str, np.ndarray]) -> None:
        try:
            self._tokenizer = PairTokenizer(checkpoint)
            self._contradiction_output = checkpoint.labels.index("contradiction")
            self.network = MarkedDeberta(checkpoint)
            add_low_rank_delta(self.network.state_dict(), delta)
        except EntailError:
            raise
        except Exception as error:  # tokenizers and safetensors raise bare exceptions for damaged files.
            raise ModelError(f"cannot load {checkpoint.name}: {first_line(error)}") from error

    @_on_one_thread()
    def for_inference(self) -> "NliReader":
        """Make this reader quick. It can then no longer be tuned."""
        device = best_device()
        self.network.to(device)
        if device.type == "cpu" and has_onednn():
            calibration = [self.marked(*pair) for pair in CALIBRATION_PAIRS]
            lower_to_int8(self.network, lambda: self.token_log_odds(calibration))
        return self

    def marked(self, statement: str, source: str) -> MarkedPair:
        encoded = self._tokenizer.encode([statement, source])
        ids, types = self._tokenizer.truncated(encoded[statement], encoded[source], MAX_TOKENS)
        # The input is [CLS] source [SEP] statement [SEP], and the statement's type begins after the first [SEP].
        start = list(types).index(1)
        first, second = list(ids[:start]), list(ids[start:])
        marks = _marks(first, second) + _marks(second, first)
        return MarkedPair(Tokens(first + second, marks), slice(start, len(ids)))

    def token_log_odds(self, pairs: Sequence[MarkedPair]) -> list[torch.Tensor]:
        """For each token, the log-odds that the source contradicts it. The first token speaks for the whole pair."""
        logits = self.network([pair.tokens for pair in pairs])
        return [log_odds(rows, self._contradiction_output) for rows in logits]

    def read(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float64]:
        """Two log-odds of a contradiction for each (statement, source): the whole pair's, and that of its words."""
        rows = across_cores(self._read_alone, [self.marked(*pair) for pair in pairs])
        return np.array(rows).reshape(-1, 2)

    @_on_one_thread()
    @torch.inference_mode()
    def _read_alone(self, pair: MarkedPair) -> tuple[float, float]:
        """A pair is a batch of its own, so that no other can change its result."""
        (tokens,) = self.token_log_odds([pair])
        return tokens[0].item(), tokens[pair.statement].logsumexp(0).item()


def _marks(ids: list[int], other_ids: list[int]) -> list[int]:
    shared = set(other_ids)
    shared_phrases = set(pairwise(other_ids))
    marks = [_SHARED if token in shared else _NOT_SHARED for token in ids]
    for index, phrase in enumerate(pairwise(ids)):
        if phrase in shared_phrases:
            marks[index] = marks[index + 1] = _SHARED_PHRASE
    return marks
