"""A result on its way from a search to a file or a database."""

from typing import NamedTuple

import msgspec

from synthmill.search.core.result import Result, Status, Tests


class LibraryDocument(NamedTuple):
    """A library as JSON, and the facts that a list of libraries shows."""

    id: str
    domain: str
    functions: int
    body: bytes


class PastTask(NamedTuple):
    """A stored task and its result, both as JSON, from which a library may be learned."""

    text: bytes
    result: str


class Finished(NamedTuple):
    """A result as a line of JSON, and its scores, so that no one on the way need parse it."""

    line: bytes
    id: str
    status: Status
    domain: str | None
    program: str | None  # The text of the best.
    cost: int | None
    optimal: bool
    seconds: float
    nodes: int
    workers: int
    passed: int
    tests: int
    library: LibraryDocument | None = None  # What the task made, if it was to learn a library.

    @classmethod
    def of(cls, result: Result, line: bytes | None = None) -> "Finished":
        tests, stats = result.tests or Tests(0, 0), result.stats
        best = result.programs[0] if result.programs else None
        return cls(
            line or msgspec.json.encode(result) + b"\n",
            result.id,
            result.status,
            result.domain,
            best.text if best else None,
            best.cost if best else None,
            result.optimal,
            stats.seconds,
            stats.nodes,
            stats.workers,
            tests.passed,
            tests.total,
        )
