"""Keeps one pool fed from the database, on one thread."""

import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf
from time import monotonic

from synthmill.store.database import Unavailable
from synthmill.store.leases import LEASE_SECONDS, Queue
from synthmill.workers.flag import Flag
from synthmill.workers.holdings import Holdings
from synthmill.workers.pool import Pool
from synthmill.workers.signals import HOPS, Invite, Signal, Wake
from synthmill.workers.turns import Turns

_log = logging.getLogger(__name__)

_BEAT_SECONDS = 0.5
_IDLE_BEAT_SECONDS = 1.0
_RETRY_SECONDS = 0.25


class Dispatcher:
    def __init__(
        self,
        queue: Queue,
        pool: Pool,
        holdings: Holdings,
        pass_on: Callable[[Signal], None],
        tasks_wait: Flag | None,
    ) -> None:
        """With no flag to keep, it is the reserve, which takes only interactive tasks."""
        self._queue, self._pool, self._holdings = queue, pool, holdings
        self._pass_on, self._flag = pass_on, tasks_wait
        self._turns = Turns()
        self._inbox: deque[Signal] = deque(maxlen=1000)
        self._bell = Flag()
        self._is_stopping = self._jobs_wait = self._is_cut_off = False
        self._next_beat = self._last_beat = 0.0
        self._in_touch_since = inf

    def receive(self, signal: Signal) -> None:
        self._inbox.append(signal)
        self._bell.set(True)

    def stop(self) -> None:
        self._is_stopping = True
        self._bell.set(True)

    def run(self) -> None:
        try:
            while not self._is_stopping:
                self._step()
        finally:
            self._pool.close()
        self._holdings.give_up_all()
        with suppress(Unavailable):  # The leases then run out.
            self._holdings.settle(partial_too=True)
        self._pass_on(Wake())

    def _step(self) -> None:
        running = self._holdings.running
        done = self._pool.collect(max(0, self._next_beat - monotonic()), self._bell.descriptor)
        self._holdings.add(done)
        self._turns.charge(running)
        self._pool.hand_out()
        self._bell.set(False)
        signals = [self._inbox.popleft() for _ in range(len(self._inbox))]
        is_beat = monotonic() >= self._next_beat
        if is_beat or not self._is_cut_off:
            self._use_database(is_beat, any(isinstance(signal, Wake) for signal in signals))
        tasks_wait = self._jobs_wait or bool(self._pool.waiting)
        if self._flag:
            self._flag.set(tasks_wait)
        for signal in signals:
            self._answer(signal, tasks_wait)

    def _use_database(self, is_beat: bool, was_woken: bool) -> None:
        try:
            if is_beat:
                self._beat()
            if is_beat or was_woken or (self._jobs_wait and self._pool.idle):
                self._claim()
            self._holdings.settle(partial_too=False)
        except Unavailable as error:
            if not self._is_cut_off:
                _log.warning("the database is unavailable", extra={"cause": str(error)})
            self._is_cut_off, self._in_touch_since = True, inf
            self._next_beat = monotonic() + _RETRY_SECONDS
            return
        if self._is_cut_off:
            _log.info("the database is back")
            self._is_cut_off = False
        if self._holdings:
            self._next_beat = min(self._next_beat, self._last_beat + _BEAT_SECONDS)

    def _beat(self) -> None:
        self._holdings.renew()
        self._pool.start()
        gave_up = self._holdings.give_up_unstarted()
        self._holdings.settle(partial_too=True)
        if gave_up:
            self._pass_on(Wake())
        # While the database was down or stalled no one could renew, so all get time to do that.
        now = monotonic()
        if now - self._last_beat > LEASE_SECONDS * 2 / 3:
            self._in_touch_since = inf
        self._in_touch_since = min(self._in_touch_since, now)
        if self._flag and now - self._in_touch_since > LEASE_SECONDS / 2:
            self._holdings.take_back_others()
        self._last_beat, self._next_beat = now, now + _IDLE_BEAT_SECONDS

    def _claim(self) -> None:
        jobs = self._queue.waiting(not self._flag, self._holdings.takes_suspects)
        while jobs and self._pool.idle:
            job = self._turns.pick(jobs, self._holdings.running)
            if not self._holdings.claim(job):
                jobs.remove(job)
            self._pool.hand_out()
        self._jobs_wait = bool(jobs)

    def _answer(self, signal: Signal, tasks_wait: bool) -> None:
        """Pass on what this pool has no room for."""
        if isinstance(signal, Wake):
            if self._jobs_wait or self._is_cut_off:
                self._pass_on(signal)
        elif not tasks_wait:  # Otherwise no worker is likely to be idle.
            went = self._pool.help(signal.search, signal.wanted)
            if went < signal.wanted:
                hops = HOPS if went else signal.hops
                self._pass_on(Invite(signal.search, signal.wanted - went, hops))
