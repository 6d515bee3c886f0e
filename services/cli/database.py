"""The commands that manage the database. They import `store` only when called."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic, sleep
from typing import TYPE_CHECKING, Annotated

import typer

from synthmill.services.cli.flags import DatabaseUrl, notify, refuse

if TYPE_CHECKING:
    from synthmill.store.database import Database

app = typer.Typer()
keys = typer.Typer(no_args_is_help=True, help="Manage API keys.")
app.add_typer(keys, name="keys")

MAX_DAYS = 100_000
_CLUSTER_MODULES = {"celery", "kombu", "psycopg", "redis"}


@contextmanager
def refusing() -> Iterator[None]:
    """Turns the errors that the user can fix into a message and exit status 2."""
    from synthmill.store.database import BadUrl, DiskFull, Refused, Unavailable
    from synthmill.store.schema import WrongSchema

    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _CLUSTER_MODULES:
            raise
        refuse(
            "Postgres and Redis need an extra: run pip install '.[cluster]' in Synthmill's folder"
        )
    except DiskFull as error:
        refuse(f"the database's disk is full: {error}")
    except Refused as error:
        refuse(f"the database refused: {error}")
    except Unavailable as error:
        refuse(f"the database is unavailable: {error}")
    except (BadUrl, WrongSchema, OSError) as error:
        refuse(str(error))


def open_database(url: str | None, may_be_down: bool = False) -> "Database":
    """Opens the database, and checks its schema.

    SQLite is migrated as needed. Postgres is shared, so it is migrated only by `synthmill migrate`.
    """
    from synthmill.store.database import Database, Refused, Unavailable
    from synthmill.store.schema import check_schema, migrate

    database = Database(url)
    try:
        (check_schema if database.is_postgres else migrate)(database)
    except Unavailable as error:
        if isinstance(error, Refused) or not (may_be_down and database.is_postgres):
            raise
    return database


@app.command()
def migrate(
    database_url: DatabaseUrl = None,
    wait: Annotated[int, typer.Option(help="Seconds to wait for the database.", min=0)] = 0,
) -> None:
    """Set the database up, or bring it to this version."""
    from synthmill.store import schema
    from synthmill.store.database import Database, Refused, Unavailable

    start, last_cause = monotonic(), ""
    with refusing():
        database = Database(database_url)
        while True:
            try:
                schema.migrate(database)
                break
            except Unavailable as error:
                if isinstance(error, Refused) or monotonic() - start >= wait:
                    raise
                if str(error) != last_cause:
                    notify(f"waiting for the database: {error}")
                last_cause = str(error)
                sleep(1)
    notify("the database is up to date")


@app.command()
def expire(
    days: Annotated[float, typer.Argument(min=0, max=MAX_DAYS)], database_url: DatabaseUrl = None
) -> None:
    """Delete the jobs that ended more than DAYS ago, with their tasks and results."""
    from synthmill.store import jobs

    with refusing():
        notify(f"jobs deleted: {jobs.expire(open_database(database_url), days):,}")


@keys.command()
def create(
    owner: Annotated[str, typer.Argument(help="Keys with the same owner share jobs and limits.")],
    database_url: DatabaseUrl = None,
) -> None:
    """Print a new key. Once a key exists, every request needs one."""
    import regex

    from synthmill.store.keys import create_key

    if not regex.fullmatch(r"[\w.@+-]{1,100}", owner):
        refuse("an owner's name has up to 100 characters: letters, digits and any of _.@+-")
    with refusing():
        database = open_database(database_url)
        key_id, key = create_key(database, owner)
    print(key)
    notify(f"key {key_id} in {database.name} belongs to {owner}. It can't be shown again")


@keys.command("list")
def list_(database_url: DatabaseUrl = None) -> None:
    """Print each key's id, owner, time of creation and state."""
    from synthmill.store.keys import list_keys

    with refusing():
        for key in list_keys(open_database(database_url)):
            created, state = f"{key.created_at:%FT%TZ}", "revoked" if key.revoked_at else "valid"
            print(key.id, key.owner, created, state, sep="\t")


@keys.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="The id that `keys list` shows.")],
    database_url: DatabaseUrl = None,
) -> None:
    """Refuse a key from now on. Its owner's jobs stay."""
    from synthmill.store.keys import revoke_key

    with refusing():
        if not (key_id.isalnum() and revoke_key(open_database(database_url), key_id)):
            refuse("no valid key has this id: see `synthmill keys list`")
    notify(f"key {key_id} is revoked")
