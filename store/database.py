"""Connections and transactions, alike for Postgres and SQLite."""

import errno
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from hashlib import blake2b
from pathlib import Path
from threading import RLock
from typing import Any

import sqlalchemy
from platformdirs import user_data_path
from sqlalchemy import Connection, Engine, Float, Table, exc
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from synthmill.store.sqlite_erasure import Eraser
from synthmill.store.sqlite_space import DiskSpace, pragma

# Reads need no transaction, and `write` begins its own.
_ENGINE: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "pool_size": 8,
    "max_overflow": 8,
    "pool_timeout": 5,
    "pool_use_lifo": True,
}
# No timeout of Postgres's own ends a client that stalls in the middle of a statement.
_END_FROZEN = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = 'synthmill' AND datname = current_database() AND usename = current_user
      AND xact_start IS NOT NULL AND wait_event_type = 'Client'
      AND state_change < statement_timestamp() - interval '10 seconds'
"""
# A plain DatabaseError is how SQLite says that a file is damaged, or is no database.
_OUTAGES = "OperationalError", "InterfaceError", "InternalError", "DatabaseError"
_SQLITE_PRAGMAS = "journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"


class Unavailable(Exception):
    """The database can't be used for now. A write that raises this may still have been made."""


class Locked(Unavailable):
    """Another client has held a lock for too long."""


class DiskFull(Unavailable):
    """The database has no room for the write, which was not made. Deleting jobs makes room."""


class Refused(Unavailable):
    """The database answers, but its operator must first grant a right or repair the schema."""


class BadUrl(ValueError):
    """Its message never quotes the URL, which may hold a password."""


# Keyed by Postgres's SQLSTATE or its first two characters, SQLite's error name, or errno.
_KINDS: dict[object, type[Unavailable]] = {
    "55P03": Locked,
    **dict.fromkeys(["0A", "3F", "42"], Refused),
    **dict.fromkeys(["53100", "SQLITE_FULL", errno.ENOSPC, errno.EDQUOT, errno.EFBIG], DiskFull),
}


