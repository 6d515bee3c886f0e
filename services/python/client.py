"""A client for the HTTP API."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from os import PathLike, environ
from random import uniform
from secrets import token_hex
from tempfile import TemporaryFile
from time import monotonic, sleep
from typing import IO, TYPE_CHECKING, Any, Self
from urllib.parse import quote

import httpx

from synthmill.search.program.errors import InvalidTask
from synthmill.services.files.tokens import Token, find_token, is_loopback
from synthmill.services.python.library import as_library, task_line

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

Json = dict[str, Any]
_Body = Callable[[], bytes | Iterator[bytes]]  # Gives a request's body afresh for each attempt.

# The wait for a server that has never answered is short, since its address is probably wrong.
_FIRST_SECONDS = 5
_WAIT_SECONDS = 2
_RETRIED_STATUSES = None, 429, 502, 503, 504  # None stands for a failed connection.
_JSON = {"Content-Type": "application/json"}
_NO_READ_TIMEOUT = httpx.Timeout(60, connect=5, read=None)


class ServerError(Exception):
    """The server refused a request. If `status` is None, it was out of reach for too long."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """A connection to a Synthmill server, which retries the requests that fail for a while.

    It retries for `patience` seconds, as during a restart of the server, and for as long as it
    takes if the backlog is full. `notify` is called once for each such wait. With no key, it sends
    the token of a server that this account runs on this machine. In each method, `settings` are the
    defaults for the job's tasks. Their `library` is a stored one's id, or else a `Library` or a
    folder's `Path`, which is uploaded.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        patience: float = 300,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        key = (api_key or environ.get("SYNTHMILL_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise ValueError("the API key has characters that no key has")
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or (address.port or 0) >> 16:
            raise ValueError("the server's URL must be like http://127.0.0.1:8000")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # A proxy named in the environment is meant for other hosts, and must not see a local
        # server's token or tasks.
        direct = httpx.HTTPTransport() if is_loopback(address.host) else None
        timeout = httpx.Timeout(60, connect=5)
        self._http = httpx.Client(
            base_url=address, headers=headers, timeout=timeout, transport=direct
        )
        self._prefers_token = not key
        self.patience, self._notify = patience, notify
        self._has_answered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def solve_task(self, task: Mapping[str, Any], **settings: Any) -> Json:
        """Solves one task, ahead of batch work, and returns its result."""
        body = task_line(task).encode()
        return self._post("/v1/solve", lambda: body, settings, _JSON)

    def submit(
        self, tasks: Iterable[Mapping[str, Any]], name: str | None = None, **settings: Any
    ) -> Json:
        """Returns the job once the tasks are stored. Raises InvalidTask if one is not JSON."""
        if isinstance(tasks, Mapping | str):
            raise TypeError("submit takes several tasks: see also solve_task and submit_file")
        with TemporaryFile() as file:
            for number, task in enumerate(tasks, 1):
                try:
                    file.write(f"{task_line(task)}\n".encode())
                except InvalidTask as error:
                    raise InvalidTask(f"task {number}: {error}") from None
            return self.submit_file(file, name, **settings)

    def submit_file(self, file: IO[bytes], name: str | None = None, **settings: Any) -> Json:
        """Like `submit`, for a seekable file of JSON Lines."""

        def blocks() -> Iterator[bytes]:
            file.seek(0)
            return iter(partial(file.read, 65_536), b"")

        headers = {
            "Content-Type": "application/x-ndjson",
            "Content-Length": str(file.seek(0, 2)),
            "Idempotency-Key": token_hex(16),
        }
        return self._post("/v1/jobs", blocks, settings | {"name": name}, headers)

    def results(self, job_id: str, offset: int = 0) -> Iterator[Json]:
        """Yields each result in the tasks' order, as soon as it is ready."""
        for lines in self.result_lines(job_id, offset):
            yield from map(json.loads, lines)

    def result_lines(self, job_id: str, offset: int = 0) -> Iterator[list[bytes]]:
        """Yields lists of results as they were stored, and an empty list before each wait."""
        total = self.job(job_id)["total"]
        while offset < total:
            path, place = f"{_path(job_id)}/results", {"offset": offset, "wait": _WAIT_SECONDS}
            response = self._send("GET", path, stream=True, params=place)
            with closing(response), suppress(httpx.TransportError):
                for lines in _whole_lines(response.iter_bytes()):
                    offset += len(lines)
                    yield lines
            if offset < total:
                yield []
                sleep(0.05)

    def finished_lines(self, job_id: str) -> Iterator[list[bytes]]:
        """Like `result_lines`, but it leaves out the unfinished tasks and doesn't wait for them."""
        response = self._send("GET", f"{_path(job_id)}/results", stream=True, params={"gaps": True})
        try:
            with closing(response):
                yield from _whole_lines(response.iter_bytes())
        except httpx.TransportError:
            raise ServerError("the download was broken off: try again") from None

    def tasks(
        self, job_id: str, status: str | Iterable[str] = (), failed_tests: bool = False
    ) -> Iterator[Json]:
        """Yields the tasks that have run, in brief. `status` and `failed_tests` filter them."""
        statuses = [status] if isinstance(status, str) else list(status)
        wanted, offset, last = {"status": statuses, "failed_tests": failed_tests}, 0, -1
        while True:
            place = {"offset": offset, "limit": 1000}
            page = self._ask("GET", f"{_path(job_id)}/tasks", params=wanted | place)
            for task in page["tasks"]:
                if task["place"] > last:  # A task that ends meanwhile moves the later ones along.
                    last = task["place"]
                    yield task
            offset += len(page["tasks"])
            if offset >= page["count"] or not page["tasks"]:
                return

    def job(self, job_id: str) -> Json:
        return self._ask("GET", _path(job_id))

    def jobs(self, search: str = "") -> Iterator[Json]:
        """Yields your jobs, newest first. Each word of `search` must be in the name or the id."""
        wanted = {"search": search} if search else {}
        page = self._ask("GET", "/v1/jobs", params=wanted)
        yield from page["jobs"]
        while page["next"]:
            page = self._ask("GET", "/v1/jobs", params=wanted | {"before": page["next"]})
            yield from page["jobs"]

    def cancel(self, job_id: str) -> Json:
        return self._ask("POST", f"{_path(job_id)}/cancel")

    def delete(self, job_id: str) -> None:
        self._ask("DELETE", _path(job_id), timeout=_NO_READ_TIMEOUT)

    def upload_library(
        self, library: "Library | str | PathLike[str]", name: str | None = None
    ) -> Json:
        """Stores a library, unless you have it there. Jobs take the answer's `id` as `library`."""
        from synthmill.models.library.files import encode  # Most clients never need it.

        library = as_library(library)
        try:
            return self.library(library.version)
        except ServerError as error:
            if error.status != 404:
                raise
        body = encode(library)
        return self._post("/v1/libraries", lambda: body, {"name": name}, _JSON)

    def learn_library(self, job_id: str, name: str | None = None) -> Json:
        """Starts a job that learns a library from a finished one, and returns it.

        If its one result is `solved`, then its one output is the library's id.
        """
        headers = {"Idempotency-Key": token_hex(16)}
        return self._post(f"{_path(job_id)}/library", bytes, {"name": name}, headers)

    def library(self, library_id: str) -> Json:
        return self._ask("GET", _path(library_id, "libraries"))

    def libraries(self) -> list[Json]:
        """Your libraries, newest first."""
        return list(self._ask("GET", "/v1/libraries")["libraries"])

    def download_library(self, library_id: str) -> "Library":
        from synthmill.models.library.files import decode

        return decode(self._send("GET", f"{_path(library_id, 'libraries')}/document").content)

    def delete_library(self, library_id: str) -> None:
        """The server refuses while an unfinished job names the library."""
        self._ask("DELETE", _path(library_id, "libraries"), timeout=_NO_READ_TIMEOUT)

    def limits(self) -> Json:
        return self._ask("GET", "/v1/limits")

    def account(self) -> Json:
        return self._ask("GET", "/v1/account")

    def _post(self, path: str, body: _Body, settings: Json, headers: dict[str, str]) -> Json:
        given = {name: value for name, value in settings.items() if value is not None}
        if not isinstance(library := given.get("library", ""), str):
            given["library"] = self.upload_library(library)["id"]
        options = {"params": given, "headers": headers, "timeout": _NO_READ_TIMEOUT}
        return self._ask("POST", path, body=body, **options)

    def _ask(self, method: str, path: str, **options: Any) -> Json:
        response = self._send(method, path, **options)
        try:
            answer: Json = response.json() if response.content else {}
        except ValueError:
            raise ServerError("the URL is not a Synthmill server's", response.status_code) from None
        return answer

    def _send(
        self, method: str, path: str, body: _Body = bytes, stream: bool = False, **options: Any
    ) -> httpx.Response:
        """Retries until the server accepts the request, or refuses it for good."""

        def build() -> httpx.Request:
            return self._http.build_request(method, path, content=body(), **options)

        failing_since = None
        while True:
            try:
                response = self._authenticated(build, stream)
                self._has_answered = True
                if response.is_success:
                    return response
                error, pause = _refusal(response), _pause(response)
            except httpx.TransportError as cause:
                where, why = _shown_url(cause.request), str(cause) or "timeout"
                error, pause = ServerError(f"can't reach {where}: {why}"), 0.25
            is_first = failing_since is None
            # A full backlog doesn't use up the time for retries, since the server is up.
            if failing_since is None or error.status == 429:
                failing_since = monotonic()
            limit = self.patience if self._has_answered else min(self.patience, _FIRST_SECONDS)
            if error.status not in _RETRIED_STATUSES or monotonic() - failing_since >= limit:
                raise error
            if is_first:
                self._notify(f"{error}. Trying again")
            sleep(pause * uniform(1, 1.5))

    def _authenticated(self, build: Callable[[], httpx.Request], stream: bool) -> httpx.Response:
        """Sends the key or the token. After a 401 it sends the other, or a newer token.

        The key may be meant for another server, and a server that starts makes a new token.
        """
        first = self._find_token() if self._prefers_token else None
        response = self._http.send(_with_token(build(), first), stream=stream)
        if response.status_code != 401:
            return response
        response.read()
        second = self._find_token()
        if second == first:
            if not (first and "Authorization" in self._http.headers):
                return response
            second = None
        again = self._http.send(_with_token(build(), second), stream=stream)
        if again.status_code == 401:
            again.close()
            return response
        self._prefers_token = second is not None
        return again

    def _find_token(self) -> Token | None:
        url = self._http.base_url
        return find_token(url.host, url.port or 80) if url.scheme == "http" else None


