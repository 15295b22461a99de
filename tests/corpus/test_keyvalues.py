import random

import pytest

from entail_core.corpus.keyvalues import KeyValues
from entail_core.errors import OutputError
from entail_core.storage.location import Location


def test_it_is_a_dictionary_through_any_commits(tmp_path):
    generator, folder = random.Random(0), Location.of(tmp_path)
    store, expected = KeyValues(folder), {}
    for commit in range(60):
        for _ in range(generator.choice([1, 5, 40, 900])):
            key = f"{generator.choice('abc')}/{generator.randrange(1500)}"
            expected[key] = generator.choice([None, "x" * generator.randrange(400)])
            store.put(key, expected[key])
        store.flush(purge=commit % 25 == 24)
        store.delete_unused()
        store = KeyValues(folder, store.segments)
        assert {key: store.get(key) for key in expected} == expected
        assert store.scan("b/") == {k: value for k, value in expected.items() if k[0] == "b" and value is not None}
        assert len(store.segments) == len(list(tmp_path.iterdir())) <= 7


def test_a_missing_segment_is_named(tmp_path):
    store = KeyValues(Location.of(tmp_path))
    store.put("a", "1")
    store.flush()
    next(tmp_path.iterdir()).unlink()
    with pytest.raises(OutputError, match="the index is damaged at"):
        store.get("a")
