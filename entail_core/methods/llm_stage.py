"""An LLM as the last stage of any model: add it, let it ask, and fit its weight."""

from collections.abc import Iterable, Sequence

from entail_core.cases import Case
from entail_core.errors import SettingError
from entail_core.evaluation.folds import Fold, all_for_training
from entail_core.llm.asker import Asker, Asks
from entail_core.llm.settings import Llm
from entail_core.llm.usage import Usage
from entail_core.methods.model import Model
from entail_core.methods.results import Scored
from entail_core.methods.selection import Threshold
from entail_core.signals.base import Signal
from entail_core.signals.llm_choice import LlmChoice
from entail_core.signals.llm_fusion import FUSED, GradedParagraph, LlmFusion, RelativeScore

_MOST_FITTING_CASES = 600
"""About half of them are in doubt. The fusion has six weights, so more replies would not repay their cost."""
_EVEN_ODDS = 0.5
"""Only a case's best paragraph can have a `RelativeScore` this high, so the local answers stay as they were."""


def with_llm(model: Model, llm: Llm) -> Model:
    """This model, asking `llm` about the cases in doubt from this process. A wrong URL, key or model fails here."""
    return asking(with_llm_stage(model), llm.model, Asker.checked(llm))


def llm_usage(model: Model) -> Usage:
    """What a model from `with_llm` has asked so far."""
    askers = [signal.asker for signal in model.signals if isinstance(signal, LlmChoice) and signal.asker]
    return askers[0].usage() if askers else Usage()


def fit_llm(model: Model, cases: Iterable[Case], llm: Llm) -> Model:
    """Like `with_llm`, but the LLM gets the weight that its choices earn on these labelled cases."""
    labelled = [case for case in cases if case.entailing is not None]
    model = with_llm(model, llm)
    sample = fitting_sample(labelled, all_for_training(labelled, with_development=False))
    graded = graded_paragraphs(model, model.pipe(sample))
    if not graded:
        raise SettingError("the LLM gave no usable reply on a labelled case in doubt, so there is nothing to fit")
    return with_fitted_fusion(model, graded, llm.model)


def can_take_llm(model: Model) -> bool:
    """A threshold on scores that are not probabilities would mean nothing after the fusion."""
    if model.is_calibrated:
        return True
    return isinstance(model.rule, Threshold) and model.rule.threshold is None and model.rule.margin is None


def with_llm_stage(model: Model) -> Model:
    """The stage changes no answer until it is `asking`."""
    if fusion_of(model):
        return model
    if not can_take_llm(model):
        raise SettingError(
            f"{model.method} selects by a threshold on scores that are not probabilities, so an LLM cannot be added: "
            "use default, bm25, a reranker, or a model that was trained with the default method"
        )
    signals, column, rule = list(model.signals), model.score_column, model.rule
    if not model.is_calibrated:
        relative = RelativeScore(column=column)
        signals.append(relative)
        (column,) = relative.gives
        if isinstance(rule, Threshold) and not rule.has_a_test:
            rule = Threshold(threshold=_EVEN_ODDS, at_least=rule.at_least)
    return Model.of(model.method, [*signals, LlmChoice(column=column), LlmFusion(column=column)], FUSED, rule)


def asking(model: Model, llm: str, asker: Asks) -> Model:
    """The model, with its LLM stage asking the LLM of that name."""
    staged = with_llm_stage(model)
    signals = [signal.asking(llm, asker) if isinstance(signal, LlmChoice) else signal for signal in staged.signals]
    return _with_signals(staged, signals)


def fusion_of(model: Model) -> LlmFusion | None:
    return next((signal for signal in model.signals if isinstance(signal, LlmFusion)), None)


def fitting_sample(cases: Sequence[Case], fold: Fold) -> list[Case]:
    """The development cases come first, because an encoder is too sure of the others."""
    ordered = []
    for indices in (fold.development, fold.core):
        # Sorting by digest gives an arbitrary sample that does not depend on the cases' order.
        ordered += sorted((cases[index] for index in indices), key=lambda case: case.text_digest)
    return ordered[:_MOST_FITTING_CASES]


def graded_paragraphs(model: Model, scored: Iterable[Scored]) -> list[GradedParagraph]:
    fusion = fusion_of(model)
    assert fusion, "only a model with an LLM stage grades paragraphs"
    return [paragraph for result in scored for paragraph in fusion.graded(result.case, result.signals)]


def with_fitted_fusion(model: Model, graded: Sequence[GradedParagraph], llm: str) -> Model:
    signals = [
        LlmFusion.fit(signal.column, graded, llm) if isinstance(signal, LlmFusion) else signal
        for signal in model.signals
    ]
    return _with_signals(model, signals)


def _with_signals(model: Model, signals: Sequence[Signal]) -> Model:
    return Model.of(model.method, signals, model.score_column, model.rule)
