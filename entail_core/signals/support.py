"""Whether this is the right decision at all. A ranker only shares probability out among its paragraphs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import field_validator

from entail_core.cases import Case
from entail_core.signals.base import CaseColumns, CaseSignal, Columns
from entail_core.signals.listwise import sigmoid
from entail_core.signals.overlap import OVERLAPS
from entail_core.text.terms import Floats, decision_terms, fragment_terms

FEATURES = (*OVERLAPS, "log_terms_plain", "best_lead", "log_fragment_terms", "log_paragraphs", "constant")

# Saved models were fitted with the next value, so changing it needs a new `kind`.
_SHARE_FLOOR = 0.02
"""Keeps the logarithm finite where the best paragraph holds none of the fragment's terms."""

_MIN_SCALE = 0.1
"""Keeps a feature that hardly varies from being blown up when the features are standardised."""
_INVERSE_L2_PENALTY = 0.1
"""scikit-learn's C."""
_WEIGHT_DECIMALS = 5
_MAX_EXCERPT_PARAGRAPHS = 30
_HASHED_TERMS = 1 << 18
"""The width of a decision's TF-IDF vector."""
_SAME_DECISION_COSINE = 0.95
"""Two sources' copies of one decision differ a little, so decisions this alike are taken to be the same."""


class Support(CaseSignal):
    """Gives the chance that the decision supports the fragment, which is the same for all of a case's pairs.

    The chance assumes even odds between the right decision and another one on the same subject.
    """

    kind: Literal["support"] = "support"
    weights: dict[str, float]

    @field_validator("weights")
    @classmethod
    def _one_for_each_feature(cls, weights: dict[str, float]) -> dict[str, float]:
        if odd := set(weights) ^ set(FEATURES):
            raise ValueError(f"the weights do not fit the features, at {min(odd)}")
        return weights

    @classmethod
    def fit(cls, training: Sequence[CaseColumns]) -> "Support":
        """Cases without an answer are the unsupported ones. Unless both kinds occur, every weight is 0."""
        is_supported = [bool(case.entailing) for case, _ in training]
        if any(is_supported) and not all(is_supported):
            without_constant = np.array([_features(case, columns)[:-1] for case, columns in training])
            weights = _logistic_regression(without_constant, is_supported)
        else:
            weights = np.zeros(len(FEATURES))
        return cls(weights=dict(zip(FEATURES, weights.round(_WEIGHT_DECIMALS).tolist(), strict=True)))

    @property
    def needs(self) -> tuple[str, ...]:
        return ("ranker", *OVERLAPS)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("support",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        log_odds = _features(case, columns) @ np.array([self.weights[name] for name in FEATURES])
        return {"support": sigmoid(np.full(len(case.paragraphs), log_odds))}


def support_training_cases(cases: Sequence[Case]) -> list[Case]:
    """What `Support` is fitted to: each fragment with its own decision, and with a similar but wrong one.

    Users also bring short decisions and unrelated ones, so some fragments get an excerpt or a random decision too.
    """
    generator = np.random.default_rng(0)
    every_other_case = cases[::2]
    similar = with_wrong_decisions(cases)
    unrelated = with_wrong_decisions(every_other_case, generator)
    excerpts = [_excerpt(case, generator) for case in [*every_other_case, *unrelated[::2]]]
    return [*cases, *similar, *excerpts, *unrelated[1::2]]


def with_wrong_decisions(cases: Sequence[Case], at_random: np.random.Generator | None = None) -> list[Case]:
    """Give each fragment the decision that is most like its own, or a random one, in place of its own.

    A decision that the same statement also cites is not wrong. A case that has no wrong decision is left out.
    """
    # One case stands for each distinct decision.
    decisions = list({case.decision_digest: case for case in cases}.values())
    index_of = {case.decision_digest: index for index, case in enumerate(decisions)}
    all_cosines = _tfidf_cosines(decisions)
    cited_by: dict[object, set[int]] = {}
    for case in cases:
        cited_by.setdefault(_statement_key(case), set()).add(index_of[case.decision_digest])

    wrong = []
    for case in cases:
        cosines = all_cosines[index_of[case.decision_digest]]
        also_cited = cited_by[_statement_key(case)]
        order = at_random.permutation(len(decisions)) if at_random else np.argsort(-cosines)
        for index in order:
            other = decisions[index]
            is_the_citing_decision = bool(case.citing) and other.cited == case.citing
            if cosines[index] < _SAME_DECISION_COSINE and index not in also_cited and not is_the_citing_decision:
                wrong.append(_with_decision_of(case, other))
                break
    return wrong


def _with_decision_of(case: Case, other: Case) -> Case:
    return replace(
        case, paragraph_ids=other.paragraph_ids, paragraphs=other.paragraphs, cited=other.cited, entailing=()
    )


def _statement_key(case: Case) -> object:
    """Equal for the cases that come from one citing paragraph or, where that is not known, share a fragment."""
    if case.citing and case.citing_paragraph:
        return (case.citing, case.citing_paragraph)
    return case.fragment


def _tfidf_cosines(cases: Sequence[Case]) -> Floats:
    """The cosine between every two of the cases' decisions."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfTransformer

    terms = [decision_terms(case.paragraphs).content.term % _HASHED_TERMS for case in cases]
    rows = np.repeat(np.arange(len(cases)), list(map(len, terms)))
    counts = csr_array((np.ones(len(rows)), (rows, np.concatenate(terms))), (len(cases), _HASHED_TERMS))
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    return (vectors @ vectors.T).toarray()


def _excerpt(case: Case, generator: np.random.Generator) -> Case:
    """The case with only a run of its paragraphs, of log-uniform length, that holds its first answer if it has one."""
    count = len(case.paragraphs)
    size = int(np.exp(generator.uniform(0, np.log(min(count, _MAX_EXCERPT_PARAGRAPHS)))))
    anchor = case.labels.index(True) if case.entailing else generator.integers(count)
    first = max(0, anchor - int(generator.integers(size)))
    kept = slice(first, first + size)
    return replace(case, paragraph_ids=case.paragraph_ids[kept], paragraphs=case.paragraphs[kept])


def _logistic_regression(rows: Floats, labels: Sequence[bool]) -> Floats:
    """The weights and then the intercept. They are fitted on standardised features, but apply to the raw ones."""
    from sklearn.linear_model import LogisticRegression

    centre = rows.mean(0)
    scale = np.maximum(rows.std(0), _MIN_SCALE)
    regression = LogisticRegression(C=_INVERSE_L2_PENALTY, class_weight="balanced").fit((rows - centre) / scale, labels)
    weights = regression.coef_[0]
    return np.append(weights / scale, regression.intercept_ - weights @ (centre / scale))


def _features(case: Case, columns: Columns) -> Floats:
    """How well the ranker's best paragraph matches, in the order of `FEATURES`."""
    best = np.argmax(columns["ranker"])
    paragraph_count = len(case.paragraphs)
    distinct_terms, _ = fragment_terms(case.fragment).content.vocabulary
    overlaps = np.sqrt([columns[name][best] for name in OVERLAPS])
    log_terms_plain = np.log(columns["terms_plain"][best] + _SHARE_FLOOR)
    best_lead = _lead(np.exp(columns["ranker"][best]), paragraph_count)
    return np.append(overlaps, [log_terms_plain, best_lead, np.log1p(len(distinct_terms)), np.log(paragraph_count), 1])


def _lead(share: float, paragraph_count: int) -> float:
    """How far a paragraph's share exceeds an even one. It is discounted, because to lead only a few says little."""
    return (share - 1 / paragraph_count) * (1 - paragraph_count**-0.5)
