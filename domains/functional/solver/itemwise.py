"""Skeletons in which a combinator calls its lambda on each item, such as `map(a -> ??, x)`.

As in λ², deduction from the outputs either refutes a list or gives the lambda examples of its own.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any

from synthmill.domains.functional.operators.combinators import COMBINATORS
from synthmill.domains.functional.operators.library import FIRST_ORDER
from synthmill.domains.functional.operators.values import size
from synthmill.domains.functional.solver.deductions import blindly, merged
from synthmill.domains.functional.solver.family import (
    BODY,
    Combination,
    CombinatorFamily,
    View,
    bodies,
)
from synthmill.domains.functional.solver.hypotheses import Hypothesis, itemwise_hypotheses
from synthmill.domains.functional.solver.scope import Scope, masked, types_around
from synthmill.domains.functional.solver.sources import Suits, exact, sources
from synthmill.search.deduction.combinators import Calls
from synthmill.search.deduction.spec import UNASKED, Spec
from synthmill.search.enumeration.deducer import Round
from synthmill.search.enumeration.grammar import Ceiling
from synthmill.search.enumeration.scheduler import Unit
from synthmill.search.program.expression import NO_OUTPUT, Call, Row, Term
from synthmill.search.skeletons.hole_banks import MOST_ROWS, HoleBank, RowConstraints, sample_calls
from synthmill.search.skeletons.solver import OpenHole

_LEAST_FOR_A_HYPOTHESIS, _WORK_FOR_A_LIST = 3000, 7500
_FOR_THE_BANK = 0.6  # As a share of a skeleton's work.
_SUITS = {
    **dict.fromkeys(["map", "scan"], Suits(operator.eq)),
    **dict.fromkeys(["filter", "take_while", "drop_while"], Suits(operator.ge, has_items=True)),
    "sort_by": Suits(operator.eq, has_items=True),
    "zip_with": Suits(operator.ge),
}
# A combinator needn't take a list that this other one made, since its lambda could do that work.
_ABSORBED = dict.fromkeys(["map", "zip_with", "any", "all", "flat_map"], "map") | {
    "filter": "filter"
}


class Itemwise(CombinatorFamily):
    def __init__(self, scope: Scope, round_: Round, spec: Spec) -> None:
        super().__init__(scope, round_, spec)
        self._specs: dict[Combination, tuple[list[Calls], RowConstraints | None]] = {}

    def propose(self, work: float) -> Iterator[Unit[Combination]]:
        for hypothesis in itemwise_hypotheses(self._scope.types, self._spec.type):
            if work * hypothesis.prior >= _LEAST_FOR_A_HYPOTHESIS:
                yield from self._on_lists(
                    hypothesis, 2 + int(work * hypothesis.prior / _WORK_FOR_A_LIST)
                )

    def open_hole(self, skeleton: Combination, work: float, room: Ceiling) -> OpenHole | None:
        if room() <= 1:
            return None
        calls, constraints = self._specs.get(skeleton) or self._propagate(skeleton)
        if not constraints or not (bank := self._bank(skeleton, constraints, work)):
            return None
        bank.grow(work * _FOR_THE_BANK, room())
        terms = bodies(bank, bank.spec(str(skeleton.hypothesis.body), constraints), work, room)
        return OpenHole(BODY, terms, self._screen(skeleton, calls, bank))

    def _on_lists(self, hypothesis: Hypothesis, most: int) -> Iterator[Unit[Combination]]:
        """Skeletons for the lists that don't refute a hypothesis. Later lists are less likely."""
        name, views, rank = hypothesis.combinator, self._views(hypothesis), 1
        is_deduced = self._scope.setting.deduces and hypothesis.deduction and not hypothesis.is_even
        suits = _SUITS.get(name) if is_deduced and hypothesis.result.kind == "list" else None
        for lists in sources(self._round, hypothesis.sources, self._spec, suits, most):
            makers = [term.expr.operator for term in lists if isinstance(term.expr, Call)]
            if _ABSORBED.get(name) in makers:
                continue
            if (calls := self._calls(hypothesis, [term.values for term in lists])) is None:
                continue
            weight = hypothesis.prior / rank**2 / max(term.cost for term in lists) ** 1.25
            found = []
            for view, view_weight in views:
                if (constraints := self._constraints(view, calls)) is not None:
                    skeleton = self._skeleton(hypothesis, lists, view)
                    self._specs[skeleton] = calls, constraints
                    found.append(Unit(skeleton, weight * view_weight))
            yield from found
            if (rank := rank + bool(found)) ** 2 > most:
                return

    def _views(self, hypothesis: Hypothesis) -> list[tuple[View, float]]:
        """Most lambdas use no outer list, and make nothing larger than they take or give."""
        outer, own = self._scope.variables, (*hypothesis.params, hypothesis.body)
        atoms = tuple(type if type and type.is_atom else None for type in outer)
        is_wider = not set(self._scope.types) <= set(types_around(own))
        return [
            *[(View(atoms), 1.5)] * (atoms != outer),
            (View(outer), 0.4),
            *[(View(outer, is_wide=True), 0.06)] * is_wider,
        ]

    def _propagate(self, skeleton: Combination) -> tuple[list[Calls], RowConstraints | None]:
        """For a skeleton that another instance proposed."""
        calls = self._calls(skeleton.hypothesis, list(map(self._values, skeleton.sources)))
        return (calls, self._constraints(skeleton.view, calls)) if calls else ([], None)

    def _calls(self, hypothesis: Hypothesis, lists: list[Row]) -> list[Calls] | None:
        """The lambda's calls on each row of the scope, or None if the hypothesis is refuted."""
        name, found = hypothesis.combinator, list[Calls]()
        deduce = hypothesis.deduction if self._scope.setting.deduces else None
        for values, constraint in zip_longest(zip(*lists, strict=True), self._spec.constraints):
            calls: Calls | None = []
            if constraint is None:  # The row is a probe, which only tells lambdas apart.
                if NO_OUTPUT not in values:
                    calls = [(args, UNASKED) for args, _ in blindly(name, *values)]
            elif deduce and exact(constraint):
                calls = deduce(*exact(constraint), *values)
            elif constraint is not UNASKED:
                calls = blindly(name, *values)
            self._counter.spend(4 + 1.5 * len(calls or ()))
            if calls is None:
                return None
            found.append(sample_calls(calls))
        return found

    def _constraints(self, view: View, calls: list[Calls]) -> RowConstraints | None:
        rows = zip((masked(row, view.variables) for row in self._scope.rows), calls, strict=True)
        self._counter.spend(5 + sum(map(len, calls)))
        return merged((row + args, constraint) for row, own in rows for args, constraint in own)

    def _screen(
        self, skeleton: Combination, calls: list[Calls], bank: HoleBank
    ) -> Callable[[Term], bool]:
        """Tests a lambda by looking its values up in the bank, which is quicker than running it."""
        name, outer = (
            skeleton.hypothesis.combinator,
            FIRST_ORDER.get(skeleton.hypothesis.outer or ""),
        )
        run, trials = COMBINATORS[name].function, []
        for example, constraint in enumerate(self._spec.constraints if name != "scan" else ()):
            row = masked(self._scope.rows[example], skeleton.view.variables)
            places = {args: bank.places.get(row + args, -1) for args, _ in calls[example]}
            given = [self._values(source)[example] for source in skeleton.sources]
            if places and max(map(size, given)) <= MOST_ROWS and -1 not in places.values():
                trials.append((places, given, constraint))
        trials.sort(key=lambda trial: -len(trial[0]))

        def passes(term: Term) -> bool:
            self._counter.budget.candidates += 1
            for places, given, constraint in trials:
                self._counter.spend(3 + 0.3 * len(places))
                value = run(partial(_looked_up, term.values, places), *given)
                value = outer.function(value) if outer and value is not NO_OUTPUT else value
                if value is NO_OUTPUT or not constraint.accepts(value):
                    return False
            return True

        return passes


def _looked_up(values: Row, places: dict[Row, int], *args: Any) -> Any:
    return values[places[args]]
