"""Opens a search process's own searches to helpers, and joins other processes' searches."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from secrets import token_hex
from time import monotonic
from typing import Any, cast

from msgspec.structs import replace
from redis import RedisError

from synthmill.domains import DOMAINS
from synthmill.search.core.best_first import BestFirst, ByExample, search
from synthmill.search.core.budget import Spent
from synthmill.search.core.frontier import Frontier, FrontierMaker, local_frontier
from synthmill.search.core.space import Problem, Space
from synthmill.search.core.task import Settings, Task
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.fuel import clear_caches
from synthmill.search.program.language import Example, Language
from synthmill.workers.pool.messages import SearchStatus
from synthmill.workers.queue.redis_access import connect
from synthmill.workers.runner import check_names
from synthmill.workers.runs import start_run
from synthmill.workers.sharing.frontier import Participant, SharingConfig
from synthmill.workers.sharing.helper import HelperFrontier
from synthmill.workers.sharing.owner import OwnerFrontier
from synthmill.workers.sharing.state import SearchDescriptor, SharedSearchState
from synthmill.workers.telemetry.logs import cause_of

_log = logging.getLogger(__name__)

# A Redis that doesn't answer costs a search its socket's timeout, so it is not asked again soon.
_SECONDS_AFTER_FAILURE = 5
_LEAST_SECONDS_LEFT = 0.1


class Sharing:
    def __init__(
        self,
        redis_url: str,
        memory: int,
        tasks_waiting: Callable[[], bool],
        report: Callable[[SearchStatus], None],
    ) -> None:
        self._redis = connect(redis_url)
        self._tasks_waiting, self._report = tasks_waiting, report
        self._memory = memory
        self._name = token_hex(8)
        self._next_try = 0.0

    def frontier(self, settings: Settings) -> FrontierMaker:
        def make(problem: Problem, space: Space[Any]) -> Frontier:
            if space.state_type is None:
                return local_frontier(problem, space)
            participant = self._participant(_language(settings, problem), problem, space)
            return OwnerFrontier(participant, partial(self._open, settings, problem), self._report)

        return make

    def help(self, name: str, get_ready: Callable[[Settings], None]) -> None:
        """Helps until the search is over or has no nodes to lease, or until tasks are waiting."""
        state = SharedSearchState(self._redis, name)
        # InvalidTask means that a domain or a model of the owner's is not installed here.
        with suppress(RedisError, InvalidTask, Spent), ExitStack() as afterwards:
            if not (descriptor := state.descriptor()):
                return
            settings = descriptor.settings
            check_names(settings)
            get_ready(settings)
            run = start_run(replace(settings, memory=min(settings.memory, self._memory)))
            solver = DOMAINS[str(settings.domain)].solvers.get(str(settings.strategy))
            if not isinstance(solver, BestFirst):
                return
            afterwards.callback(clear_caches)
            evidence = descriptor.probes, descriptor.weights, descriptor.sample
            posed = descriptor.inputs, descriptor.outputs, run.budget
            problem = Problem(*posed, *evidence, keep=settings.top_k, disabled=run.disabled)
            language = _language(settings, problem)
            space = run.policy.steer(solver.space(language, problem), problem)
            participant = self._participant(language, problem, space)
            with closing(HelperFrontier(participant, state, self._tasks_waiting)) as frontier:
                stop = settings.stop or "first"
                search(space, frontier, solver.order, run.policy, run.budget, stop)

    def _participant(self, language: Language, problem: Problem, space: Space[Any]) -> Participant:
        config = SharingConfig(alone=space.seconds_alone)
        return Participant(self._name, language, problem, space, config)

    def _open(self, settings: Settings, problem: Problem, ttl: float) -> SharedSearchState | None:
        seconds = problem.budget.seconds_left
        if self._tasks_waiting() or seconds < _LEAST_SECONDS_LEFT or monotonic() < self._next_try:
            return None
        rows = problem.inputs, problem.outputs, problem.probes, problem.weights, problem.sample
        state = SharedSearchState(self._redis, token_hex(16))
        try:
            state.open(SearchDescriptor(replace(settings, timeout=seconds), *rows), ttl)
        except RedisError as error:
            _log.warning("a search was not shared", extra={"cause": cause_of(error)})
            self._next_try = monotonic() + _SECONDS_AFTER_FAILURE
            extension = problem.budget.extend(seconds - problem.budget.seconds_left)
            self._report(SearchStatus(state.search, is_over=True, extension=extension))
            return None
        return state


def _language(settings: Settings, problem: Problem) -> Language:
    """The search's language, loaded from a task that has only its first example.

    A space that can be shared has only values that JSON can hold, so any example is a valid task.
    """
    task = Task(examples=[Example(problem.inputs[0], problem.outputs[0])])
    return cast(ByExample, DOMAINS[str(settings.domain)].load(task)).language
