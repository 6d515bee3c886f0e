"""Opens a search process's own searches to helpers, and joins other processes' searches."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from secrets import token_hex
from time import monotonic
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace
from redis import RedisError

from synthmill.domains import DOMAINS
from synthmill.search.core.best_first import BestFirst, ByExample, search
from synthmill.search.core.budget import Budget, Spent
from synthmill.search.core.domain import Domain
from synthmill.search.core.frontier import Frontier, FrontierMaker, local_frontier
from synthmill.search.core.result import Result
from synthmill.search.core.solver import Run
from synthmill.search.core.space import Problem, Space
from synthmill.search.core.task import Settings, Task
from synthmill.search.pipeline.solve import solve
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.fuel import clear_caches
from synthmill.search.program.language import Example, Language
from synthmill.workers.pool.messages import SearchStatus
from synthmill.workers.queue.redis_access import connect
from synthmill.workers.runner import Workers, check_names
from synthmill.workers.runs import start_run
from synthmill.workers.sharing.frontier import Participant, SharingConfig
from synthmill.workers.sharing.helper import HelperFrontier
from synthmill.workers.sharing.owner import OwnerFrontier
from synthmill.workers.sharing.state import SearchDescriptor, SearchKeys, SharedSearchState
from synthmill.workers.sharing.team_state import TaskDescriptor, TeamState
from synthmill.workers.sharing.teams import UNSENDABLE, Dismissed, HelperTeam, OwnerTeam
from synthmill.workers.telemetry.logs import cause_of

_log = logging.getLogger(__name__)

# A Redis that doesn't answer costs a search its socket's timeout, so it is not asked again soon.
_SECONDS_AFTER_FAILURE = 5
_LEAST_SECONDS_LEFT = 0.1
_TEAMS = SharingConfig(alone=0.1, lease=3)

Keys = TypeVar("Keys", bound=SearchKeys)


class Sharing(Workers):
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

    def solve(self, task: Task, domain: Domain, run: Run) -> Result:
        """Like the pipeline's `solve`, with a team that other processes may join."""
        open_team = partial(self._open_team, run, cache(partial(msgspec.json.encode, task)))
        team = OwnerTeam(run.budget, run.settings.top_k, _TEAMS, open_team, self._report)
        run.budget.team = team
        with closing(team):
            return solve(task, domain, run)

    def help(self, name: str, get_ready: Callable[[Settings], None]) -> None:
        """Helps until the search is over or has no nodes to lease, or until tasks are waiting."""

        def start(settings: Settings) -> Run:
            check_names(settings)
            get_ready(settings)
            return start_run(replace(settings, memory=min(settings.memory, self._memory)))

        team, frontier = TeamState(self._redis, name), SharedSearchState(self._redis, name)
        # InvalidTask means that a domain or a model of the owner's is not installed here.
        with suppress(RedisError, InvalidTask, Spent, Dismissed):
            if descriptor := frontier.descriptor():
                self._expand(frontier, descriptor, start(descriptor.settings))
            elif asked := team.descriptor():
                self._follow(
                    team, msgspec.json.decode(asked.task, type=Task), start(asked.settings)
                )

    def _follow(self, state: TeamState, task: Task, run: Run) -> None:
        team = HelperTeam(
            run.budget, run.settings.top_k, _TEAMS, state, self._name, self._tasks_waiting
        )
        run.budget.team = team
        with closing(team), suppress(*UNSENDABLE):
            solve(task, DOMAINS[str(run.settings.domain)], run)

    def _expand(self, state: SharedSearchState, descriptor: SearchDescriptor, run: Run) -> None:
        settings = run.settings
        with ExitStack() as afterwards:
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
        if not self._may_open(problem.budget):
            return None
        rows = problem.inputs, problem.outputs, problem.probes, problem.weights, problem.sample
        descriptor = SearchDescriptor(replace(settings, timeout=problem.budget.seconds_left), *rows)
        state = SharedSearchState(self._redis, token_hex(16))
        return self._opened(state, partial(state.open, descriptor, ttl), problem.budget)

    def _open_team(self, run: Run, task: Callable[[], bytes]) -> TeamState | None:
        if not self._may_open(run.budget) or len(task()) > _TEAMS.most_bytes:
            return None
        settings = replace(run.settings, timeout=max(run.budget.seconds_left, _LEAST_SECONDS_LEFT))
        descriptor = TaskDescriptor(settings, msgspec.Raw(task()))
        state = TeamState(self._redis, token_hex(16))
        return self._opened(state, partial(state.open, descriptor, _TEAMS.ttl), run.budget)

    def _may_open(self, budget: Budget) -> bool:
        has_time = budget.seconds_left >= _LEAST_SECONDS_LEFT
        return has_time and not self._tasks_waiting() and monotonic() >= self._next_try

    def _opened(self, state: Keys, write: Callable[[], None], budget: Budget) -> Keys | None:
        start = monotonic()
        try:
            write()
        except RedisError as error:
            _log.warning("a search was not shared", extra={"cause": cause_of(error)})
            self._next_try = monotonic() + _SECONDS_AFTER_FAILURE
            extension = budget.extend(monotonic() - start)
            self._report(SearchStatus(state.search, is_over=True, extension=extension))
            return None
        return state


def _language(settings: Settings, problem: Problem) -> Language:
    """The search's language, loaded from a task that has only its first example.

    A space that can be shared has only values that JSON can hold, so any example is a valid task.
    """
    task = Task(examples=[Example(problem.inputs[0], problem.outputs[0])])
    return cast(ByExample, DOMAINS[str(settings.domain)].load(task)).language
