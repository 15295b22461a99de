"""Legal case entailment. These names do the command line's work in this process, without Ray."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from entail_core.cases import Case as Case
    from entail_core.cases import make_case as make_case
    from entail_core.drafts.checker import Checker as Checker
    from entail_core.encoder.spec import Tuning as Tuning
    from entail_core.errors import EntailError as EntailError
    from entail_core.evaluation.metrics import measure as measure
    from entail_core.formats.decisions.inspection import inspect as inspect
    from entail_core.formats.inputs import read_cases as read_cases
    from entail_core.llm.settings import Llm as Llm
    from entail_core.methods.llm_stage import fit_llm as fit_llm
    from entail_core.methods.llm_stage import llm_usage as llm_usage
    from entail_core.methods.llm_stage import with_llm as with_llm
    from entail_core.methods.model import Model as Model
    from entail_core.methods.ready import load_model as load_model
    from entail_core.methods.training import train as train

# Imported on first use, so that `entail --help` loads no numerical library.
_MODULE_OF = {
    "Case": "cases",
    "make_case": "cases",
    "Checker": "drafts.checker",
    "EntailError": "errors",
    "measure": "evaluation.metrics",
    "inspect": "formats.decisions.inspection",
    "read_cases": "formats.inputs",
    "Llm": "llm.settings",
    "with_llm": "methods.llm_stage",
    "fit_llm": "methods.llm_stage",
    "llm_usage": "methods.llm_stage",
    "load_model": "methods.ready",
    "Model": "methods.model",
    "train": "methods.training",
    "Tuning": "encoder.spec",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return ["__version__", *_MODULE_OF]
