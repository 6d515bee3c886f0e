"""Holds blocks on disk for the formats that must know a whole column before they write a cell."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile

from synthmill.services.files.writing.columns import Column

Blocks = Iterable[Sequence[Column]]


@contextmanager
def spooled(blocks: Blocks, surveys: Sequence[Callable[[Column], None]]) -> Iterator[Blocks]:
    """Shows all of each column to its survey, and then gives the blocks again."""
    with TemporaryFile() as spool:
        count = 0
        for columns in blocks:
            for survey, column in zip(surveys, columns, strict=True):
                survey(column)
            pickle.dump([column._replace(shown=None) for column in columns], spool, 5)
            count += 1
        spool.seek(0)
        yield (pickle.load(spool) for _ in range(count))
