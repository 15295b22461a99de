"""A stored run's answers as COLIEE's submission file."""

from entail_core.formats.submission import check_tag, format_submission
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.location import Location


def add_submission(run: OutputFolder, tag: str) -> Location:
    with run.reopened():
        answers: dict[str, list[str]] = {}
        for part in run.read_parts("cases", ["case_id", "selected"]):
            answers.update(zip(part["case_id"].to_pylist(), part["selected"].to_pylist(), strict=True))
        return run.add(f"submission-{check_tag(tag)}.txt", format_submission(answers, tag))
