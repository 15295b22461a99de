"""Cosines between bags of phrases (Rabelo, Kim and Goebel 2019, sections 3.1 and 3.2)."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Literal

import numpy as np

from entail_core.cases import Case
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.spacy_models import load_pipeline
from entail_core.text.terms import Floats, stem
from entail_core.text.vocabulary import STOP_WORDS

_Bags = list[Counter[str]]
_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|[^\w\s]")
_PARSED_CHARACTERS = 100_000
"""A longer text is parsed in pieces, as the parser needs about a gigabyte for this many characters."""
_PARSER_BATCH_SIZE = 16


class MultiWordTokens(CaseSignal):
    kind: Literal["multi_word_tokens"] = "multi_word_tokens"

    @property
    def gives(self) -> tuple[str, ...]:
        return ("multi_word_tokens",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"multi_word_tokens": _cosines(_token_bags, case)}


class NounPhrases(CaseSignal):
    kind: Literal["noun_phrases"] = "noun_phrases"

    @property
    def gives(self) -> tuple[str, ...]:
        return ("noun_phrases",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"noun_phrases": _cosines(_noun_phrase_bags, case)}


class Similarity(CaseSignal):
    """The paper's weighted mean of the two cosines, in which multi-word tokens count twice."""

    kind: Literal["similarity"] = "similarity"

    @property
    def needs(self) -> tuple[str, ...]:
        return ("multi_word_tokens", "noun_phrases")

    @property
    def gives(self) -> tuple[str, ...]:
        return ("similarity",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        return {"similarity": (2 * columns["multi_word_tokens"] + columns["noun_phrases"]) / 3}


def multi_word_tokens(text: str) -> Iterator[str]:
    """The runs of stemmed words between stop words and punctuation."""
    tokens = _TOKEN.findall(text.casefold().replace("’", "'"))
    for is_word, run in groupby(tokens, key=lambda token: token[0].isalnum() and token not in STOP_WORDS):
        if is_word:
            yield " ".join(map(stem, run))


@lru_cache(maxsize=128)
def _token_bags(texts: tuple[str, ...]) -> _Bags:
    return [Counter(multi_word_tokens(text)) for text in texts]


@lru_cache(maxsize=128)
def _noun_phrase_bags(texts: tuple[str, ...]) -> _Bags:
    parser = load_pipeline("en_core_web_sm", ("ner", "lemmatizer", "senter"))
    pieces = []
    for index, text in enumerate(texts):
        for start in range(0, len(text), _PARSED_CHARACTERS):
            pieces.append((text[start : start + _PARSED_CHARACTERS], index))
    bags: _Bags = [Counter() for _ in texts]
    for parsed, index in parser.pipe(pieces, as_tuples=True, batch_size=_PARSER_BATCH_SIZE):
        phrases = (" ".join(multi_word_tokens(chunk.text)) for chunk in parsed.noun_chunks)
        bags[index].update(phrase for phrase in phrases if phrase)
    return bags


def _cosines(bags_of: Callable[[tuple[str, ...]], _Bags], case: Case) -> Floats:
    (fragment,) = bags_of((case.fragment,))
    return np.array([_cosine(fragment, paragraph) for paragraph in bags_of(case.paragraphs)])


def _cosine(left: Counter[str], right: Counter[str]) -> float:
    dot_product = sum(count * right[phrase] for phrase, count in left.items() if phrase in right)
    if dot_product == 0:
        return 0.0
    return dot_product / (math.hypot(*left.values()) * math.hypot(*right.values()))
