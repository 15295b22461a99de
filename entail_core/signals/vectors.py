"""Texts as unit vectors. A vector column has the fragment in row 0, and then a row for each paragraph."""

from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from entail_core.cases import Case
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.spacy_models import load_pipeline
from entail_core.signals.stored import StoredCheckpoint

Vectors = NDArray[np.float32]
_NOT_THE_TOKENIZER = ("tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner")
_SMALLEST_NORM = np.float32(1e-12)
"""Keeps a text without any known word from dividing by zero."""


class WordVectors(CaseSignal):
    """The mean of a text's word vectors."""

    kind: Literal["word_vectors"] = "word_vectors"

    @property
    def gives(self) -> tuple[str, ...]:
        return ("_word_vectors",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"_word_vectors": np.vstack([_word_means((case.fragment,)), _word_means(case.paragraphs)])}


class SentenceVectors(CaseSignal):
    """A sentence-embedding model's vector."""

    kind: Literal["sentence_vectors"] = "sentence_vectors"
    uses_encoder: ClassVar[bool] = True
    checkpoint: StoredCheckpoint

    @property
    def gives(self) -> tuple[str, ...]:
        return ("_sentence_vectors",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        parts = [_embeddings(self.checkpoint, texts) for texts in ((case.fragment,), case.paragraphs)]
        return {"_sentence_vectors": np.vstack(parts)}


class EmbeddingCosine(CaseSignal):
    kind: Literal["embedding_cosine"] = "embedding_cosine"

    @property
    def needs(self) -> tuple[str, ...]:
        return ("_sentence_vectors",)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("embedding_cosine",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"embedding_cosine": cosines(columns["_sentence_vectors"])}


def cosines(vectors: Vectors) -> Vectors:
    return vectors[1:] @ vectors[0]


@lru_cache(maxsize=128)
def _word_means(texts: tuple[str, ...]) -> Vectors:
    pipeline = load_pipeline("en_core_web_md", _NOT_THE_TOKENIZER)
    table = pipeline.vocab.vectors
    word_vectors = np.asarray(table.data)
    sums = []
    for text in texts:
        rows = table.find(keys=[token.orth for token in pipeline.tokenizer(text)])
        known_rows = rows[rows >= 0].astype(int)
        sums.append(word_vectors[known_rows].sum(0))
    return _unit(sums)


@lru_cache(maxsize=128)
def _embeddings(checkpoint: Checkpoint, texts: tuple[str, ...]) -> Vectors:
    from entail_core.encoder.inference import embedder

    return _unit(embedder(checkpoint).embed(texts))


def _unit(vectors: Sequence[Vectors] | Vectors) -> Vectors:
    matrix = np.asarray(vectors, dtype=np.float32)
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), _SMALLEST_NORM)
