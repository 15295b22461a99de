"""All that a plugin needs, under names that stay when the code behind them moves."""

from entail_core.cases import Case
from entail_core.errors import InputError
from entail_core.law.decision import Published
from entail_core.methods.base import Method, Training
from entail_core.methods.model import Model
from entail_core.methods.selection import Threshold
from entail_core.signals.base import CaseColumns, CaseSignal, Columns, Signal
from entail_core.signals.bm25 import Bm25
from entail_core.signals.stored import StoredArray

__all__ = [
    "Bm25",
    "Case",
    "CaseColumns",
    "CaseSignal",
    "Columns",
    "InputError",
    "Method",
    "Model",
    "Published",
    "Signal",
    "StoredArray",
    "Threshold",
    "Training",
]
