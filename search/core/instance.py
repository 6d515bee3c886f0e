"""A loaded task, and the counterexample-guided loop that finds programs for it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from synthmill.search.core.budget import Reason, Spent
from synthmill.search.core.result import Answer, Result
from synthmill.search.core.solver import Outcome, Run, Solver

_CANDIDATES_UNCHECKED = 1000  # A solver that is out of time may still hand over so many.


class Verdict(NamedTuple):
    """What the verifier says of a candidate."""

    passed: bool | None  # None if it couldn't be checked.
    counterexample: Any = None  # If a failure has one, the solver runs again with it.


class Instance(ABC):
    """A task as its domain has validated it. Any worker can rebuild it from the task alone."""

    proves = False  # Whether a candidate that passes is thereby right for all inputs.

    @abstractmethod
    def verify(self, candidate: Any, run: Run) -> Verdict:
        """Checks a candidate against the whole specification, and trusts no solver."""

    @abstractmethod
    def describe(self, candidate: Any) -> Answer:
        """The candidate's text, cost and saved form."""

    def cost(self, candidate: Any) -> float:
        return self.describe(candidate).cost

    def rank(self, candidates: Sequence[Any], run: Run) -> Sequence[Any]:
        """The candidates in the order in which users should get them."""
        return sorted(candidates, key=self.cost)

    def refined(self, counterexample: Any) -> "Instance":
        """The instance for the solver's next run, which shows it this counterexample too."""
        raise NotImplementedError("an instance that gives counterexamples must define `refined`")

    def solve(self, solver: Solver, run: Run) -> Result:
        """An instance overrides this to add diagnostics, or to search more than once."""
        return find(self, solver, run).result(run)

    def close(self) -> None:  # noqa: B027
        """Releases what the task held."""


class Found(NamedTuple):
    instance: Any  # With all the counterexamples that were found.
    programs: list[Any]  # The verified candidates, best first.
    outcome: Outcome  # Of the solver's last run.
    optimal: bool = False
    is_refuted: bool = False  # The budget ended while some candidate had a counterexample.

    def result(self, run: Run) -> Result:
        if self.programs:
            answers = list(map(self.instance.describe, self.programs))
            proved = self.instance.proves
            return Result(status="solved", programs=answers, optimal=self.optimal, proved=proved)
        # An earlier search that was cut short may have missed a program, so nothing is proved.
        reason = run.budget.cut_short or self.outcome.reason
        if reason is Reason.EXHAUSTED:
            return Result(status="unsolvable", message="no program meets the specification")
        return Result(status="timeout", message=why_stopped(reason, run, "program"))


def find(instance: Instance, solver: Solver, run: Run) -> Found:
    """Solves, ranks and verifies, and does so again for as long as that gives a counterexample.

    With examples, a counterexample is one that the solver was not shown. With a logical
    specification it comes from an SMT solver, and this is CEGIS (Solar-Lezama et al. 2006).
    """
    best: list[Any] = []  # What an earlier round verified counts if the budget ends a later one.
    while True:
        passed, counterexamples = [], []
        with run.budget.solving():
            candidates, outcome = _collect(solver, instance, run)
            try:
                for candidate, verdict in _verify_best(instance, candidates, run):
                    if verdict.passed:
                        passed.append(candidate)
                        run.budget.note_passed()
                    elif verdict.counterexample is not None:
                        counterexamples.append(verdict.counterexample)
            except Spent as spent:
                outcome = outcome._replace(reason=spent.reason)
        best = passed[: run.settings.top_k] or best
        if counterexamples and outcome.is_complete:
            instance = instance.refined(counterexamples[0])
            continue
        if candidates and not passed and outcome.is_complete:
            outcome = Outcome(Reason.STALLED)  # A solver whose candidates all fail proves nothing.
        optimal = any(instance.cost(each) <= outcome.bound for each in passed or best)
        return Found(instance, best, outcome, optimal, bool(counterexamples))


def _verify_best(
    instance: Instance, candidates: list[Any], run: Run
) -> Iterator[tuple[Any, Verdict]]:
    """Goes down the ranking, until `top_k` candidates have passed or have a counterexample."""
    decided, cheapest = 0, candidates[:1]
    for candidate in instance.rank(candidates, run):
        yield candidate, (verdict := instance.verify(candidate, run))
        if candidate in cheapest:
            cheapest = []
        if verdict.passed or verdict.counterexample is not None:
            decided += 1
        if decided == run.settings.top_k:
            break
    # The ranker may have passed over the cheapest, on which the claim of `optimal` rests.
    for candidate in cheapest:
        yield candidate, instance.verify(candidate, run)


def _collect(solver: Solver, instance: Instance, run: Run) -> tuple[list[Any], Outcome]:
    candidates: list[Any] = []
    with closing(solver(instance, run)) as found:
        try:
            while True:
                candidates.append(next(found))
                run.budget.note_candidate()
                if len(candidates) > _CANDIDATES_UNCHECKED:
                    run.budget.check()
        except StopIteration as end:
            if not isinstance(end.value, Outcome | None):
                cause = f"a solver yields programs and returns an Outcome, not {end.value!r:.60}"
                raise TypeError(cause) from None
            return candidates, end.value or Outcome(Reason.ENOUGH if candidates else Reason.STALLED)
        except Spent as spent:
            return candidates, Outcome(spent.reason)


def why_stopped(reason: Reason, run: Run, sought: str) -> str:
    """For a search that ended with neither a result nor a proof that there is none."""
    if reason is Reason.WORK and (work := run.settings.max_work):
        return f"no {sought} was found in {work:,} units of work: allow a larger max_work"
    if reason in (Reason.TIME, Reason.WORK):
        return f"no {sought} was found in {run.settings.timeout:g} s: allow a longer timeout"
    if reason is Reason.MEMORY:
        return f"no {sought} was found in {run.settings.memory} MB: allow more memory"
    return (
        "the search ran out of terms to try, though a program with other constants or deeper "
        "calls may fit: add the constants or operators that it needs"
    )
