"""Find the signals, methods and readers that other installed packages offer."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal, TypeVar

from entail_core.errors import PluginError, first_line

T = TypeVar("T")
Group = Literal["signals", "methods", "readers"]

in_use: set[tuple[Group, str]] = set()
"""The plugins that this process has loaded. A job's workers need them too."""


def offered(group: Group) -> list[str]:
    return sorted(_declared(group))


def find(group: Group, name: str, built_in: Mapping[str, T]) -> T | None:
    """The built-in or installed thing of that name. Only a plugin that is asked for is imported."""
    declared = _declared(group).get(name, [])
    owners = [_package_of(entry_point) for entry_point in declared]
    if name in built_in:
        owners.append("entail")
    if len(owners) > 1:
        raise PluginError(
            f"{owners[0]} and {owners[1]} both have {name!r} among their {group}: rename or uninstall one"
        )
    if not declared:
        return built_in.get(name)
    return _load(group, name)


def package_offering(group: Group, name: str) -> str | None:
    """Its name and version."""
    return next(map(_package_of, _declared(group).get(name, ())), None)


@cache
def _load(group: Group, name: str) -> Any:
    (entry_point,) = _declared(group)[name]
    try:
        loaded = entry_point.load()
    except Exception as error:  # Importing another package's code may raise anything.
        raise PluginError(f"cannot load {name!r} from {_package_of(entry_point)}: {first_line(error)}") from error
    in_use.add((group, name))
    return loaded


@cache
def _declared(group: Group) -> dict[str, list[EntryPoint]]:
    by_name: dict[str, list[EntryPoint]] = {}
    for entry_point in entry_points(group=f"entail.{group}"):
        by_name.setdefault(entry_point.name, []).append(entry_point)
    return by_name


def _package_of(entry_point: EntryPoint) -> str:
    package = entry_point.dist
    return f"{package.name} {package.version}" if package else entry_point.module
