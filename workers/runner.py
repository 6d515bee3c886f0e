"""Reads a line of a task file and runs it. It always comes back with a result."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from time import perf_counter
from typing import TYPE_CHECKING, Any, get_args

import msgspec
from msgspec.structs import replace

from synthmill.domains import DOMAINS
from synthmill.models.weights import BadWeights
from synthmill.search import VERSION
from synthmill.search.core.domain import NO_POLICY, WRITTEN_RANKER, Domain
from synthmill.search.core.frontier import FrontierMaker, local_frontier
from synthmill.search.core.result import Result, Stats, Status
from synthmill.search.core.solver import Run
from synthmill.search.core.task import MAX_TASK_CHARACTERS, Settings, Stop, Task
from synthmill.search.pipeline.defaults import Defaults, with_timeout
from synthmill.search.pipeline.libraries import domain_of
from synthmill.search.pipeline.settings import resolve
from synthmill.search.pipeline.solve import solve
from synthmill.search.program.errors import InvalidTask, excerpt
from synthmill.workers.domain_detection import advice, detect_domain, first_try, solve_after
from synthmill.workers.runs import model_versions, start_run

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

_DECODER = msgspec.json.Decoder(Task)
_HINTS = {
    "Expected `object`, got `array`": ": write one task on each line, with its fields by name",
    "Expected `array`": ": a row's inputs go in a list, even if there is only one",
    "$.stop": ": use first, improve or optimal",
}
_OVERRIDES = [name for name in Settings.__struct_fields__ if name in Task.__struct_fields__]


class Workers:
    """The processes that a task's searches may use. Here it is only the one that runs the task."""

    def frontier(self, settings: Settings) -> FrontierMaker:
        return local_frontier

    def solve(self, task: Task, domain: Domain, run: Run) -> Result:
        return solve(task, domain, run)


_ALONE = Workers()


@dataclass(frozen=True)
class Prepared:
    """A line of a task file, read and ready to run. If it is invalid, `task` says why."""

    number: int
    id: str
    task: Task | InvalidTask
    asked: Settings  # The task's own, over those of its batch.
    digest: str
    characters: int = 0  # In the line.
    first_try: Settings | None = None  # Of a short search in another domain, which comes first.
    advice: str = ""  # For its message, should it get no convincing program.

    @cached_property
    def settings(self) -> Settings:
        """Those that it really runs with. This may import a plug-in, and raises InvalidTask."""
        domain = DOMAINS[str(self.asked.domain)]
        _check_parts(self.asked, domain)
        has_sketch = isinstance(self.task, Task) and self.task.sketch is not None
        return resolve(self.asked, domain, has_sketch)

    @property
    def record(self) -> dict[str, Any]:
        """What the result says of how it was made. It tells `--resume` whose result it is.

        It imports no plug-in. Until one is imported, its settings are recorded as they were asked.
        """
        fields = recorded(self.asked)
        if self.searches and DOMAINS.is_at_hand(str(self.asked.domain)):
            with suppress(InvalidTask):
                fields = recorded(self.settings) | model_versions(self.settings)
        fields |= {"first_domain": self.first_try.domain} if self.first_try else {}
        return fields | {"engine": VERSION, "task": self.digest}

    @property
    def searches(self) -> list[Settings]:
        """The settings that are asked of each search that it may run."""
        is_valid = isinstance(self.task, Task)
        return [each for each in (self.first_try, self.asked) if each and is_valid]

    def run(self, workers: Workers = _ALONE, library: "Library | None" = None) -> Result:
        """`library` is the one whose version its batch's settings have."""
        if isinstance(self.task, InvalidTask):
            return self.give_up("invalid", str(self.task))
        start = perf_counter()
        try:
            settings, domain = self.settings, DOMAINS[str(self.asked.domain)]
            # What a shared search finds depends on when its helpers come. And they would need the
            # library, which is its owner's alone and so is never put in Redis.
            workers = _ALONE if settings.max_work or settings.library else workers
            if self.first_try:
                result = solve_after(
                    self.first_try, self.task, settings, self.characters, workers.solve
                )
            else:
                frontier = workers.frontier(settings)
                run = start_run(
                    settings, library=library, characters=self.characters, frontier=frontier
                )
                result = workers.solve(self.task, domain, run)
        except (InvalidTask, BadWeights) as error:
            return self.give_up("invalid", f"{error}{self.advice}", perf_counter() - start)
        if result.status in ("timeout", "unconvincing"):
            result.message = f"{result.message}{self.advice}"
        result.id, result.settings = self.id, self.record
        return result

    def give_up(self, status: Status, cause: str, seconds: float = 0.0) -> Result:
        return Result(
            id=self.id,
            status=status,
            message=f"line {self.number}: {cause}" if self.number else cause,
            domain=self.asked.domain,
            stats=Stats(round(seconds, 6), stopped_by="time" if status == "timeout" else None),
            settings=self.record,
        )


