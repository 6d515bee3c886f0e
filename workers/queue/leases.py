"""The leases that one pool works under, from their claim until they are settled or lost."""

import logging
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING

from synthmill.search.pipeline.finished import Finished
from synthmill.store.leases import ALONE_CRASHES, FATAL_CRASHES, Lease, Queue, WaitingJob
from synthmill.workers.pool.pool import Done, Pool
from synthmill.workers.pool.process import Line, Source
from synthmill.workers.telemetry import metrics

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

_log = logging.getLogger(__name__)

_LEASE_WORK_SECONDS = 0.4  # A lease is sized to last about so long.
# After this long, a lease's unstarted tasks are returned for other workers.
_UNSTARTED_SECONDS = 0.8
_RETRY_SECONDS = 2  # How long the lines of a crashed chunk stay here, to be retried one by one.
_FIRST_TRY_SECONDS = 1  # How long a task may run in the reserve before it can be preempted.
_MOST_JOBS_REMEMBERED = 100
_LOST = "its workers kept dying, the last two with no other batch task: check their memory"


@dataclass(eq=False, kw_only=True)
class _ActiveLease(Source):
    """A lease that this pool holds, and the progress of its tasks."""

    lease: Lease
    unfinished: set[int]
    since: float = field(default_factory=monotonic)
    done: dict[int, Finished] = field(default_factory=dict)  # The results that are not stored yet.
    finished: int = 0
    has_changed: bool = False


