"""Every method by name."""

from collections.abc import Sequence

from pydantic import ValidationError

from entail_core import entry_points
from entail_core.encoder.spec import Tuning
from entail_core.errors import PluginError, SettingError
from entail_core.methods import ttcl, ua
from entail_core.methods.base import Method
from entail_core.methods.bm25 import Baseline
from entail_core.methods.cascade import Cascade
from entail_core.methods.ready import find_encoder
from entail_core.methods.ttcl_svm import TtclSvm
from entail_core.settings import first_problem
from entail_core.storage.location import PathLike

METHODS: dict[str, type[Method]] = {
    "default": Cascade,
    "bm25": Baseline,
    "ua": ua.Ua,
    "ua-mwt": ua.MultiWordTokensAlone,
    "ua-np": ua.NounPhrasesAlone,
    "ua-embedding": ua.EmbeddingAlone,
    "ua-bert": ua.BertAlone,
    "ttcl-128": ttcl.Ttcl128,
    "ttcl-256": ttcl.Ttcl256,
    "ttcl-512": ttcl.Ttcl512,
    "ttcl-vote": ttcl.TtclVote,
    "ttcl-svm": TtclSvm,
}


def method_class(spec: str) -> type[Method]:
    name = spec.partition(":")[0]
    found = entry_points.find("methods", name, METHODS)
    if found is None:
        known = ", ".join([*METHODS, *entry_points.offered("methods")])
        raise SettingError(f"no method {name!r}: choose from {known}, or install the plugin that has it")
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise PluginError(f"the entry point {name!r} in entail.methods must name a subclass of Method")
    return found


def make_method(spec: str, encoder: PathLike | None = None, tuning: Tuning | None = None) -> Method:
    """`spec` is a name with any options after a colon: `ua`, `ua:fitted`, `ua:threshold=0.25,min_bert=0.6`."""
    kind = method_class(spec)
    options = [option.strip().partition("=") for option in spec.partition(":")[2].split(",") if option.strip()]
    known = [name for name in kind.model_fields if name not in Method.model_fields]
    if unknown := [name for name, _, _ in options if name not in known]:
        raise SettingError(f"{spec} has no option {unknown[0]!r}; it has {', '.join(known) or 'none'}")
    checkpoint = kind.default_encoder and find_encoder(encoder or kind.default_encoder)
    given = {name: value if equals else "true" for name, equals, value in options}
    tuning = kind.default_tuning.model_copy(update=tuning.model_dump(exclude_unset=True) if tuning else {})
    try:
        return kind.model_validate({"name": spec, "encoder": checkpoint, "tuning": tuning, **given})
    except ValidationError as error:
        raise SettingError(f"{spec}: {first_problem(error)}") from error


def make_campaign(specs: Sequence[str], encoders: Sequence[PathLike], tunings: Sequence[Tuning]) -> list[Method]:
    """Every method with every tuning and, where it takes one, with every encoder."""
    methods = (
        make_method(spec, encoder, tuning)
        for tuning in tunings
        for spec in specs
        for encoder in (encoders if encoders and method_class(spec).default_encoder else [None])
    )
    return list(dict.fromkeys(methods))
