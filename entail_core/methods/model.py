"""A model computes signals and selects the answers. Its folder holds JSON and safetensors, and never code."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from pydantic import ValidationError, model_validator

from entail_core.cases import Case
from entail_core.errors import ModelError, OutputError, first_line
from entail_core.methods.results import Scored, pairs_table
from entail_core.methods.selection import AnyRule, Rule, chosen_rule, ranks
from entail_core.settings import Settings, first_problem
from entail_core.signals.base import CaseFeatures, Signal, Step, chain, compute, in_batches
from entail_core.signals.contradiction import BestParagraph, Contradiction, shipped_contradiction
from entail_core.signals.registry import AnySignal
from entail_core.signals.stored import STORED_NAME, ModelFolder
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike

FORMAT_VERSION = 1
MODEL_FILE = "model.json"


class Model(Settings):
    method: str
    signals: tuple[AnySignal, ...]
    score_column: str
    """The column that ranks the paragraphs, and is stored as `score`."""
    rule: AnyRule

    @classmethod
    def of(cls, method: str, signals: Sequence[Signal], score_column: str, rule: Rule) -> "Model":
        return cls.model_validate({"method": method, "signals": signals, "score_column": score_column, "rule": rule})

    @model_validator(mode="after")
    def _has_its_columns(self) -> Self:
        given = {name for step in self.steps for name in step.signal.gives}
        if missing := {self.score_column, *self.rule.needs} - given:
            raise ValueError(f"no signal gives the column {min(missing)}")
        return self

    @cached_property
    def steps(self) -> list[Step]:
        return chain(self.signals)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.model_dump_json())

    @property
    def uses_encoder(self) -> bool:
        return any(signal.uses_encoder for signal in self.signals)

    @property
    def encoder_folders(self) -> list[Location | None]:
        """Each encoder's folder, or None for one that is on the hub."""
        return [signal.checkpoint.location for signal in self.signals if hasattr(signal, "checkpoint")]

    @property
    def is_calibrated(self) -> bool:
        """Whether the scores are probabilities that were fitted to labelled cases."""
        return any(signal.is_calibrated and self.score_column in signal.gives for signal in self.signals)

    def with_rule(self, **choices: float) -> "Model":
        """This model with the rule that `top`, `threshold`, `margin` and `at_least` set."""
        if not choices:
            return self
        return Model.of(self.method, self.signals, self.score_column, chosen_rule(self.rule, choices))

    def with_contradiction(self) -> "Model":
        """This model with one more column, `contradiction`, for each case's best paragraph. It changes no answer."""
        if any(isinstance(signal, Contradiction) for signal in self.signals):
            return self
        signals = [*self.signals, BestParagraph(by=self.score_column), shipped_contradiction()]
        return Model.of(self.method, signals, self.score_column, self.rule)

    def pipe(self, cases: Iterable[Case]) -> Iterator[Scored]:
        """Score a stream of cases in this process, in order."""
        for batch in in_batches(map(CaseFeatures, cases)):
            yield from self.decide(batch)

    def score(self, cases: Iterable[Case]) -> pa.Table:
        """One row a candidate, as `entail score` writes to `pairs/`."""
        return pairs_table(list(self.pipe(cases)), self.columns)

    def predict(self, cases: Iterable[Case]) -> dict[str, list[str]]:
        """The selected paragraphs' ids for each case id, best first."""
        return {scored.case.case_id: scored.answers for scored in self.pipe(cases)}

    @property
    def columns(self) -> list[str]:
        """The signals that are stored beside the score."""
        return [name for signal in reversed(self.signals) for name in signal.gives if not name.startswith("_")]

    def decide(self, batch: Sequence[CaseFeatures]) -> list[Scored]:
        """Compute the signals that the cases still lack, then rank each case's paragraphs and select its answers."""
        decided = []
        for case, columns in compute(self.steps, batch):
            scores = columns[self.score_column].astype(float)
            if not np.isfinite(scores).all():
                raise ModelError(f"{self.method} gave case {case.case_id} a score that is NaN or infinite")
            decided.append(Scored(case, columns, scores, ranks(scores), self.rule.select(scores, columns)))
        return decided

    def save(self, folder: PathLike | Location, *, overwrite: bool = False, copy_hub_models: bool = True) -> None:
        """Write a folder that can be copied to another machine and loaded there."""
        location = Location.of(folder)
        require_room_for_model(location, overwrite)
        file = location / MODEL_FILE
        old_text = file.read().decode(errors="replace") if file.exists() else ""
        # Dumping also writes the arrays and encoders. model.json comes last, so the folder is always a whole model.
        content = self.model_dump(mode="json", context=ModelFolder(location, copy_hub_models))
        text = json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1) + "\n"
        file.write(text.encode())
        _delete_replaced_files(location, old_text, text)

    @classmethod
    def load(cls, folder: PathLike | Location) -> "Model":
        location = Location.of(folder)
        try:
            content = dict(json.loads((location / MODEL_FILE).read()))
            version = content.pop("format_version", 0)
            if version > FORMAT_VERSION:
                raise ModelError(f"{location} has format version {version}: upgrade entail to read it")
            return cls.model_validate(content, context=ModelFolder(location))
        except ValidationError as error:
            raise ModelError(f"{location / MODEL_FILE} is damaged: {first_problem(error)}") from error
        except (OSError, TypeError, ValueError) as error:
            raise ModelError(f"cannot read {location / MODEL_FILE}: {first_line(error)}") from error


def _delete_replaced_files(folder: Location, old_text: str, new_text: str) -> None:
    """Delete the arrays and encoders that the old model.json named and the new one does not."""
    for name in set(STORED_NAME.findall(old_text)) - set(STORED_NAME.findall(new_text)):
        if name.startswith("encoder"):
            (folder / name).delete_folder()
        else:
            (folder / name).delete_file()


def require_room_for_model(location: Location, overwrite: bool) -> None:
    if location.exists() and not location.is_folder():
        raise OutputError(f"{location} is a file, not a folder")
    if (location / MODEL_FILE).exists() and not overwrite:
        raise OutputError(f"{location} already holds a model: choose another folder, or pass --overwrite")
