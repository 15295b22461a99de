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
_LONGEST_EXCERPT = 30
_HASHED_TERMS = 1 << 18


class Support(CaseSignal):
    """The same for all of a case's pairs: the chance that the decision supports the fragment, from even odds against
    another decision on the same subject."""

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
        """Cases without an answer are the unsupported ones."""
        from sklearn.linear_model import LogisticRegression

        supported = [bool(pairs.case.entailing) for pairs in training]
        weights = np.zeros(len(FEATURES))
        if len(set(supported)) == 2:
            rows = np.array([_features(*pairs)[:-1] for pairs in training])
            centre, scale = rows.mean(0), np.maximum(rows.std(0), 0.1)
            fitted = LogisticRegression(C=0.1, class_weight="balanced").fit((rows - centre) / scale, supported)
            weights = np.append(fitted.coef_[0] / scale, fitted.intercept_ - fitted.coef_[0] @ (centre / scale))
        return cls(weights=dict(zip(FEATURES, weights.round(5).tolist(), strict=True)))

    @property
    def needs(self) -> tuple[str, ...]:
        return ("ranker", *OVERLAPS)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("support",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        log_odds = _features(case, columns) @ np.array([self.weights[name] for name in FEATURES])
        return {"support": sigmoid(np.full(len(case.paragraphs), log_odds))}


def right_and_wrong(cases: Sequence[Case]) -> list[Case]:
    """What `Support` is fitted to. Users also bring short decisions and unrelated ones, so these have both."""
    generator = np.random.default_rng(0)

    def excerpt(case: Case) -> Case:
        count = len(case.paragraphs)
        size = int(np.exp(generator.uniform(0, np.log(min(count, _LONGEST_EXCERPT)))))
        inside = case.labels.index(True) if case.entailing else generator.integers(count)
        first = max(0, inside - int(generator.integers(size)))
        ids, texts = case.paragraph_ids[first : first + size], case.paragraphs[first : first + size]
        return replace(case, paragraph_ids=ids, paragraphs=texts)

    wrong = with_wrong_decisions(cases)
    others = with_wrong_decisions(cases[::2], generator)
    return [*cases, *wrong, *map(excerpt, [*cases[::2], *others[::2]]), *others[1::2]]


def with_wrong_decisions(cases: Sequence[Case], at_random: np.random.Generator | None = None) -> list[Case]:
    """Each fragment with the decision most like its own, of those that its citing paragraph does not cite too."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfTransformer

    holders = list({case.decision_digest: case for case in cases}.values())
    place = {case.decision_digest: index for index, case in enumerate(holders)}
    terms = [decision_terms(case.paragraphs).content.term % _HASHED_TERMS for case in holders]
    cells = np.repeat(np.arange(len(terms)), list(map(len, terms))), np.concatenate(terms)
    counts = csr_array((np.ones(len(cells[0])), cells), (len(terms), _HASHED_TERMS))
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    likeness = (vectors @ vectors.T).toarray()

    def statement(case: Case) -> object:
        return (case.citing, case.citing_paragraph) if case.citing and case.citing_paragraph else case.fragment

    cited_too: dict[object, set[int]] = {}
    for case in cases:
        cited_too.setdefault(statement(case), set()).add(place[case.decision_digest])
    wrong = []
    for case in cases:
        own = likeness[place[case.decision_digest]]
        order = at_random.permutation(len(own)) if at_random else np.argsort(-own)
        # Two sources' copies of one decision differ a little.
        others = (holders[i] for i in order if own[i] < 0.95 and i not in cited_too[statement(case)])
        if other := next((each for each in others if not case.citing or each.cited != case.citing), None):
            texts = {name: getattr(other, name) for name in ("paragraph_ids", "paragraphs", "cited")}
            wrong.append(replace(case, entailing=(), **texts))
    return wrong


def _features(case: Case, columns: Columns) -> Floats:
    best = np.argmax(columns["ranker"])
    terms = len(fragment_terms(case.fragment).content.vocabulary[0])
    overlaps = np.sqrt([columns[name][best] for name in OVERLAPS])
    count = len(case.paragraphs)
    lead = (np.exp(columns["ranker"][best]) - 1 / count) * (1 - count**-0.5)  # To lead a few says little.
    return np.append(overlaps, [np.log(columns["terms_plain"][best] + 0.02), lead, np.log1p(terms), np.log(count), 1])