class Leases:
    """Methods that reach the database may raise Unavailable, and can then be called again."""

    def __init__(self, queue: Queue, pool: Pool, memory: int, max_timeout: float | None) -> None:
        self._queue, self._pool, self._caps = queue, pool, (memory, max_timeout)
        self._held: list[_ActiveLease] = []
        self._lease_sizes: dict[str, int] = {}  # How many tasks to lease next, for each job.

    def __bool__(self) -> bool:
        return bool(self._held)

    @property
    def running(self) -> list[WaitingJob]:
        return [held.lease.job for held in self._pool.running if isinstance(held, _ActiveLease)]

    @property
    def runs_one_alone(self) -> bool:
        """Whether a task that may have crashed workers is here. No other is leased meanwhile."""
        return any(held.lease.crashes >= ALONE_CRASHES for held in self._held)

    def claim(self, job: WaitingJob, may_be_alone: bool) -> bool:
        """Lease some of a job's tasks for the pool. Returns whether more of them wait."""
        is_alone = may_be_alone and not self._held
        # Only a job's own leases share a decoded library, and it goes with the last of them.
        library = next((held.library for held in self._held if held.lease.job.id == job.id), None)
        claim = self._queue.claim(job, self._lease_sizes.get(job.id, 1), is_alone, not library)
        if claim is None:
            return False
        lease = claim.lease
        places = range(lease.start, lease.start + len(claim.lines))
        defaults, library = claim.defaults.within(*self._caps), library or _decoded(claim.library)
        held = _ActiveLease(defaults, library, claim.past, lease=lease, unfinished=set(places))
        self._held.append(held)
        lines = [
            Line(held, place, number, body.decode(errors="surrogateescape"))
            for place, (number, body) in zip(places, claim.lines, strict=True)
        ]
        if lease.crashes < FATAL_CRASHES:
            self._pool.waiting.extend(lines)
        else:
            self.add([(lines[0], lines[0].give_up("failed", _LOST))])
        metrics.QUEUE_WAIT.labels(metrics.kind(job.interactive)).observe(claim.seconds_waited)
        _log.debug("tasks leased", extra=_about(job.id, places.start, places.stop))
        return not claim.is_last

    def add(self, done: Done) -> None:
        """Records finished lines. `settle` stores them."""
        for line, result in done:
            held = line.source
            assert isinstance(held, _ActiveLease)
            held.unfinished.remove(line.index)
            held.done[line.index], held.has_changed = result, True
            held.finished += 1
            if not held.unfinished:
                self._resize(held)
            if result.status == "failed":
                _log.error("task failed", extra={"job": held.lease.job.id, "task": line.index})

    def give_up_unstarted(self) -> bool:
        """Withdraws old leases' unstarted tasks, and returns whether there were any.

        They go back to the queue when their lease is next settled.
        """
        stale = {held for held in self._held if monotonic() - held.since > _UNSTARTED_SECONDS}
        lines = self._pool.withdraw(lambda line: line.source in stale and not _is_retried(line))
        for held in stale:
            if places := {line.index for line in lines if line.source is held}:
                held.unfinished -= places
                held.has_changed = True
                self._resize(held)
        return bool(lines)

    def preempt(self, waiting: list[WaitingJob]) -> None:
        """Kills and returns a slow task, if an owner with no running task has a new job waiting."""
        owners = {job.owner for job in waiting if job.is_new} - {job.owner for job in self.running}
        slow = (held for held in self._held if monotonic() - held.since > _FIRST_TRY_SECONDS)
        if owners and (held := next(slow, None)):
            self._pool.drop(held)
            held.unfinished.clear()

    def give_up_all(self) -> None:
        for held in self._held:
            held.unfinished.clear()

    def settle(self, partial_too: bool) -> bool:
        """Stores the results of finished leases, and returns whether any lease ended.

        With `partial_too`, it also stores what unfinished leases have so far.
        """
        before = len(self._held)
        for held in self._held.copy():
            if held.unfinished and not (partial_too and held.has_changed):
                continue
            settled = self._queue.settle(held.lease, held.done, held.unfinished)
            held.done, held.has_changed = {}, False
            if not held.unfinished:
                self._held.remove(held)
            metrics.count_results(settled.stored)
            if settled.ends_job and not held.lease.job.interactive:
                _log.info("job done", extra={"job": held.lease.job.id})
        return len(self._held) < before

    def renew(self) -> None:
        """Renews the leases, and stops work on any that was taken back or cancelled."""
        alive = self._queue.renew([held.lease.token for held in self._held]) if self else set()
        for held in [held for held in self._held if held.lease.token not in alive]:
            self._pool.drop(held)
            self._held.remove(held)
            _log.debug("lease ended", extra={"job": held.lease.job.id, "task": held.lease.start})

    def take_back_others(self) -> None:
        for job_id, start, stop in self._queue.take_back():
            metrics.TAKEN_BACK.labels("tasks").inc()
            _log.warning("lease taken back", extra=_about(job_id, start, stop))

    def _resize(self, held: _ActiveLease) -> None:
        """Sizes the job's next lease from the rate at which this one's tasks finished."""
        job_id = held.lease.job.id
        fitting = held.finished * _LEASE_WORK_SECONDS / (monotonic() - held.since)
        self._lease_sizes.pop(job_id, None)
        self._lease_sizes[job_id] = max(1, min(round(fitting), 8 * held.finished))
        if len(self._lease_sizes) > _MOST_JOBS_REMEMBERED:
            del self._lease_sizes[next(iter(self._lease_sizes))]


def _decoded(document: bytes | None) -> "Library | None":
    """A later version may have stored one that this can't read. Its tasks are then `invalid`."""
    if document is None:
        return None
    from synthmill.models.library import files  # A worker that gets no library stays small.

    try:
        return files.decode(document)
    except files.BadLibrary:
        _log.error("a library can't be read")
        return None


def _is_retried(line: Line) -> bool:
    """Whether the line is being retried after a crash, and so should stay in this pool.

    Only this pool knows of the crash, so it gets some time to find the line that caused it.
    """
    if line.last_crash is None:
        return False
    return line.crashes > 0 or monotonic() - line.last_crash < _RETRY_SECONDS


def _about(job_id: str, start: int, stop: int) -> dict[str, object]:
    return {"job": job_id, "task": start, "tasks": stop - start}
