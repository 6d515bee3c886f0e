"""Checks that an output file holds the first results of this batch, so that it can be resumed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import msgspec

from synthmill.domains import DOMAINS
from synthmill.search.core.result import Result
from synthmill.search.pipeline.finished import Finished
from synthmill.search.program.errors import InvalidTask
from synthmill.workers.runner import Prepared, recorded

_MAY_NOT_HAVE_RUN = "invalid", "failed", "cancelled"
# Older results don't record these.
_NEWER_SETTINGS: dict[str, Any] = {
    "accept": False,
    "max_work": None,
    "disable": [],
    "library": None,
}
_RESULT_START = rb'\{"id":"(?:[^"\\]|\\.)*","status":'


class CannotResume(Exception):
    """The output file doesn't belong to this batch. The message says how it differs."""


def earlier_results(
    output: BinaryIO,
    lines: Iterator[tuple[int, str]],
    prepare: Callable[[str, int], Prepared],
    cancelled: list[tuple[int, str]],
) -> Iterator[Finished]:
    """Yields the file's results, and leaves the file ready for the next one.

    It consumes one task line for each result. The results end at the first cancelled one, whose
    task line is appended to `cancelled`. The file changes only if every result up to there is
    accepted.
    """
    import regex  # It is slow to import, and the command's own process has no other use for it.

    output.seek(0)
    for place, text in enumerate(output, 1):
        if not text.endswith(b"\n") and regex.match(_RESULT_START, text, partial=True):
            output.truncate(output.tell() - len(text))  # The run was killed while it wrote this.
            return
        try:
            result = msgspec.json.decode(text, type=Result)
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise CannotResume(f"its line {place} is not a result") from None
        result.settings = _NEWER_SETTINGS | result.settings
        number, line = next(lines, (0, ""))
        if not line:
            raise CannotResume("it has more results than there are tasks")
        prepared = prepare(line, number)
        if (result.id, result.settings.get("task")) != (prepared.id, prepared.digest):
            raise CannotResume(f"its line {place} came from another task than line {number}")
        # If a plug-in's task never ran, its result has the settings as they were asked for.
        # Otherwise it has the resolved settings, and the plug-in must be imported to compare those.
        domain = str(prepared.asked.domain)
        is_as_asked = recorded(prepared.asked).items() <= result.settings.items()
        has_hung = result.status == "timeout" and is_as_asked
        has_run = result.status not in _MAY_NOT_HAVE_RUN and not has_hung
        is_comparable = domain in DOMAINS.built_in or has_run
        if is_comparable:
            with suppress(InvalidTask):
                DOMAINS.get(domain)
        # One flag may change several settings, such as the strategy with the policy.
        changes = [
            f"{name} {earlier}, not {value}"
            for name, value in prepared.record.items()
            if is_comparable and (earlier := result.settings.get(name)) != value
        ]
        if changes:
            raise CannotResume(f"its line {place} was made with {'; and '.join(changes)}")
        if result.status == "cancelled":
            output.truncate(output.tell() - len(text))
            cancelled.append((number, line))
            return
        yield Finished.of(result, text)
