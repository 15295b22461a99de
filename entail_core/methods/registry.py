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
    method_type = method_class(spec)
    options = _parse_options(spec)
    known = [name for name in method_type.model_fields if name not in Method.model_fields]
    if unknown := [name for name in options if name not in known]:
        raise SettingError(f"{spec} has no option {unknown[0]!r}; it has {', '.join(known) or 'none'}")
    checkpoint = None
    if method_type.default_encoder:
        checkpoint = find_encoder(encoder or method_type.default_encoder)
    given_tuning = tuning.model_dump(exclude_unset=True) if tuning else {}
    full_tuning = method_type.default_tuning.model_copy(update=given_tuning)
    try:
        return method_type.model_validate({"name": spec, "encoder": checkpoint, "tuning": full_tuning, **options})
    except ValidationError as error:
        raise SettingError(f"{spec}: {first_problem(error)}") from error


def make_campaign(specs: Sequence[str], encoders: Sequence[PathLike], tunings: Sequence[Tuning]) -> list[Method]:
    """Every method with every tuning and, where it takes one, with every encoder. Repeats are dropped."""
    methods = []
    for tuning in tunings:
        for spec in specs:
            if encoders and method_class(spec).default_encoder:
                methods += [make_method(spec, encoder, tuning) for encoder in encoders]
            else:
                methods.append(make_method(spec, None, tuning))
    return list(dict.fromkeys(methods))


def _parse_options(spec: str) -> dict[str, str]:
    """An option without a value, such as `fitted`, is switched on."""
    _, _, listed = spec.partition(":")
    options = {}
    for option in listed.split(","):
        if not option.strip():
            continue
        name, equals_sign, value = option.strip().partition("=")
        options[name] = value if equals_sign else "true"
    return options
