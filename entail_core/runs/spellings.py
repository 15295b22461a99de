"""One spelling for ids that several inputs write differently, such as `2` and `002`."""

from collections.abc import Sequence

from entail_core.formats.scores import cached_id_key


class Spellings:
    """The ids of one kind that have been seen so far. The first spelling of each stands."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._by_key: dict[object, str] = {}
        """Stays empty until an unknown spelling turns up, since most inputs agree."""

    def add(self, names: Sequence[str]) -> tuple[str, ...]:
        """Take in one input's ids, and return them as they were first spelled."""
        spelled = self.of(names)
        self._known.update(spelled)
        if self._by_key:
            for name in spelled:
                self._by_key.setdefault(cached_id_key(name), name)
        return spelled

    def of(self, names: Sequence[str]) -> tuple[str, ...]:
        """An id that has not been seen stays as it is."""
        if not self._known or self._known.issuperset(names):
            return tuple(names)
        if not self._by_key:
            self._by_key = {cached_id_key(name): name for name in sorted(self._known)}
        return tuple(name if name in self._known else self._by_key.get(cached_id_key(name), name) for name in names)

    def unseen(self, names: Sequence[str]) -> list[str]:
        return [name for name in self.of(names) if name not in self._known]
