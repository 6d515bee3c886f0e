"""Finds lambdas that are conditionals, by angelic conditions as in FrAngel (Shi et al. 2019).

A candidate is a call whose lambda is `if(??, then, otherwise)`. It is kept only if, on each
example, some sequence of choices between the branches gives the output. Few are, and only those are
tried with each condition. So a filter or a count takes about as long to find as its condition.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, product
from typing import Any

from synthmill.search.deduction.spec import Spec
from synthmill.search.enumeration.bank import Bank
from synthmill.search.enumeration.bank_index import asked_examples
from synthmill.search.enumeration.grammar import Ceiling
from synthmill.search.enumeration.productions import FunctionType, Production
from synthmill.search.enumeration.scheduler import RankedShares
from synthmill.search.program.expression import NO_OUTPUT, Lambda, Term
from synthmill.search.program.fuel import size

_MOST_SEQUENCES = 64  # An example with more is taken to allow the candidate.
_WORK_OF_A_RUN = 4

Function = Callable[..., Any]


@dataclass
class _Candidate:
    production: Production
    conditional: Production
    type: FunctionType
    others: list[Term]  # The arguments besides the lambda.
    branches: tuple[int, int]  # Their ids in the inner bank.
    cost: int  # With no condition.
    tried: int = 0  # So many of the inner bank's conditions.
    order: list[int] = field(default_factory=list)  # The examples, from the last that refuted one.

    def with_lambda(self, others: Sequence[Any], function: Any) -> list[Any]:
        place = self.production.args.index(self.type)
        return [*others[:place], function, *others[place:]]


class AngelicSearch:
    """It searches for one spec, and goes on where it stopped."""

    def __init__(self, bank: Bank, spec: Spec, lambda_cost: int) -> None:
        assert bank.lambdas
        self._bank, self._lambdas, self._counter = bank, bank.lambdas, bank.counter
        self._spec, self._lambda_cost = spec, lambda_cost
        self._unchecked, self._kept = self._candidates(), list[_Candidate]()

    def terms(self, work: float, ceiling: Ceiling) -> Iterator[Term]:
        with self._counter.limited(work / 2):
            while not self._counter.is_over and (candidate := next(self._unchecked, None)):
                if candidate.cost >= ceiling():
                    break
                self._kept += [candidate] * self._is_possible(candidate)
        shares = RankedShares(work / 2, self._counter)
        for candidate in self._kept:
            if not (share := shares.share()):
                return
            with self._counter.limited(share):
                yield from self._completed(candidate, ceiling)
                shares.advance(self._counter.is_over)

    def _candidates(self) -> Iterator[_Candidate | None]:
        """The cheapest come first. It gives None while the banks lack the next one's parts."""
        bank, forms = self._bank, []
        conditionals = [each for each in bank.productions if each.is_tree]
        for production, conditional in product(bank.productions, conditionals):
            match [type for type in production.args if isinstance(type, FunctionType)]:
                case [type] if (production.type, type.result) == (
                    self._spec.type,
                    conditional.type,
                ):
                    forms.append((production, conditional, type))
        for cost in count() if forms else ():
            self._counter.spend(len(forms))
            for production, conditional, type in forms:
                parts = cost - production.cost - conditional.cost - self._lambda_cost
                while parts > 2 and self._floor(type) < parts - 1:
                    yield None
                if bank.by_type[type].size:
                    for others, branches in self._parts(production, type, parts):
                        yield _Candidate(production, conditional, type, others, branches, cost)
            if cost > 3 * bank.costliest_call:
                yield None

    def _floor(self, type: FunctionType) -> int:
        """A lambda that is costly to call has no inner bank yet, and holds up no other."""
        is_started = self._bank.by_type[type].size
        return (
            min(self._bank.floor, self._lambdas.inner(type).floor)
            if is_started
            else self._bank.floor
        )

    def _parts(
        self, production: Production, type: FunctionType, cost: int
    ) -> Iterator[tuple[list[Term], tuple[int, int]]]:
        """The other arguments and the two branches, which cost so much together."""
        bank, inner = self._bank, self._lambdas.inner(type)
        types = [each for each in production.args if each != type]
        for own in range(cost):
            outer = list(bank.splits(types, own)) if types else [()] * (own == 0)
            for args, pair in product(outer, inner.splits([type.result] * 2, cost - own)):
                for *ids, then, otherwise in product(*(range(s.start, s.end) for s in args + pair)):
                    if then < otherwise:
                        yield list(map(bank.term, types, ids)), (then, otherwise)

    def _is_possible(self, candidate: _Candidate) -> bool:
        """Short examples come first, since they have the fewest sequences of choices."""
        sizes = {
            e: sum(size(t.values[e]) for t in candidate.others) for e in asked_examples(self._spec)
        }
        candidate.order = sorted(sizes, key=sizes.__getitem__)
        self._counter.spend(5 + len(sizes))
        return all(self._has_sequence(candidate, example) for example in candidate.order)

    def _has_sequence(self, candidate: _Candidate, example: int) -> bool:
        """Runs the call once for each sequence of choices, in the order of a binary counter."""
        branches, choices, made = self._branches(candidate, example), list[int](), 0

        def choose(*args: Any) -> Any:
            nonlocal made
            made += 1
            if made > len(choices):
                choices.append(0)
            return branches[choices[made - 1]](*args)

        for _ in range(_MOST_SEQUENCES):
            made = 0
            if self._fits(candidate, example, choose):
                return True
            while choices and choices[-1]:
                choices.pop()
            if not choices:
                return False
            choices[-1] = 1
        return True

    def _completed(self, candidate: _Candidate, ceiling: Ceiling) -> Iterator[Term]:
        inner, type = self._lambdas.inner(candidate.type), candidate.conditional.args[0]
        tests, order = FunctionType(candidate.type.params, type), candidate.order
        branches = {example: self._branches(candidate, example) for example in order}
        for cost, (_, end) in list(inner.by_type[type].levels.items()):
            while candidate.tried < end:
                if self._counter.is_over or candidate.cost + cost >= ceiling():
                    return
                condition = self._lambdas.function(tests, id := candidate.tried)
                candidate.tried += 1
                for way in 1, -1:
                    for example in order:
                        chosen = _choosing(
                            candidate, condition((example,)), *branches[example][::way]
                        )
                        if not self._fits(candidate, example, chosen):
                            order.insert(0, order.pop(order.index(example)))
                            break
                    else:
                        yield self._term(candidate, id, way)

    def _branches(self, candidate: _Candidate, row: int) -> list[Function]:
        return [self._lambdas.function(candidate.type, id)((row,)) for id in candidate.branches]

    def _fits(self, candidate: _Candidate, example: int, function: Function) -> bool:
        self._counter.spend(_WORK_OF_A_RUN)
        others = [term.values[example] for term in candidate.others]
        value = candidate.production.value(*candidate.with_lambda(others, function))
        return value is not NO_OUTPUT and self._spec.constraints[example].accepts(value)

    def _term(self, candidate: _Candidate, id: int, way: int) -> Term:
        type, conditional = candidate.type, candidate.conditional
        inner, ids = self._lambdas.inner(type), (id, *candidate.branches[::way])
        body = conditional.call(list(map(inner.term, conditional.args, ids)))
        condition = self._lambdas.function(FunctionType(type.params, conditional.args[0]), id)
        rows = range(len(self._bank.by_type[type].codes))
        values = [
            _choosing(candidate, condition((r,)), *self._branches(candidate, r)[::way])
            for r in rows
        ]
        expr = Lambda(self._lambdas.params(type), body.expr)
        function = Term(expr, body.cost + self._lambda_cost, tuple(values))
        return candidate.production.call(candidate.with_lambda(candidate.others, function))


def _choosing(
    candidate: _Candidate, condition: Function, then: Function, otherwise: Function
) -> Function:
    test = candidate.conditional.test
    assert test

    def function(*args: Any) -> Any:
        holds = condition(*args)
        return holds if holds is NO_OUTPUT else (then if test(holds) else otherwise)(*args)

    return function
