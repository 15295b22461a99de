"""spaCy's trained pipelines, which pip cannot install by name."""

from functools import cache
from typing import TYPE_CHECKING

from entail_core.errors import ModelError

if TYPE_CHECKING:
    from spacy.language import Language


@cache
def load_pipeline(name: str, exclude: tuple[str, ...]) -> "Language":
    import spacy

    if not spacy.util.is_package(name):
        raise ModelError(
            f"spaCy's {name} is not installed: run `python -m spacy download {name}`, "
            f"or install spacy-model-{name} from conda-forge"
        )
    return spacy.load(name, exclude=exclude)