class Database:
    def __init__(self, url: str | None) -> None:
        """With no URL, it opens the SQLite file in the user's data folder."""
        self._engine = _create_engine(url)
        self.name = self._engine.url.database
        self.is_postgres = self._engine.name == "postgresql"
        # SQLite allows one writer, and has the others poll. A lock lets threads queue instead.
        self._writer: AbstractContextManager[Any] = nullcontext() if self.is_postgres else RLock()
        self._space = DiskSpace(Path(str(self.name)).resolve())  # Only SQLite uses these two.
        self._eraser = Eraser(self._space)
        if not self.is_postgres:
            sqlalchemy.event.listen(self._engine, "connect", self._set_up_sqlite)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection with no transaction. Outages are raised as `Unavailable`."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except exc.TimeoutError:
            raise Unavailable("all of this process's connections to it are busy") from None
        except (exc.DBAPIError, self._engine.dialect.loaded_dbapi.Error, OSError) as error:
            if unavailable := _translate(getattr(error, "orig", error)):
                raise unavailable from None
            raise

    @contextmanager
    def write(
        self, lock: str | None = None, shared: bool = False, timeout: int = 15
    ) -> Iterator[Connection]:
        """A transaction, which first waits for others that hold the named lock.

        This is an advisory lock, which Postgres grants in order of arrival, whereas shared locks on
        a row can starve an exclusive one. `timeout` is how many seconds to wait for any one
        lock, or 0 for no limit.
        """
        begin = "BEGIN IMMEDIATE"
        if self.is_postgres:
            begin = f"BEGIN; SET LOCAL lock_timeout = '{timeout}s'"
        if self.is_postgres and lock is not None:
            begin += f"; {_locking(lock, shared)}"
        with self._writer:
            try:
                with self.read() as connection, connection.begin():
                    if not self.is_postgres:
                        self._space.release_if_full()
                    connection.exec_driver_sql(begin)
                    yield connection
            except Locked:
                self.end_frozen_clients()
                raise
            except DiskFull:
                self._maintain_file(self._space.recover)
                raise

    def lock(self, connection: Connection, name: str) -> None:
        """Takes one more lock in a transaction. SQLite has one writer, and so needs none."""
        if self.is_postgres:
            connection.exec_driver_sql(_locking(name, shared=False))

    @contextmanager
    def erasing(self, lock: str | None = None) -> Iterator[Connection]:
        """A transaction that deletes users' data. Afterwards SQLite's log holds no copy of it.

        Postgres offers no such thing: only its vacuum and its reuse of logs overwrite old rows.
        """
        with self._writer:
            with self.write(lock) as connection:
                yield connection
            self._maintain_file(self._eraser.erase_now)

    def finish_erasing(self) -> None:
        """Erases any copies that `erasing` left because it is slow, or was blocked or cut short."""
        self._maintain_file(self._eraser.catch_up)
        self.reserve_room()  # A refused write may have released it.

    def reserve_room(self) -> None:
        """Sets aside the space that deleting will need if SQLite's disk fills, if there is room."""
        with suppress(Unavailable):
            self._maintain_file(self._space.fill_reserve)

    def turn_on_shrinking(self) -> None:
        """Makes a SQLite file return the space of deleted jobs to its disk."""
        self._maintain_file(self._space.turn_on_shrinking)

    def end_frozen_clients(self) -> None:
        """Frees the locks of any Synthmill process that froze or vanished in a transaction."""
        if self.is_postgres:
            with self.read() as connection:
                connection.exec_driver_sql(_END_FROZEN)

    def insert(self, connection: Connection, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
        """Inserts rows of plain values by the driver's fastest method."""
        columns = ", ".join(table.columns.keys())
        cursor: Any = connection.connection.cursor()
        if self.is_postgres:
            with cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            marks = ", ".join("?" * len(table.columns))
            with self._space.growing(_sqlite(connection)):
                cursor.executemany(f"INSERT INTO {table.name} ({columns}) VALUES ({marks})", rows)

    def close(self) -> None:
        self._engine.dispose()

    def _maintain_file(self, action: Callable[[sqlite3.Connection], None]) -> None:
        if not self.is_postgres:
            with self._writer, self.read() as connection:
                action(_sqlite(connection))

    def _set_up_sqlite(self, connection: sqlite3.Connection, _record: object) -> None:
        self._space.release_if_full()  # Even to read, SQLite must create a file for its locks.
        pragma(connection, "busy_timeout=30000")
        if not pragma(connection, "page_count"):
            connection.execute("PRAGMA auto_vacuum=FULL")
        for setting in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {setting}")


class Now(FunctionElement[float]):
    """The time in seconds on the database's clock, which is the same for every worker."""

    type = Float()
    inherit_cache = True


@compiles(Now)
def _compile_now(_: Now, compiler: SQLCompiler, **_options: Any) -> str:
    if compiler.dialect.name == "postgresql":
        return "date_part('epoch', statement_timestamp())"
    return "((julianday('now') - 2440587.5) * 86400)"


def _locking(name: str, shared: bool) -> str:
    number = int.from_bytes(blake2b(name.encode(), digest_size=7).digest())
    return f"SELECT pg_advisory_xact_lock{'_shared' * shared}({number})"


def _create_engine(text: str | None) -> Engine:
    if not text:
        folder = user_data_path("synthmill")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        return _sqlite_engine(folder / "synthmill.db")
    if re.match(r"postgres(ql)?(\+\w+)?://", text):
        from synthmill.store import postgres  # Its driver is an extra.

        try:
            return postgres.create_engine(text, **_ENGINE)
        except ValueError as error:
            raise BadUrl(str(error)) from None
    try:
        url = sqlalchemy.make_url(text)
    except (exc.ArgumentError, ValueError):
        url = sqlalchemy.URL.create("unreadable")
    if url.drivername == "sqlite" and url.database and url.database != ":memory:":
        return _sqlite_engine(Path(url.database))
    raise BadUrl("the database URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE")


def _sqlite_engine(path: Path) -> Engine:
    # Closing a file that the process has open in SQLite would drop SQLite's locks on it.
    if not path.exists():
        path.touch(0o600)  # SQLite gives its other files the same mode.
    return sqlalchemy.create_engine(sqlalchemy.URL.create("sqlite", database=str(path)), **_ENGINE)


def _sqlite(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _translate(error: BaseException) -> Unavailable | None:
    """The outage that a driver's error means, or None for a bug, such as a broken constraint."""
    if isinstance(error, OSError):
        return _KINDS.get(error.errno, Unavailable)(str(error))
    if sqlstate := getattr(error, "sqlstate", None):
        kind = _KINDS.get(sqlstate) or _KINDS.get(sqlstate[:2])
        message = str(error).partition("\n")[0]  # Postgres quotes rows on the lines after it.
    else:
        name = getattr(error, "sqlite_errorname", None)
        # Past a quota or a limit on a file's size, SQLite only says that a write failed.
        kind = DiskFull if name == "SQLITE_IOERR_WRITE" else _KINDS.get(name)
        message = " ".join(str(error).split())  # Psycopg has a line for each host that it tried.
    # Both drivers derive their errors from the DB-API's classes, and use its names.
    family = next(c.__name__ for c in type(error).__mro__ if c.__module__ in ("sqlite3", "psycopg"))
    kind = kind or (Unavailable if family in _OUTAGES else None)
    return kind(message) if kind else None
