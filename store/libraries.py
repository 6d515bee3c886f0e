"""Each owner's libraries. No query here reaches another owner's.

An unfinished job's library always exists: storing the job and deleting the library both take the
owner's lock, and each checks for the other.
"""

import re
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from synthmill.search.pipeline.finished import LibraryDocument
from synthmill.store.database import Database
from synthmill.store.sqlite_erasure import zero_rows
from synthmill.store.tables import is_active, jobs, libraries

_ID = re.compile(r"[\w.-]{1,200}")  # Postgres would fail on some other texts.

_OWN = libraries.c.owner == bindparam("whose")
_THIS = _OWN, libraries.c.id == bindparam("which")
_FACTS = select(*(column for column in libraries.columns if column.name != "body"))
_OWN_ACTIVE_JOBS = is_active, jobs.c.owner == bindparam("whose")
# It is one statement, so that a library is counted once even while its job ends.
_COUNT = select(
    select(func.count()).where(_OWN).scalar_subquery()
    + select(func.count())
    .where(*_OWN_ACTIVE_JOBS, jobs.c.learns_from.is_not(None))
    .scalar_subquery()
)


class NoSuchLibrary(Exception):
    pass


class LibraryConflict(Exception):
    """The owner must first delete a library, or end a job. The message says which."""


def owners_lock(owner: str) -> str:
    return f"owner {owner}"


def add_library(
    database: Database, owner: str, library: LibraryDocument, name: str | None, most: int
) -> tuple[Row[Any], bool]:
    """Returns the stored library, and whether it is new. One that was there keeps its name."""
    this = {"whose": owner, "which": library.id}
    with database.write(lock=owners_lock(owner)) as connection:
        if earlier := connection.execute(_FACTS.where(*_THIS), this).first():
            return earlier, False
        check_room_for_library(connection, owner, most)
        keep_library(database, connection, owner, library, name)
        return find_library(connection, owner, library.id), True


def keep_library(
    database: Database,
    connection: Connection,
    owner: str,
    library: LibraryDocument,
    name: str | None,
) -> None:
    """Inserts the library, unless the owner has it."""
    database.lock(connection, owners_lock(owner))
    if not connection.execute(_FACTS.where(*_THIS), {"whose": owner, "which": library.id}).first():
        facts = library.id, name, library.domain, library.functions, len(library.body)
        row = owner, *facts, str(datetime.now(UTC)), library.body
        database.insert(connection, libraries, [row])


def check_room_for_library(connection: Connection, owner: str, most: int) -> None:
    """A library that a job is still learning counts too."""
    if (count := connection.execute(_COUNT, {"whose": owner}).scalar_one()) >= most:
        raise LibraryConflict(
            f"you have {count:,} libraries, stored or being learned, and the limit is {most:,}"
        )


def find_library(connection: Connection, owner: str, library_id: str) -> Row[Any]:
    """Every column but the body."""
    return _one(connection, _FACTS, owner, library_id)


def read_library(connection: Connection, owner: str, library_id: str) -> bytes:
    return bytes(_one(connection, select(libraries.c.body), owner, library_id).body)


def list_libraries(database: Database, owner: str) -> list[Row[Any]]:
    """Newest first."""
    query = _FACTS.where(_OWN).order_by(libraries.c.created_at.desc(), libraries.c.id)
    with database.read() as connection:
        return list(connection.execute(query, {"whose": owner}))


def delete_library(database: Database, owner: str, library_id: str) -> None:
    """Raises LibraryConflict while an unfinished job names the library."""
    this = {"whose": owner, "which": library_id}
    names_it = jobs.c.settings.contains(f'"library":"{library_id}"', autoescape=True)
    with database.erasing(lock=owners_lock(owner)) as connection:
        find_library(connection, owner, library_id)
        users = select(jobs.c.id).where(*_OWN_ACTIVE_JOBS, names_it).limit(1)
        if job_id := connection.scalar(users, {"whose": owner}):
            raise LibraryConflict(f"job {job_id} uses this library: cancel it, or wait for its end")
        if not database.is_postgres:
            connection.execute(zero_rows(libraries, *_THIS), this)
        connection.execute(libraries.delete().where(*_THIS), this)
    database.reserve_room()


def _one(connection: Connection, query: Any, owner: str, library_id: str) -> Row[Any]:
    if _ID.fullmatch(library_id):
        this = {"whose": owner, "which": library_id}
        if row := connection.execute(query.where(*_THIS), this).first():
            return row
    raise NoSuchLibrary
