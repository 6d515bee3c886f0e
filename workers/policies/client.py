"""Sends requests to the policy server in bundles, and backs off for a while after a failure."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from http import HTTPStatus
from time import perf_counter
from typing import Any, NamedTuple

import msgspec

from synthmill.search.core.networks import Model, Request
from synthmill.workers.policies import wire
from synthmill.workers.policies.connection import (
    FAILURES,
    Connection,
    Refused,
    cause_of,
    served_models,
)
from synthmill.workers.pool.messages import ServerFault

_log = logging.getLogger(__name__)

_CONCURRENT_BUNDLES = 4
_BACK_OFF_SECONDS = 5
_SECONDS_BETWEEN_LISTINGS = 10


class Reply(NamedTuple):
    scores: Any
    seconds: float  # The round trip of the request's bundle.
    batch: int  # The size of the batch that the server ran, including other requests' rows.


class _Bundle:
    """Requests, for any models, that share one round trip."""

    def __init__(self) -> None:
        self.requests: list[msgspec.Raw] = []
        self.bytes = 0
        self.replies: Future[list[Reply] | ServerFault] | None = None  # None until it is sent.
        self.waited = 0.0  # How long it has kept the process from searching.


class _OfAThread(threading.local):
    bundle: _Bundle | None = None  # The one that takes this thread's next request.
    connection: Connection | None = None


class PolicyClient:
    """One process's connection to the policy server. All its searches share it."""

    def __init__(self, url: str, timeout: float) -> None:
        self.timeout = timeout
        # The models whose answers have matched the local network's.
        self.trusted: set[Model] = set()
        self._url, self._cause = url, ""
        self._own = _OfAThread()
        # Other threads do the talking, so that no step of it can outlast a search's patience.
        self._threads = ThreadPoolExecutor(_CONCURRENT_BUNDLES)
        self._fault: ServerFault | None = None
        self._retry_at = self._list_at = 0.0
        self._served: list[str] = []

    @property
    def fault(self) -> ServerFault | None:
        """Why the client is backing off, or None if the server can be asked."""
        return self._fault if perf_counter() < self._retry_at else None

    def served(self, waits: bool) -> list[str]:
        """The versions that the server last listed. Unless it `waits`, that is at first none."""
        if perf_counter() >= self._list_at:
            self._list_at = perf_counter() + _SECONDS_BETWEEN_LISTINGS
            wait([self._threads.submit(self._list)], self.timeout if waits else 0)
        return self._served

    def ask(self, version: str, request: Request, timeout: float) -> "Call":
        """The request goes out when its bundle is full, or when someone waits for that."""
        encoded, bundle = wire.encode_request(version, request), self._own.bundle
        if bundle and not bundle.replies and bundle.bytes + len(encoded) >= wire.MOST_BYTES:
            self.send(bundle, timeout)
        if not bundle or bundle.replies:
            bundle = self._own.bundle = _Bundle()
        bundle.requests.append(encoded)
        bundle.bytes += len(encoded) + 1
        call = Call(self, bundle, timeout)
        if len(bundle.requests) == wire.MOST_REQUESTS:
            self.send(bundle, timeout)
        return call

    def send(self, bundle: _Bundle, timeout: float) -> None:
        """Returns once the bundle is on its way, since a search would keep the GIL from it."""
        start, sent = perf_counter(), threading.Event()
        bundle.replies = self._threads.submit(self._post, bundle.requests, sent)
        sent.wait(timeout)
        self._own.bundle = None
        bundle.waited += perf_counter() - start

    def round_trip(self, version: str, request: Request) -> float | None:
        """The seconds that the server takes for this request alone, or None if it fails."""
        replies = self._post([wire.encode_request(version, request)], threading.Event())
        if isinstance(replies, str):
            self.back_off(replies)
            return None
        return replies[0].seconds

    def back_off(self, fault: ServerFault) -> None:
        self._own.bundle = None
        if not self.fault:
            self._fault, self._retry_at = fault, perf_counter() + _BACK_OFF_SECONDS
            state = f"can't be used ({self._cause})" if fault == "down" else f"is {fault}"
            _log.warning(f"the policy server {state}: networks run in the process")

    def _list(self) -> None:
        with suppress(*FAILURES), closing(Connection(self._url, self.timeout + 1)) as connection:
            self._served = served_models(connection)

    def _post(
        self, requests: list[msgspec.Raw], sent: threading.Event
    ) -> list[Reply] | ServerFault:
        try:
            self._own.connection = self._own.connection or Connection(self._url, self.timeout + 1)
            self._own.connection.open()
            start, body = perf_counter(), wire.encode_bundle(requests)
            reply = self._own.connection.request(wire.SCORES_ROUTE, body, sent.set)
            answers = zip(wire.decode_reply(reply), requests, strict=True)
            return [Reply(scores, perf_counter() - start, batch) for (scores, batch), _ in answers]
        except FAILURES as error:
            self._cause = cause_of(error)
            is_mismatched = isinstance(error, Refused) and error.status == HTTPStatus.CONFLICT
            return "mismatched" if is_mismatched else "down"
        finally:
            sent.set()


class Call:
    """The newest request of a bundle."""

    def __init__(self, client: PolicyClient, bundle: _Bundle, timeout: float) -> None:
        self._client, self._bundle, self._timeout = client, bundle, timeout
        self._place = len(bundle.requests) - 1

    @property
    def is_ready(self) -> bool:
        """Whether `wait` would return at once."""
        replies = self._bundle.replies
        is_late = self._bundle.waited >= self._timeout
        return bool((replies and replies.done()) or is_late or self._client.fault)

    @property
    def share_of_wait(self) -> float:
        """The seconds of searching that this request has cost the process."""
        return self._bundle.waited / len(self._bundle.requests)

    def wait(self) -> Reply | ServerFault:
        """Only the time in which the process has nothing else to do counts towards the timeout."""
        bundle, fault = self._bundle, self._client.fault
        if not bundle.replies and not fault:
            self._client.send(bundle, self._timeout)
        start, seconds = perf_counter(), 0 if fault else self._timeout - bundle.waited
        try:
            replies = bundle.replies.result(seconds) if bundle.replies else fault or "slow"
        except TimeoutError:
            replies = fault or "slow"
        bundle.waited += perf_counter() - start
        return replies if isinstance(replies, str) else replies[self._place]
