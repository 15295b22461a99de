"""Sort more records than memory holds."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from entail_core.errors import OutputError

T = TypeVar("T")


class Spool(Generic[T]):
    """An external sort. It takes (key, record) pairs, and yields them once, in a stable order by key.

    The records wait in a temporary SQLite file that no other process can open and that vanishes with this one.
    """

    def __init__(self, records: Iterable[tuple[str, T]]) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE spool (key BLOB, record BLOB)")
        pickled = ((key.encode(errors="surrogatepass"), pickle.dumps(record)) for key, record in records)
        try:
            self._database.executemany("INSERT INTO spool VALUES (?, ?)", pickled)
            self._database.execute("CREATE INDEX by_key ON spool (key)")
        except sqlite3.OperationalError as error:
            raise OutputError(f"cannot sort the table in the temporary folder ({error}): set TMPDIR") from error

    def __iter__(self) -> Iterator[tuple[str, T]]:
        try:
            for key, record in self._database.execute("SELECT key, record FROM spool ORDER BY key, rowid"):
                yield key.decode(errors="surrogatepass"), pickle.loads(record)
        finally:
            self._database.close()
