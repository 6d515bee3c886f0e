"""A result on its way from a worker to the output."""

from typing import NamedTuple

import msgspec

from synthmill.search.result import Result, Status, Tests


class Finished(NamedTuple):
    """A result as a line of JSON, with what a summary needs of it."""

    line: bytes
    status: Status
    passed: int
    tests: int

    @classmethod
    def of(cls, result: Result) -> "Finished":
        tests = result.tests or Tests(0, 0)
        return cls(msgspec.json.encode(result) + b"\n", result.status, tests.passed, tests.total)
