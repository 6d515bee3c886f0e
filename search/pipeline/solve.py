"""The one way from a task to its result."""

from contextlib import closing

from synthmill.search.core.budget import Budget, Reason
from synthmill.search.core.domain import Domain
from synthmill.search.core.result import Result, Stats, Tests
from synthmill.search.core.solver import Run
from synthmill.search.core.task import Task
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import FORMAT_VERSION


def solve(task: Task, domain: Domain, run: Run) -> Result:
    """The run's settings must be resolved. Raises InvalidTask if the domain refuses the task."""
    try:
        with closing(domain.load(task)) as instance:
            result = instance.solve(domain.solvers[str(run.settings.strategy)], run)
    except OutOfFuel as error:
        raise InvalidTask(str(error)) from None
    for answer in result.programs:  # So that `synthmill.load` finds the domain that can read it.
        answer.program = {"version": FORMAT_VERSION, "domain": domain.name} | answer.program
    if task.tests is not None and result.status != "solved":
        result.tests = Tests(0, len(task.tests))
    result.domain, result.stats = domain.name, stats_of(run.budget, bool(result.programs))
    return result


def stats_of(budget: Budget, has_program: bool) -> Stats:
    # Some steps give up quietly once the time is over, so the result may then be another.
    reason = Reason.TIME if budget.seconds_left <= 0 else budget.cut_short
    seconds, first = budget.seconds_used, budget.first_seconds
    counts = budget.nodes, budget.candidates, budget.policy_calls, budget.workers
    return Stats(
        round(seconds, 6),
        *counts,
        cpu_seconds=round(budget.cpu_seconds, 6),
        work=round(budget.work),
        first_seconds=round(first or seconds, 6) if has_program else None,
        stopped_by=reason.value if reason else "finished",  # type: ignore[arg-type]
    )
