"""Score scc's test split with and without an LLM. Without --llm, a large general model's choices are replayed."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.accuracy import calibration_error, outcomes, p_value_cell
from benchmarks.pinpoints import data_argument, read_split
from benchmarks.replay import read_recording, replaying, words_in
from benchmarks.timing import header, row
from entail_core import Llm, Model, llm_usage, load_model, with_llm
from entail_core.cli import llm_options
from entail_core.evaluation.statistics import summarise
from entail_core.llm.choice import WhichParagraph
from entail_core.methods.llm_stage import fusion_of, graded_paragraphs, with_fitted_fusion
from entail_core.methods.results import Scored
from entail_core.signals.base import CaseFeatures, in_batches
from entail_core.signals.llm_choice import LlmChoice, reply_state


def decide(model: Model, features: Sequence[CaseFeatures]) -> list[Scored]:
    """The features keep the local signals, so a second model computes only its LLM stage."""
    return [scored for batch in in_batches(features) for scored in model.decide(batch)]


def questions_for(local: Sequence[Scored]) -> dict[str, WhichParagraph]:
    gate = LlmChoice(column="probability")
    questions = {scored.case.case_id: gate.question(scored.case, scored.scores) for scored in local}
    return {case_id: question for case_id, question in questions.items() if question}


def recorded(local: Sequence[Scored], recording: Sequence[dict[str, Any]]) -> AbstractContextManager[Llm]:
    """Another processor may round the local scores so that other paragraphs are shown. Those count as passed over."""
    questions = questions_for(local)
    cases = {scored.case.case_id: scored.case for scored in local}
    replies: dict[Any, Any] = {}
    for choice in recording:
        if question := questions.get(choice["case"]):
            shown = [cases[choice["case"]].paragraph_ids[paragraph.position] for paragraph in question.paragraphs]
            labels = dict(zip(shown, question.labels, strict=True))
            replies[question] = {
                field: [labels[name] for name in choice[field] if name in labels] for field in ("cited", "possible")
            }
    return replaying(replies)


def show_accuracy(local: Sequence[Scored], fused: Sequence[Scored]) -> None:
    is_asked = np.array([reply_state(scored.signals) is not None for scored in fused])
    header("Model", "Precision", "Recall", "F1", "95% interval", "p", "Best right, in doubt", "ECE of `confidence`")
    for name, results in {"`default`": local, "With the LLM": fused}.items():
        summary = summarise(outcomes(results))
        is_right = np.array([scored.case.labels[scored.scores.argmax()] for scored in results])
        row(
            name,
            summary["precision"],
            summary["recall"],
            summary["f1"],
            "-".join(f"{bound:.3f}" for bound in summary["f1_interval"]),
            "" if results is local else p_value_cell(results, local),
            float(is_right[is_asked].mean()),
            calibration_error(np.array([scored.scores.max() for scored in results]), is_right),
        )


def show_cost(local: Sequence[Scored]) -> None:
    questions = questions_for(local)
    words = sum(map(words_in, questions.values()))
    whole = sum(len(text.split()) for scored in local for text in (scored.case.fragment, *scored.case.paragraphs))
    click.echo(
        f"\nRequests for {len(questions)} of {len(local)} cases ({len(questions) / len(local):.0%}): "
        f"{words / len(questions):,.0f} words a request, and {words / len(local):,.0f} a case. "
        f"Whole decisions have {whole / len(local):,.0f} words a case, so the ratio is {words / whole:.3f}."
    )


@click.command(help=__doc__)
@data_argument
@click.option("--refit", is_flag=True, help="Instead, fit the fusion's default weights to the recorded training cases.")
@llm_options.llm
@llm_options.cache
def main(data: Path, refit: bool, llm: Llm | None) -> None:
    split = "train" if refit else "test"
    recording = read_recording(f"llm-scc-{split}.jsonl")
    cases = read_split(data, "scc", split)
    if refit:
        sample = {choice["case"] for choice in recording}
        cases = [case for case in cases if case.case_id in sample]
    features = [CaseFeatures(case) for case in cases]
    local = decide(load_model(), features)
    with nullcontext(llm) if llm else recorded(local, recording) as server:
        model = with_llm(load_model(), server)
        fused = decide(model, features)
    click.echo(f"Cases without a usable reply: {sum(llm_usage(model).problems.values())}")
    if refit:
        click.echo(fusion_of(with_fitted_fusion(model, graded_paragraphs(model, fused), server.model)))
    else:
        show_accuracy(local, fused)
        show_cost(local)


if __name__ == "__main__":
    main()
