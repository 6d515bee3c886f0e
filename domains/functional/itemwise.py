"""Fills a hypothesis's holes. Deduction refutes a list, or gives the lambda examples of its own."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from synthmill.domains.functional.body import Body
from synthmill.domains.functional.deductions import blindly, evenly, merged
from synthmill.domains.functional.hypotheses import Hypothesis, hypotheses
from synthmill.domains.functional.scope import (
    MOST_ROWS,
    Job,
    Scope,
    Variables,
    masked,
    types_around,
    varied,
)
from synthmill.domains.functional.sources import Suits, exact, sources
from synthmill.domains.functional.values import size
from synthmill.search.combinators import Calls
from synthmill.search.enumeration.deducer import Turn
from synthmill.search.enumeration.vocabulary import Ceiling
from synthmill.search.expression import NO_OUTPUT, Call, Lambda, Row, Term
from synthmill.search.goal import UNASKED, Goal, Want

_LEAST_FOR_A_HYPOTHESIS, _WORK_FOR_A_LIST = 3000, 7500
_SUITS = {
    **dict.fromkeys(["map", "scan"], Suits(operator.eq)),
    **dict.fromkeys(["filter", "take_while", "drop_while"], Suits(operator.ge, has_items=True)),
    "sort_by": Suits(operator.eq, has_items=True),
    "zip_with": Suits(operator.ge),
}
# By combinator, the one whose work on its list its own lambda could do.
_ABSORBED = dict.fromkeys(["map", "zip_with", "any", "all", "flat_map"], "map") | {
    "filter": "filter"
}


class _View(NamedTuple):
    """What a lambda may use. A smaller bank reaches dearer terms."""

    variables: Variables
    is_wide: bool  # It may make values of other types than it takes or gives.
    weight: float


class _Filling(NamedTuple):
    lists: tuple[Term, ...]
    calls: list[Calls]  # On each row of the scope.
    view: _View
    wants: dict[Row, Want]


def jobs(scope: Scope, turn: Turn, goal: Goal, work: float) -> Iterator[Job]:
    for hypothesis in hypotheses(scope.types, goal.type):
        if work * hypothesis.prior >= _LEAST_FOR_A_HYPOTHESIS:
            own = hypothesis if scope.setting.deduces else hypothesis._replace(deduce=None)
            yield from _Attempt(scope, own, turn, goal).jobs(work * hypothesis.prior)


class _Attempt:
    def __init__(self, scope: Scope, hypothesis: Hypothesis, turn: Turn, goal: Goal) -> None:
        self._scope, self._hypothesis, self._turn, self._goal = scope, hypothesis, turn, goal
        self._name, self._meter = hypothesis.combinator.name, turn.lookup.meter

    def jobs(self, work: float) -> Iterator[Job]:
        """Some for each list that the hypothesis stands on. The further down, the less likely."""
        hypothesis, views = self._hypothesis, self._views()
        is_listed = hypothesis.deduce not in (None, evenly) and hypothesis.result.kind == "list"
        suits = _SUITS.get(self._name) if is_listed else None
        rank, most = 1, 2 + int(work / _WORK_FOR_A_LIST)
        for lists in sources(self._turn, hypothesis.sources, self._goal, suits, most):
            makers = [term.expr.operator for term in lists if isinstance(term.expr, Call)]
            if _ABSORBED.get(self._name) in makers or (calls := self._calls(lists)) is None:
                continue
            weight = hypothesis.prior / rank**2 / max(term.cost for term in lists) ** 1.25
            found = [
                Job(weight * view.weight, partial(self._fill, _Filling(lists, calls, view, wants)))
                for view in views
                if (wants := self._wants(view, calls)) is not None
            ]
            yield from found
            if (rank := rank + bool(found)) ** 2 > most:
                return

    def _views(self) -> list[_View]:
        """Most lambdas use no outer list, and make nothing larger than they take or give."""
        outer, own = self._scope.variables, (*self._hypothesis.params, self._hypothesis.body)
        atoms = tuple(type if type and type.is_atom else None for type in outer)
        is_wider = not set(self._scope.types) <= set(types_around(own))
        return [
            *[_View(atoms, False, 1.5)] * (atoms != outer),
            _View(outer, False, 0.4),
            *[_View(outer, True, 0.06)] * is_wider,
        ]

    def _calls(self, lists: tuple[Term, ...]) -> list[Calls] | None:
        """The lambda's calls on each row, or None if the hypothesis is refuted."""
        deduce, found = self._hypothesis.deduce, list[Calls]()
        columns = zip(*(term.values for term in lists), strict=True)
        wants = *self._goal.wants, *[None] * (len(self._scope.rows) - len(self._goal.wants))
        for values, want in zip(columns, wants, strict=True):
            calls: Calls | None = []
            if want is None and NO_OUTPUT not in values:  # A probe, which tells lambdas apart.
                calls = [(args, UNASKED) for args, _ in blindly(self._name, *values)]
            elif want is not None and deduce and exact(want):
                calls = deduce(*exact(want), *values)
            elif want is not None and want is not UNASKED:
                calls = blindly(self._name, *values)
            self._meter.spend(4 + 1.5 * len(calls or ()))
            if calls is None:
                return None
            found.append(varied(calls))
        return found

    def _wants(self, view: _View, calls: list[Calls]) -> dict[Row, Want] | None:
        rows = zip((masked(row, view.variables) for row in self._scope.rows), calls, strict=True)
        self._meter.spend(5 + sum(map(len, calls)))
        return merged((row + args, want) for row, own in rows for args, want in own)

    def _fill(self, filling: _Filling, work: float, ceiling: Ceiling) -> Iterator[Term]:
        hypothesis, scope, (lists, _, view, wants) = self._hypothesis, self._scope, filling
        spent = hypothesis.cost + sum(term.cost for term in lists)
        if spent + 1 >= ceiling():
            return
        variables = view.variables + hypothesis.params
        if not (
            body := scope.body(self._turn, variables, hypothesis.body, wants, work, view.is_wide)
        ):
            return
        turn, goal = body.turn(work, ceiling() - spent), body.goal(str(hypothesis.body), wants)
        passes, params = self._screen(body, filling), scope.parameters(len(hypothesis.params))
        for term in body.terms(turn, goal, work, lambda: ceiling() - spent):
            turn.problem.budget.candidates += 1
            if passes(term.values):
                expr = hypothesis.expr(Lambda(params, term.expr), lists)
                if call := scope.term(expr, spent + term.cost, turn, self._goal):
                    yield call

    def _screen(self, body: Body, filling: _Filling) -> Callable[[Row], bool]:
        """Tries a lambda by its values in the bank, which is quicker than to run it."""
        run, outer = self._hypothesis.combinator.function, self._hypothesis.outer
        trials = []
        for example, want in enumerate(self._goal.wants if self._name != "scan" else ()):
            row = masked(self._scope.rows[example], filling.view.variables)
            places = {args: body.places.get(row + args, -1) for args, _ in filling.calls[example]}
            given = [term.values[example] for term in filling.lists]
            is_whole = places and max(map(size, given)) <= MOST_ROWS
            if is_whole and -1 not in places.values():
                trials.append((places, given, want))
        trials.sort(key=lambda trial: -len(trial[0]))

        def passes(values: Row) -> bool:
            for places, given, want in trials:
                self._meter.spend(3 + 0.3 * len(places))
                value = run(partial(_looked_up, values, places), *given)
                value = outer.function(value) if outer and value is not NO_OUTPUT else value
                if value is NO_OUTPUT or not want.accepts(value):
                    return False
            return True

        return passes


def _looked_up(values: Row, places: dict[Row, int], *args: Any) -> Any:
    return values[places[args]]
