"""What the routes work with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from synthmill.services.api.models import Limits
from synthmill.store.database import Database
from synthmill.store.leases import Queue
from synthmill.store.schema import check_schema
from synthmill.workers.signals import Wake


@dataclass
class Context:
    database: Database
    limits: Limits
    is_loopback: bool
    wake: Callable[[Wake], None]
    is_stopping: Callable[[], bool]
    _schema_is_right: bool = False

    @property
    def queue(self) -> Queue:
        return Queue(self.database)

    def check_database(self) -> None:
        """The server may have started while the database was down."""
        if not self._schema_is_right:
            check_schema(self.database)
            self._schema_is_right = True


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Server = Annotated[Context, Depends(_context)]
