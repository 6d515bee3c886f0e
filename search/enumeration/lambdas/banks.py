"""Makes a bank, with the inner banks that give it its lambdas."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

from synthmill.search.core.space import Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.bank import LEAF, Bank, Pruning
from synthmill.search.enumeration.coding import Interned
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.lambdas.closures import Bodies, Closures
from synthmill.search.enumeration.lambdas.scopes import Scope, leaves_in, sample_calls
from synthmill.search.enumeration.pcfg.bank import PcfgBank
from synthmill.search.enumeration.productions import FunctionType
from synthmill.search.program.evaluate import Evaluator
from synthmill.search.program.expression import Lambda, Row, Term, fresh_names

_DEEPEST = 2  # How deeply lambdas nest.


def make_bank(grammar: Grammar, problem: Problem, counter: WorkCounter, pruning: Pruning) -> Bank:
    outermost = Scope((), [(index,) for index in range(len(problem.rows))])
    return _bank_in(outermost, grammar, problem, counter, pruning)


def _bank_in(
    scope: Scope, grammar: Grammar, problem: Problem, counter: WorkCounter, pruning: Pruning
) -> Bank:
    if scope.depth == _DEEPEST:
        plain = [each for each in grammar.productions if not each.takes_a_function]
        grammar = grammar._replace(productions=plain)
    kind = PcfgBank if grammar.at_the_root and grammar.productions else Bank
    coding = (grammar.coding or Interned)(counter)
    bank = kind(leaves_in(grammar, scope), grammar.productions, coding, problem, counter, pruning)
    if any(each.takes_a_function for each in grammar.productions):
        bank.lambdas = Lambdas(bank, grammar, problem, scope)
    return bank


class Lambdas:
    """A bank's `LambdaSource`. Function types with the same parameters share an inner bank."""

    def __init__(self, bank: Bank, grammar: Grammar, problem: Problem, scope: Scope) -> None:
        self._bank, self._grammar, self._problem, self._scope = bank, grammar, problem, scope
        self._bodies: dict[tuple[str, ...], Bodies] = {}
        self._closures: dict[FunctionType, Closures] = {}
        least = min([term.cost for _, term in leaves_in(grammar, scope)], default=1)
        # By a call's type, or None for any, the least that it costs besides the body of a lambda.
        self._rests: dict[str | None, dict[FunctionType, int]] = defaultdict(dict)
        for each in grammar.productions:
            lambdas = sum(isinstance(type, FunctionType) for type in each.args)
            rest = each.cost + least * (len(each.args) - 1) + grammar.lambda_cost * lambdas
            for type, result in product(each.args, (each.type, None)):
                if isinstance(type, FunctionType):
                    self._rests[result][type] = min(rest, self._rests[result].get(type, rest))
        self._ended: set[FunctionType] = set()

    @property
    def cheapest_call(self) -> int:
        return min(rest + 1 for rest in self._rests[None].values())

    @property
    def has_ended(self) -> bool:
        return len(self._ended) == len(self._rests[None])

    def function(self, type: FunctionType, id: int) -> Evaluator:
        return self._bodies[type.params].function(type.result, id)

    def inner(self, type: FunctionType) -> Bank:
        return self._bodies[type.params].bank

    def params(self, type: FunctionType) -> tuple[str, ...]:
        return self._bodies[type.params].params

    def term(self, type: FunctionType, id: int, values: Row) -> Term:
        body, params = self.inner(type).term(type.result, id), self.params(type)
        return Term(Lambda(params, body.expr), body.cost + self._grammar.lambda_cost, values)

    def fill(self, cost: int, result: str | None = None) -> Iterator[bool]:
        for type, rest in self._rests[result].items():
            if cost <= rest or type in self._ended:
                continue
            inner = self._started(type).bank if type.params in self._calls else None
            if not (inner and type.result in inner.by_type):
                self._ended.add(type)
                continue
            while inner.floor <= cost - rest and inner.grow():
                yield True
            self._add(type, cost - rest)

    def _add(self, type: FunctionType, most: int) -> None:
        own, inner = self._bank.by_type[type], self.inner(type)
        made = inner.by_type[type.result]
        for cost, (start, end) in made.levels.items():
            if cost <= most and start >= own.size:
                codes = self._closures[type].codes(start, end)
                own.add(cost + self._grammar.lambda_cost, codes, [LEAF], made.depths[start])
                self._bank.counter.bytes += (end - start) * 4 * (len(self._scope.rows) + 4)
        if inner.has_ended and own.size == made.size:
            self._ended.add(type)

    def _started(self, type: FunctionType) -> Bodies:
        if type.params not in self._bodies:
            outer, rows = self._scope, self._calls[type.params]
            names = fresh_names("a" * len(type.params), [name for name, _ in outer.variables])
            variables = (*outer.variables, *zip(names, type.params, strict=True))
            scope = Scope(variables, rows, outer.depth + 1)
            problem = replace(self._problem, inputs=tuple(rows), outputs=(), probes=())
            counter, pruning = self._bank.counter, Pruning(partial=False)
            bank = _bank_in(scope, self._grammar, problem, counter, pruning)
            self._bodies[type.params] = Bodies(bank, self._grammar, scope, names)
        bodies = self._bodies[type.params]
        if type not in self._closures:
            assert isinstance(self._bank.coding, Interned)
            self._closures[type] = Closures(bodies, type.result, self._scope.rows)
            self._bank.coding.provide(type, self._closures[type])
        return bodies

    @cached_property
    def _calls(self) -> dict[tuple[str, ...], list[Row]]:
        return sample_calls(self._grammar, self._scope, self._bank.counter)
