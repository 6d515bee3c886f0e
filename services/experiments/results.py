"""Reads a file of results, and keeps the few figures of each that a comparison needs."""

import codecs
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
import polars as pl

from synthmill.search.core.result import Status, Tests
from synthmill.services.files import compression
from synthmill.services.files.task_file import STANDARD_STREAM, numbered_lines

Measure = Literal["seconds", "cpu_seconds", "first_seconds", "work"]
Notify = Callable[[str], None]

_Amount = Annotated[float, msgspec.Meta(ge=0)]
_RESULTS_A_BLOCK = 20_000
_SCHEMA: dict[str, Any] = {
    "id": pl.String,
    "task": pl.Int64,  # A hash of the task's digest, or of its id if it has none.
    "status": pl.Enum(get_args(Status)),
    "right": pl.Boolean,  # Null if the task has no tests.
    "cost": pl.Float64,
    "amount": pl.Float64,  # Of the measure.
    "may_vary": pl.Boolean,  # It had a work budget, but time or memory ran out first.
}


class CannotCompare(Exception):
    """The message says what is wrong with the files."""


class _Stats(msgspec.Struct):
    seconds: _Amount | None = None
    cpu_seconds: _Amount | None = None
    first_seconds: _Amount | None = None
    work: _Amount | None = None
    stopped_by: str | None = None


class _Settings(msgspec.Struct):
    task: str | None = None
    max_work: float | None = None


class _Answer(msgspec.Struct):
    cost: float | None = None


class _Result(msgspec.Struct):
    """The decoder skips a result's other fields, which may be large."""

    id: str | int
    status: Status
    programs: list[_Answer] = []
    tests: Tests | None = None
    stats: _Stats = msgspec.field(default_factory=_Stats)
    settings: _Settings = msgspec.field(default_factory=_Settings)


_DECODER = msgspec.json.Decoder(_Result)


def read_results(path: Path, measure: Measure, notify: Notify) -> pl.DataFrame:
    """A row for each task that wasn't cancelled. Raises CannotCompare or OSError."""
    rows, blocks = _rows(path, measure, notify), []
    while block := list(islice(rows, _RESULTS_A_BLOCK)):
        blocks.append(pl.DataFrame(block, _SCHEMA, orient="row"))
    if not blocks:
        raise CannotCompare(f"{path} has no results")
    return pl.concat(blocks)


def _rows(path: Path, measure: Measure, notify: Notify) -> Iterator[tuple[Any, ...]]:
    for number, result in _results(path, notify):
        stats, tests, is_solved = result.stats, result.tests, result.status == "solved"
        if (amount := getattr(stats, measure)) is None and is_solved:
            raise CannotCompare(
                f"{path}, line {number}: the result has no stats.{measure}. Those of Synthmill "
                "0.1.0 have only seconds, so compare them by that"
            )
        if result.status != "cancelled":
            yield (
                str(result.id),
                hash(result.settings.task or str(result.id)),
                result.status,
                is_solved and tests.passed == tests.total if tests and tests.total else None,
                result.programs[0].cost if result.programs else None,
                amount,
                bool(result.settings.max_work) and stats.stopped_by in ("time", "memory"),
            )


def _results(path: Path, notify: Notify) -> Iterator[tuple[int, _Result]]:
    lines = _lines(path)
    try:
        for number, line in lines:
            try:
                yield number, _DECODER.decode(line)
            except (msgspec.DecodeError, RecursionError) as error:
                is_cut = line[0] == "{" and (line[-1] != "}" or "truncated" in str(error))
                if is_cut and number > 1 and next(lines, None) is None:
                    raise EOFError from None
                raise CannotCompare(
                    f"{path}, line {number}: this is no result ({str(error)[:200]}). Give a file "
                    "that `synthmill solve` wrote, with one result on each line"
                ) from None
    except EOFError:
        notify(f"{path} is cut off, so only its whole results count")
    except (*compression.DAMAGE, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise CannotCompare(f"{path} can't be read: {cause}") from None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The file may be a pipe, so its first bytes are looked at and not read."""
    with ExitStack() as files:
        source = 0 if path == STANDARD_STREAM else path
        file: Any = files.enter_context(open(source, "rb", closefd=source != 0))
        if suffix := compression.by_content(BytesIO(file.peek(10))):
            file = files.enter_context(compression.wrap(file, suffix))
        is_wide = file.peek(2).startswith(codecs.BOM_UTF16_LE)  # As PowerShell's `>` writes.
        text = TextIOWrapper(file, "utf-16" if is_wide else "utf-8", errors="replace")
        yield from numbered_lines(text, sys.maxsize // 2)
