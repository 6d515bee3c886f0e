"""Runs the usual search on rows that have their looked-up values as further cells."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

from synthmill.domains.text.language import Text
from synthmill.domains.text.references.joins import Join, JoinFinder, Unclear
from synthmill.domains.text.references.tables import lookups_in
from synthmill.domains.text.wrapping import Solving, all_of
from synthmill.search.core.best_first import ByExample
from synthmill.search.core.instance import Instance
from synthmill.search.core.ranker import Ranker, rank
from synthmill.search.core.result import Result
from synthmill.search.core.solver import Outcome, Run, Solver
from synthmill.search.core.space import Problem
from synthmill.search.pipeline.examples import ExampleInstance
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Expr,
    Input,
    Row,
    Term,
    inputs_of,
    with_leaves,
)
from synthmill.search.program.program import Program

_IF_ALL_MISSING = 20  # The penalty for a lookup that finds nothing for the other rows.


@dataclass(frozen=True)
class _Joined:
    language: Text
    own: Problem

    def problem(self, _: Run) -> Problem:
        return self.own


def joined(language: Text, instance: ExampleInstance) -> Instance:
    return Solving(
        instance,
        lambda solver, run: _JoinedSearch(language, solver, run.ranker).solve(instance, run),
    )


class _JoinedSearch(Ranker):
    """A solver around another, and the ranker of what it finds.

    It scores each program while its lookups are still columns, which the usual rankers understand.
    """

    def __init__(self, language: Text, solver: Solver, ranker: Ranker) -> None:
        self._language, self._solver, self._ranker = language, solver, ranker
        self._scores: dict[Expr, float] = {}
        self._unclear = set[Unclear]()
        self._has_joins = False

    def solve(self, instance: ExampleInstance, run: Run) -> Result:
        result = instance.solve(self, replace(run, ranker=self))
        self._explain(result, run.settings.accept)
        return result

    def score(self, problem: Problem, term: Term) -> float:
        return self._scores[term.expr]

    def __call__(self, instance: ByExample, run: Run) -> Generator[Expr, None, Outcome | None]:
        language, problem = self._language, instance.problem(run)
        finder = JoinFinder(language, problem)
        joins, wide = finder.joins, self._widened(problem, finder.joins)
        self._unclear |= finder.unclear
        self._has_joins |= bool(joins)
        search = self._solver(_Joined(language, wide), replace(run, ranker=self._ranker))
        exprs, outcome = all_of(search)
        found = [language.term(expr, wide.rows) for expr in exprs]
        width = len(problem.inputs[0])
        for term, score in self._ranker.rerank(wide, rank(wide, found, self._ranker)):
            used = {i: joins[i - width] for i in inputs_of(term.expr) if i >= width}
            if program := self._with_lookups(term.expr, used, problem):
                penalty = _IF_ALL_MISSING * sum(join.missing for join in used.values())
                self._scores[program] = score + language.cost(program) - term.cost + penalty
                yield program
        return outcome

    def _widened(self, problem: Problem, joins: list[Join]) -> Problem:
        runs = [self._language.evaluator(join.call()) for join in joins]
        # An empty cell would count against a column, though another row may simply lack its key.
        # So unless an example has no value either, the row borrows an example's.
        shown = len(problem.inputs)
        spare = [join.values[0] * all(join.values[:shown]) for join in joins]

        def widened(rows: tuple[Row, ...]) -> tuple[Row, ...]:
            found = ([run(row) for run in runs] for row in rows)
            return tuple(
                (*row, *[own if v is NO_OUTPUT else v for v, own in zip(some, spare, strict=True)])
                for row, some in zip(rows, found, strict=True)
            )

        every = {name: widened(getattr(problem, name)) for name in ("inputs", "probes", "sample")}
        return replace(problem, **dict[str, Any](every))

    def _with_lookups(self, expr: Expr, used: dict[int, Join], problem: Problem) -> Expr | None:
        """A missing key gives no output, unless an example shows it to be an empty cell."""
        shown = len(problem.inputs)
        for may_be_empty in False, True:
            calls: dict[Expr, Expr] = {
                Input(index): join.call(may_be_empty and not all(join.values[:shown]))
                for index, join in used.items()
            }
            program = _replaced(expr, calls)
            values = self._language.term(program, problem.inputs).values
            if all(map(self._language.meets, values, problem.outputs)):
                return program
        return None

    def _explain(self, result: Result, accepts: bool) -> None:
        """Says why the tables didn't help, where that may be unexpected."""
        best = [Program.from_json(self._language, each.program) for each in result.programs[:1]]
        read = {(c.table, c.value) for each in best for _, c in lookups_in(each.body)}
        unread = [u for u in self._unclear if (u.columns.table, u.columns.value) not in read]
        is_solved, note = result.status == "solved", ""
        if unread and (max(unread).is_wanted or not (is_solved and read)):
            is_wanted, (table, key, value), text = max(unread)
            note = (
                f"the reference {excerpt(table)} has several values of {excerpt(value)} for the "
                f"{excerpt(key)} {excerpt(text)}: remove the wrong ones, or use another example"
            )
            # The program has found some other way to what that lookup was meant to give.
            if is_solved and is_wanted and not accepts:
                result.status, result.outputs = "unconvincing", None
        elif not self._has_joins and result.status not in ("solved", "conflict"):
            note = "no reference has a key that the examples have"
        if note:
            result.message = f"{result.message}. Note that {note}" if result.message else note


def _replaced(expr: Expr, calls: dict[Expr, Expr]) -> Expr:
    return with_leaves(expr, lambda leaf: calls.get(leaf, leaf) if type(leaf) is Input else leaf)
