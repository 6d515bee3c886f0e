"""Celery on Redis, which carries signals between the API and the workers.

A message holds no task, and is acknowledged on arrival: the database is the queue.
"""

import logging
import os
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from queue import Full, Queue
from threading import Thread

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from synthmill.store.database import BadUrl
from synthmill.workers.sharing.board import Board, connect
from synthmill.workers.signals import Invite, Signal, Wake

_log = logging.getLogger(__name__)

_NAMES = {Wake: "synthmill.wake", Invite: "synthmill.invite"}
_URL = r"rediss?://[^/]+(/\d*)?(\?.*)?"
_QUEUE = "synthmill"
_MESSAGE_SECONDS = 30
_MOST_MESSAGES = 1000
_SOCKET = {"socket_connect_timeout": 2, "socket_keepalive": True}


class Broker:
    def __init__(self, url: str) -> None:
        try:
            self._redis = connect(url if re.fullmatch(_URL, url) else "")
        except ValueError:
            raise BadUrl("the Redis URL must be redis[s]://:PASSWORD@HOST:PORT/NUMBER") from None
        # These belong to some other program, and Celery would put them before its settings.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        self._app = Celery("synthmill", broker=url, set_as_current=False, fixups=[])
        self._app.conf.update(
            accept_content=["json"],
            task_serializer="json",
            task_default_queue=_QUEUE,
            task_ignore_result=True,
            worker_enable_remote_control=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            # Nothing is ever delivered again, so nothing need be kept or held back.
            broker_transport_options=_SOCKET | {"ack_emulation": False},
            worker_prefetch_multiplier=0,
            # Celery, unlike the Redis client, checks no certificate unless it is told to.
            broker_use_ssl=url.startswith("rediss") and {"ssl_cert_reqs": "required"},
        )
        self._outbox: Queue[Signal | str] = Queue(maxsize=100)
        Thread(target=self._empty_outbox, daemon=True).start()

    def send(self, signal: Signal) -> None:
        """Never waits, and never fails: a signal that can't be sent is dropped."""
        with suppress(Full):
            self._outbox.put_nowait(signal)

    def erase_search(self, search: str) -> None:
        with suppress(Full):
            self._outbox.put_nowait(search)

    def flush(self, seconds: float) -> None:
        waiter = Thread(target=self._outbox.join, daemon=True)
        waiter.start()
        waiter.join(seconds)

    def consume(self, receive: Callable[[Signal], None]) -> None:
        """Run a Celery worker on this thread. It returns only if that fails."""
        for kind, name in _NAMES.items():

            def deliver(*fields: object, kind: Callable[..., Signal] = kind) -> None:
                receive(kind(*fields))

            self._app.task(deliver, name=name, shared=False, typing=False)
        self._app.set_current()
        # The tasks return at once, so they need no pool of Celery's. The searches have their own.
        self._app.WorkController(
            hostname=f"synthmill-{os.getpid()}@{socket.gethostname()}",
            pool_cls="solo",
            concurrency=1,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def _empty_outbox(self) -> None:
        options = _SOCKET | {"socket_timeout": 2, "max_retries": 0}
        while True:
            with self._app.connection_for_write(transport_options=options) as connection:
                try:
                    while True:
                        self._deliver(self._outbox.get(), connection)
                except (OperationalError, RedisError, OSError) as error:
                    _log.warning("a signal was not sent", extra={"cause": type(error).__name__})

    def _deliver(self, item: Signal | str, connection: object) -> None:
        try:
            if isinstance(item, str):
                Board(self._redis, item).erase()
            else:
                options = {"connection": connection, "expires": _MESSAGE_SECONDS, "retry": False}
                self._app.send_task(_NAMES[type(item)], tuple(item), **options)
                # A message expires only when it is read, so with no worker they would pile up.
                self._redis.ltrim(_QUEUE, 0, _MOST_MESSAGES - 1)
        finally:
            self._outbox.task_done()
