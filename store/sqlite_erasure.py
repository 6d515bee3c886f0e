"""Removes the copies of deleted rows that SQLite's `secure_delete` leaves in its files.

The write-ahead log keeps earlier versions of pages until it is truncated. And when a deletion makes
SQLite move rows between pages, their old bytes may stay in a page's unused part. Only VACUUM clears
those, by rewriting the whole database while writers wait, so it is used on small ones only.
"""

import logging
from sqlite3 import Connection

from sqlalchemy import ColumnElement, LargeBinary, Table, Update, cast, func

from synthmill.store.sqlite_space import DiskSpace, bytes_in_use, empty_log

_log = logging.getLogger(__name__)

_MOST_BYTES_TO_REWRITE = 32 * 2**20
_USERS_TEXT = "body", "task_id", "program", "name"


def zero_rows(table: Table, *where: ColumnElement[bool]) -> Update:
    """An update to run before deleting rows, so that any bytes that the deletion moves are zeros.

    SQLite overwrites a row in place if its size stays the same.
    """
    columns = [column for column in table.columns if column.name in _USERS_TEXT]
    zeros = {c: func.zeroblob(func.length(cast(c, LargeBinary))) for c in columns}
    return table.update().where(*where).values(zeros)


class Eraser:
    def __init__(self, space: DiskSpace) -> None:
        self._space = space
        self._is_rewrite_due = True  # The previous process may have ended with a rewrite still due.

    def erase_now(self, connection: Connection) -> None:
        """Truncates the log after a deletion. Its cost doesn't depend on the database's size."""
        self._is_rewrite_due = True
        if not empty_log(connection):
            cause = "another program has a transaction open on the database"
            _log.warning("deleted data is not erased yet", extra={"cause": cause})

    def catch_up(self, connection: Connection) -> None:
        """Truncates the log, and rewrites a small database if anything was deleted from it."""
        is_small = bytes_in_use(connection) <= _MOST_BYTES_TO_REWRITE
        if empty_log(connection) and self._is_rewrite_due and is_small:
            self._is_rewrite_due = not self._space.rewrite(connection)
