"""Skeletons of folds, with holes for the step and the initial value: `foldl(??, ??, x)`.

As in λ², two examples that differ by one item give the step an example. That only holds if neither
hole reads the variables that the list or tree is made from, so those are hidden from them.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, cycle, islice, permutations
from typing import Any

from synthmill.domains.functional.operators.combinators import COMBINATORS
from synthmill.domains.functional.operators.library import FIRST_ORDER
from synthmill.domains.functional.operators.values import size, subtrees
from synthmill.domains.functional.solver.deductions import fold_steps, merged
from synthmill.domains.functional.solver.family import (
    BODY,
    START,
    Combination,
    CombinatorFamily,
    View,
    bodies,
)
from synthmill.domains.functional.solver.hypotheses import Hypothesis, fold_hypotheses
from synthmill.domains.functional.solver.productions import productions
from synthmill.domains.functional.solver.scope import masked, types_around
from synthmill.domains.functional.solver.sources import exact, sources
from synthmill.search.deduction.spec import ANYTHING, UNASKED, Constraint, OneOf, Spec
from synthmill.search.enumeration.grammar import Ceiling
from synthmill.search.enumeration.scheduler import Unit
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Row,
    Term,
    Var,
    free_variables,
    walk,
)
from synthmill.search.skeletons.hole_banks import LEAST_FOR_A_BANK, HoleBank, RowConstraints
from synthmill.search.skeletons.solver import OpenHole

_FOR_THE_BANK = 0.3  # As a share of a skeleton's work.
_SAMPLES = 12
_MOST_STARTS, _WORK_FOR_A_START = 4, 1000
_MOST_LEAF_CASES, _WORK_FOR_A_GUARDED_STEP = 6, 200
_CHEAPEST_STEP = 3
_WORK_FOR_A_SOURCE = 100_000

Example = tuple[Row, Any, Any]  # The visible variables, the list or tree, and the output.


class Folds(CombinatorFamily):
    def propose(self, work: float) -> Iterator[Unit[Combination]]:
        scope, most = self._scope, 1 + int(work / _WORK_FOR_A_SOURCE)
        for fold in fold_hypotheses(scope.types, self._spec.type):
            if work * fold.prior >= LEAST_FOR_A_BANK:
                for (source,) in sources(self._round, fold.sources, self._spec, None, most):
                    read = set(walk(source.expr))
                    view = View(masked(scope.variables, [own not in read for own in scope.exprs]))
                    yield Unit(
                        self._skeleton(fold, (source,), view, START), fold.prior / source.cost**3
                    )

    def open_hole(self, skeleton: Combination, work: float, room: Ceiling) -> OpenHole | None:
        if work < LEAST_FOR_A_BANK or room() <= _CHEAPEST_STEP:
            return None
        if not skeleton.terms:
            return OpenHole(START, self._starts(skeleton, room))
        fold, start = skeleton.hypothesis, self._values(dict(skeleton.terms)[START])
        constraints = self._constraints(fold.combinator, self._examples(skeleton), start[0])
        if not constraints or not (bank := self._bank(skeleton, constraints, work)):
            return None
        bank.grow(work * _FOR_THE_BANK, room())
        spec = bank.spec(self._spec.type, constraints)
        guarded = (
            self._guarded(bank, constraints, work, room) if fold.combinator == "fold_tree" else ()
        )
        steps = chain(self._single_calls(fold, bank, spec), bodies(bank, spec, work, room), guarded)
        return OpenHole(BODY, steps, self._screen(skeleton, start))

    def _examples(self, skeleton: Combination) -> list[Example]:
        rows = self._scope.rows, self._values(skeleton.sources[0]), self._spec.constraints
        return [
            (masked(row, skeleton.view.variables), value, output)
            for row, value, constraint in zip(*rows, strict=False)
            for output in exact(constraint)
        ]

    def _starts(self, skeleton: Combination, room: Ceiling) -> list[Term]:
        """An example with nothing to fold gives the initial value. Otherwise a few are tried."""
        scope, values = self._scope, self._values(skeleton.sources[0])
        constraints = [
            constraint if scope.setting.deduces and not value else UNASKED
            for constraint, value in zip(self._spec.constraints, values, strict=False)
        ]
        spec, is_given = Spec(self._spec.type, tuple(constraints)), any(map(exact, constraints))
        terms = [*self._round.lookup.every(spec, 3 * _MOST_STARTS, room)]
        if is_given and not terms:
            with self._counter.limited(_WORK_FOR_A_START):
                terms = self._round.deducer(1, branches=False).terms(spec, room())
        hidden = set(walk(skeleton.sources[0])).intersection(scope.exprs)
        terms = [term for term in terms if hidden.isdisjoint(walk(term.expr))]
        if skeleton.hypothesis.combinator == "fold_tree":
            # Only an empty tree gives the initial value, so without one any term will do.
            is_given |= not any(_has_gap(tree) for _, tree, _ in self._examples(skeleton))
        return terms[: 1 if is_given else _MOST_STARTS]

    def _constraints(self, name: str, examples: list[Example], start: Any) -> RowConstraints | None:
        """The step's examples, and some more rows on which to tell steps apart."""
        known = {(others, value): (output,) for others, value, output in examples}
        calls: list[tuple[Row, Constraint]] = []
        for others, value, output in examples if self._scope.setting.deduces else ():

            def results(part: Any, others: Row = others) -> tuple[Any, ...]:
                return known.get((others, part), ())

            if value and (args := fold_steps(name, value, results)):
                calls.append((others + args, OneOf((output,))))
        self._counter.spend(30 + 5 * len(examples))
        return merged(calls + [(row, UNASKED) for row in _samples(name, examples, start)])

    def _screen(self, skeleton: Combination, start: Row) -> Callable[[Term], bool]:
        """Tests a step on one example that is quick to fold, and that few steps meet by chance."""
        scope, name = self._scope, skeleton.hypothesis.combinator
        values, params = self._values(skeleton.sources[0]), scope.parameters(2)
        known = [example for example, own in enumerate(self._spec.constraints) if exact(own)]
        example = min(known, key=lambda example: abs(size(values[example]) - 5))
        row, value, constraint = (
            scope.rows[example],
            values[example],
            self._spec.constraints[example],
        )

        def passes(step: Term) -> bool:
            self._counter.spend(8)
            self._counter.budget.candidates += 1
            uses_the_result = params[name != "foldl"] in free_variables(step.expr)
            if not uses_the_result or start[example] is NO_OUTPUT:
                return False
            run = scope.evaluator(step.expr, params)
            self._counter.spend(15 + size(value))
            output = COMBINATORS[name].function(
                lambda *args: run(row + args), start[example], value
            )
            return output is not NO_OUTPUT and constraint.accepts(output)

        return passes

    def _single_calls(self, fold: Hypothesis, bank: HoleBank, spec: Spec) -> Iterator[Term]:
        """Every operator on the two parameters, also those too costly for the bank to reach."""
        types, setting = types_around((*self._scope.types, *fold.params)), self._scope.setting
        columns = list(zip(*bank.places, strict=True))[-2:]
        typed = [
            (str(type), Term(Var(name), 1, values))
            for type, name, values in zip(
                fold.params, self._scope.parameters(2), columns, strict=True
            )
        ]
        for (first, one), (second, other) in permutations(typed):
            for each in productions(types, None, setting.limits, setting.deduces):
                if each.args == (first, second) and each.type == spec.type and each.cost > 4:
                    self._counter.spend(2 * len(bank.places))
                    if spec.accepts((call := each.call([one, other])).values):
                        yield call

    def _guarded(
        self, bank: HoleBank, constraints: RowConstraints, work: float, room: Ceiling
    ) -> Iterator[Term]:
        """Steps that treat a tree's leaves as a case of their own, for which there are examples."""
        leaves = {row: constraint for row, constraint in constraints.items() if not row[-1]}
        inner = {row: ANYTHING if c is UNASKED else c for row, c in constraints.items() if row[-1]}
        test = Call("is_empty", (Var(self._scope.parameters(2)[1]),))
        cost = FIRST_ORDER["if"].cost + FIRST_ORDER["is_empty"].cost + 1
        specs, index = (
            [bank.spec(self._spec.type, part) for part in (leaves, inner)],
            bank.round.lookup,
        )
        for rank, then in enumerate([*index.every(specs[0], _MOST_LEAF_CASES, room)], 1):
            for other in index.every(
                specs[1], int(work / _WORK_FOR_A_GUARDED_STEP / rank), lambda: room() - cost - 1
            ):
                expr = Call("if", (test, then.expr, other.expr))
                yield Term(expr, cost + then.cost + other.cost, ())


def _samples(name: str, examples: list[Example], start: Any) -> Iterable[Row]:
    """Likely arguments for a step. The examples' outputs stand in for the results so far."""
    is_tree = name == "fold_tree"
    outputs = [*dict.fromkeys([start, *(output for *_, output in examples)])]
    outputs = [output for output in outputs if output is not NO_OUTPUT]
    items = [
        (others, item)
        for others, value, _ in examples
        for item in ([node[0] for node in subtrees(value)] if is_tree else value)
    ]
    step = len(items) // _SAMPLES + 1
    for number, (others, item) in enumerate(islice(cycle(items[::step]), _SAMPLES)):
        acc = outputs[(number + number // len(outputs)) % len(outputs)]
        if is_tree:
            acc = (acc, outputs[number // 2 % len(outputs)], acc)[: number % 4]
        yield (*others, acc, item) if name == "foldl" else (*others, item, acc)


def _has_gap(tree: Any) -> bool:
    """Whether a child is the empty tree."""
    return not all(child for node in subtrees(tree) for child in node[1])