def _with_token(request: httpx.Request, token: Token | None) -> httpx.Request:
    if token:
        request.url = request.url.copy_with(host=token.host)
        request.headers["Authorization"] = f"Bearer {token.secret}"
    return request


def _path(id: str, kind: str = "jobs") -> str:
    if not isinstance(id, str):
        what = "job" if kind == "jobs" else "library"
        raise TypeError(f'a {what} is named by its id: pass {what}["id"]')
    return f"/v1/{kind}/{quote(id, safe='') or '-'}"


def _shown_url(request: httpx.Request) -> httpx.URL:
    return request.url.copy_with(userinfo=b"", query=None)


def _refusal(response: httpx.Response) -> ServerError:
    try:
        detail = json.loads(response.read())["detail"]
    except (ValueError, KeyError, TypeError):  # The response came from a proxy.
        detail = response.reason_phrase
    return ServerError(
        f"{_shown_url(response.request)} answered {response.status_code}: {detail}",
        response.status_code,
    )


def _pause(response: httpx.Response) -> float:
    seconds = response.headers.get("retry-after", "")
    return min(int(seconds), 60) if seconds.isdecimal() else 1


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yields the complete lines so far, leaving out one that a broken connection cut short."""
    parts: list[bytes] = []
    for block in blocks:
        head, newline, tail = block.rpartition(b"\n")
        if newline:
            yield b"".join([*parts, head, newline]).splitlines(keepends=True)
            parts = []
        parts.append(tail)
