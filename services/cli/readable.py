"""Words results and jobs for a person at a terminal, which must obey nothing in a user's text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import IO, Any

import msgspec

from synthmill.search.core.result import Result
from synthmill.search.pipeline.finished import Finished
from synthmill.search.program.printing import visible
from synthmill.services.files.messages import counted

Json = Mapping[str, Any]

_OUTPUTS_SHOWN = 3
_CHARACTERS_AN_OUTPUT = 40
_STATUS_WIDTH = len("unconvincing")


def write_results(sink: IO[bytes], results: Iterable[Finished], is_readable: bool) -> None:
    """Writes each result as a line of words or of JSON."""
    sink.writelines(
        f"{_result_line(result)}\n".encode() if is_readable else result.line for result in results
    )
    sink.flush()


def task_line(task: Json, *notes: str) -> str:
    """One line for a result in brief, as the API gives it."""
    # A program may span several lines, as in SyGuS.
    program = " ".join(line.strip() for line in (task["program"] or "").split("\n"))
    tests = _tests(task["tests_passed"], task["tests_total"])
    start = f"{task['status']:{_STATUS_WIDTH}} {_duration(task['seconds']):>7}  {task['id']}:"
    parts = filter(None, [program, *notes, tests, task["message"]])
    return visible(f"{start} {'  ·  '.join(parts)}".rstrip())


def job_table(jobs: Iterable[Json]) -> list[str]:
    """The name is last, since no other column has a text of unknown width."""
    rows = [("ID", "CREATED", "STATE", "RAN", "SOLVED", "NAME")]
    for job in jobs:
        created, solved = _moment(job["created_at"]), f"{job['counts'].get('solved', 0):,}"
        ran = f"{_ran(job):,}/{job['total']:,}"
        rows.append((job["id"], created, job["state"], ran, solved, job.get("name") or ""))
    return _aligned(rows)


def library_table(libraries: Iterable[Json]) -> list[str]:
    rows = [("ID", "CREATED", "FUNCTIONS", "KB", "NAME")]
    for each in libraries:
        sizes = f"{each['functions']:,}", f"{-(-each['size'] // 1024):,}"
        rows.append((each["id"], _moment(each["created_at"]), *sizes, each["name"] or ""))
    return _aligned(rows)


def job_summary(job: Json) -> list[str]:
    scores, times = job["scores"], job["scores"]["seconds"]
    counts = sorted(job["counts"].items(), key=lambda pair: -pair[1])
    facts = {
        "Job": job["id"],
        "Name": job.get("name"),
        "State": job["state"],
        "Created": _moment(job["created_at"]),
        "Ended": job["ended_at"] and _moment(job["ended_at"]),
        "Tasks": progress_of(job),
        "Results": ", ".join(f"{count:,} {status}" for status, count in counts),
        "Tests": _tests(scores["tests_passed"], scores["tests_total"]),
        "Time": times["max"] is not None
        and f"{_duration(times['p50'])} median, {_duration(times['max'])} at most",
    }
    return [visible(f"{name:8} {fact}") for name, fact in facts.items() if fact]


def progress_of(job: Json) -> str:
    return f"{_ran(job):,} of {counted(job['total'], 'task')} ran"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [visible("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows]


def _ran(job: Json) -> int:
    """The API counts a cancelled task as finished."""
    return int(job["finished"] - job["counts"].get("cancelled", 0))


def _result_line(finished: Finished) -> str:
    result = msgspec.json.decode(finished.line, type=Result)
    tests = {"tests_passed": finished.passed, "tests_total": finished.tests}
    brief = finished._asdict() | tests | {"message": result.message or None}
    doubts = len(result.doubtful or ())
    to_check = f"{counted(doubts, 'kind')} of row to check" if doubts else ""
    return task_line(brief, _outputs(result.outputs or []), to_check)


def _outputs(values: list[Any]) -> str:
    texts = [json.dumps(value, ensure_ascii=False) for value in values[:_OUTPUTS_SHOWN]]
    most = _CHARACTERS_AN_OUTPUT
    shown = ", ".join(text if len(text) <= most else f"{text[:most]}…" for text in texts)
    others = len(values) - len(texts)
    return shown and f"gives {shown}{f' and {others:,} more' if others else ''}"


def _tests(passed: int, total: int) -> str:
    return f"{passed:,} of {counted(total, 'test')} passed" if total else ""


def _duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _moment(text: str) -> str:
    return f"{datetime.fromisoformat(text).astimezone():%Y-%m-%d %H:%M}"