def prepare(line: str, number: int, defaults: Defaults) -> Prepared:
    """`number` is the line's place in its file, or 0 for a task that came by itself."""
    try:
        task = _decode(line)
        settings = _asked(task, defaults)
        digest = _digest(msgspec.json.encode(task, order="sorted"))
        id = str(number if task.id is None else task.id)
        known = number, id, task, settings, digest, len(line)
        if task.domain or defaults.domain or settings.domain == _library_domain(settings):
            return Prepared(*known)
        return Prepared(*known, first_try(task, settings), advice(task, settings))
    except InvalidTask as error:
        cause = error
    except RecursionError:
        cause = InvalidTask("the values are nested too deeply")
    return Prepared(number, _salvage_id(line) or str(number), cause, defaults, _digest(line))


def check_names(settings: Settings) -> None:
    """Raises InvalidTask if the settings name something that no domain has. Imports no plug-in."""
    _check_name("stop", settings.stop, get_args(Stop))
    if settings.domain is not None and settings.domain not in DOMAINS:
        _check_name("domain", settings.domain, DOMAINS)
    names_a_part = settings.strategy or settings.policy or settings.ranker or settings.disable
    if settings.domain in DOMAINS.built_in:
        _check_parts(settings, DOMAINS[str(settings.domain)])
    elif names_a_part and len(DOMAINS) == len(DOMAINS.built_in):
        _check_parts(settings, None)


def _check_parts(settings: Settings, own: Domain | None) -> None:
    """A name that only another built-in domain has is no mistake, since a batch may mix domains."""
    parts: list[tuple[str, str | None, str, list[str]]] = [
        ("strategy", settings.strategy, "solvers", []),
        ("policy", settings.policy, "policies", [NO_POLICY]),
        ("ranker", settings.ranker, "rankers", [WRITTEN_RANKER]),
        *(("rule", rule, "rules", []) for rule in settings.disable),
    ]
    for part, name, field, plain in parts:
        names = [*getattr(own, field, ()), *plain]
        if name is not None and name not in names:
            others = (each for other in DOMAINS.built_in for each in getattr(DOMAINS[other], field))
            _check_name(part, name, dict.fromkeys([*names, *others]))


def _check_name(part: str, name: str | None, names: Collection[str]) -> None:
    if name is not None and name not in names:
        raise InvalidTask(f"there is no {part} {excerpt(name)}: use {' or '.join(names)}")


def _decode(line: str) -> Task:
    if len(line) > MAX_TASK_CHARACTERS:
        raise InvalidTask(f"a task may have {MAX_TASK_CHARACTERS:,} characters: split its rows")
    try:
        return _DECODER.decode(line)
    except UnicodeError:
        raise InvalidTask("the text is not UTF-8: save the file as UTF-8") from None
    except msgspec.ValidationError as error:
        hint = next((hint for sign, hint in _HINTS.items() if sign in str(error)), "")
        raise InvalidTask(str(error)[:300] + hint) from None
    except msgspec.DecodeError as error:
        raise InvalidTask(f"{error}: each line must be one whole JSON object") from None


def _asked(task: Task, defaults: Defaults) -> Settings:
    given = {name: value for name in _OVERRIDES if (value := getattr(task, name)) is not None}
    settings = Settings(**_fields(defaults.opened()) | with_timeout(given, defaults.timeout))
    timeout = min(settings.timeout, defaults.max_timeout or settings.timeout)
    settings = replace(settings, domain=settings.domain or _domain(task, settings), timeout=timeout)
    check_names(settings)
    return settings


def _domain(task: Task, settings: Settings) -> str:
    """No plug-in is ever detected, but a batch with a plug-in's library is meant for it."""
    own = _library_domain(settings)
    return own if own and own not in DOMAINS.built_in and task.examples else detect_domain(task)


def _library_domain(settings: Settings) -> str | None:
    return settings.library and domain_of(settings.library)


def recorded(settings: Settings) -> dict[str, Any]:
    """As a result has them once it has been through JSON."""
    return _fields(settings) | {"disable": list(settings.disable)}


def _fields(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in Settings.__struct_fields__}


def _salvage_id(line: str) -> str | None:
    """An invalid task keeps its id if that much can be read."""
    try:
        found = msgspec.json.decode(line[:MAX_TASK_CHARACTERS], type=_Identified).id
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    return str(found)


class _Identified(msgspec.Struct):
    id: str | int


def _digest(content: str | bytes) -> str:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return blake2b(data, digest_size=16).hexdigest()
