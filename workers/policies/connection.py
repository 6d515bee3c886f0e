"""An HTTP connection to the policy server.

It uses the standard library, which takes a fraction of httpx's time to import and for each request.
It also ignores any proxy, as it should, since features come from users' data.
"""

from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

import msgspec

from synthmill.workers.policies import tokens
from synthmill.workers.policies.wire import MODELS_ROUTE
from synthmill.workers.pool.flag import is_up

# It spares Ray Serve a task that watches each request's connection.
_HEADERS = {"X-Request-Disconnect-Disabled": "?1"}


class _Models(msgspec.Struct):
    models: list[str]


class Refused(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


FAILURES = OSError, HTTPException, Refused, ValueError, msgspec.DecodeError


class Connection:
    """It stays open between requests, and serves one at a time."""

    def __init__(self, url: str, timeout: float) -> None:
        parts = urlsplit(url)
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._http = kind(parts.hostname or "", parts.port or kind.default_port, timeout=timeout)
        self._root, self._headers = parts.path.rstrip("/"), _HEADERS | tokens.authorization()

    def open(self) -> None:
        if self._http.sock and is_up(self._http.sock.fileno()):
            self._http.close()  # An idle socket is readable only if the server has closed it.
        if not self._http.sock:
            self._http.connect()

    def close(self) -> None:
        self._http.close()

    def request(
        self, route: str, body: bytes | None = None, on_sent: Callable[[], None] = lambda: None
    ) -> bytes:
        """Posts the body, or else gets the route. Raises one of the FAILURES."""
        try:
            self.open()
            self._http.request("POST" if body else "GET", self._root + route, body, self._headers)
            on_sent()
            response = self._http.getresponse()
            if response.status != HTTPStatus.OK:
                raise Refused(response.status)
            return response.read()
        except FAILURES:
            self._http.close()
            raise


def served_models(connection: Connection) -> list[str]:
    """Their versions. Raises one of the FAILURES."""
    return msgspec.json.decode(connection.request(MODELS_ROUTE), type=_Models).models


def cause_of(error: Exception) -> str:
    """The cause for a log. Other errors may quote a header or a body, so they are only named."""
    if isinstance(error, Refused):
        is_unauthorized = error.status == HTTPStatus.UNAUTHORIZED
        return tokens.REFUSED if is_unauthorized else f"status {error.status}"
    name = type(error).__name__
    return f"{name}: {error}" if isinstance(error, OSError) else name
