"""The lambdas of a bank, for the operators that take a function.

Their bodies are the terms of an inner bank, which has the same productions, and the parameters as
further leaves. Its rows are a sample of the calls that those operators make. Bodies that agree on
the sample count as one, so a lambda may be lost, and the search proves nothing about lambdas.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import chain, islice, product, zip_longest
from operator import itemgetter
from random import Random
from typing import Any, NamedTuple

import numpy as np

from synthmill.search.core.space import Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.bank import LEAF, Bank, Pruning
from synthmill.search.enumeration.coding import Interned
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.pcfg.bank import PcfgBank
from synthmill.search.enumeration.productions import FunctionType, Leaf
from synthmill.search.program.evaluate import Evaluator, call_of
from synthmill.search.program.expression import NO_OUTPUT, Expr, Lambda, Row, Term, Var, fresh_names

_DEEPEST = 2  # How deeply lambdas nest.
_SAMPLED_CALLS = 24
_SAMPLED_ROWS, _SAMPLING_ROUNDS = 12, 3
_WORK_FOR_A_SYMBOL = 0.5  # On each call of a lambda.
_WORK_AT_ONCE = 64


class _Scope(NamedTuple):
    """A row here is the index of one of the problem's rows, and then each variable's value."""

    variables: tuple[tuple[str, str], ...]  # Each with its type.
    rows: Sequence[Row]
    depth: int = 0


def make_bank(grammar: Grammar, problem: Problem, counter: WorkCounter, pruning: Pruning) -> Bank:
    outermost = _Scope((), [(index,) for index in range(len(problem.rows))])
    return _bank_in(outermost, grammar, problem, counter, pruning)


def _bank_in(
    scope: _Scope, grammar: Grammar, problem: Problem, counter: WorkCounter, pruning: Pruning
) -> Bank:
    if scope.depth == _DEEPEST:
        plain = [each for each in grammar.productions if not each.takes_a_function]
        grammar = grammar._replace(productions=plain)
    kind = PcfgBank if grammar.at_the_root and grammar.productions else Bank
    coding = (grammar.coding or Interned)(counter)
    bank = kind(_leaves(grammar, scope), grammar.productions, coding, problem, counter, pruning)
    if grammar.function_types:
        bank.lambdas = Lambdas(bank, grammar, problem, scope)
    return bank


def _leaves(grammar: Grammar, scope: _Scope) -> Sequence[Leaf]:
    if not scope.variables:
        return grammar.leaves
    indexes, *columns = zip(*scope.rows, strict=True)
    leaves = [
        Leaf(type, Term(term.expr, term.cost, tuple([term.values[i] for i in indexes])))
        for type, term in grammar.leaves
    ]
    for (name, type), values in zip(scope.variables, columns, strict=True):
        leaves.append(Leaf(type, Term(Var(name), grammar.variable_cost(type), values)))
    return leaves


class _Bodies:
    """The terms that may use some more variables, as functions of a row of their scope."""

    def __init__(self, bank: Bank, grammar: Grammar, scope: _Scope, params: tuple[str, ...]):
        self.bank, self.params = bank, params
        self._values = {(type, term.expr): term.values for type, term in grammar.leaves}
        self._places = {Var(name): place for place, (name, _) in enumerate(scope.variables, 1)}
        self._compiled: dict[tuple[str, int], tuple[Evaluator, int]] = {}
        self._unpaid = 0.0
        self.function = lru_cache(1024)(self._function)

    def _function(self, type: str, id: int) -> Callable[[Row], Callable[..., Any]]:
        """From a row of the outer scope, it makes the lambda with this body."""
        run, size = self._compile(type, id)
        work = _WORK_FOR_A_SYMBOL * size

        def closure(row: Row) -> Callable[..., Any]:
            def call(*values: Any) -> Any:
                self._unpaid += work
                if self._unpaid > _WORK_AT_ONCE:
                    unpaid, self._unpaid = self._unpaid, 0
                    self.bank.counter.spend(unpaid)
                return run(row + values)

            return call

        return closure

    def _compile(self, type: str, id: int) -> tuple[Evaluator, int]:
        """Gives the number of symbols too. Only parts are cached, as they are few and recur."""
        if isinstance(type, FunctionType):
            assert isinstance(self.bank.lambdas, Lambdas)
            return self.bank.lambdas.bodies(type).function(type.result, id), 1
        index, *ids = self.bank.by_type[type].origins[:, id].tolist()
        if index == LEAF:
            return self._leaf(type, self.bank.term(type, id).expr), 1
        production, parts, size = self.bank.productions[index], [], 1
        for key in zip(production.args, ids, strict=False):
            if key not in self._compiled:
                self._compiled[key] = self._compile(*key)
                self.bank.counter.bytes += 600
            parts.append(self._compiled[key][0])
            size += self._compiled[key][1]
        return call_of(production.operator, parts), size

    def _leaf(self, type: str, expr: Expr) -> Evaluator:
        if isinstance(expr, Var) and expr in self._places:
            return itemgetter(self._places[expr])
        values = self._values[type, expr]
        return lambda row: values[row[0]]


class _Closures:
    """The values of a function type. They are made when asked for, since most are used once."""

    def __init__(self, bodies: _Bodies, result: str, rows: Sequence[Row]) -> None:
        self._bodies, self._result, self._rows = bodies, result, rows

    def __getitem__(self, code: int) -> Any:
        id, row = divmod(code - 1, len(self._rows))
        self._bodies.bank.counter.work += 1
        return self._bodies.function(self._result, id)(self._rows[row])

    def codes(self, start: int, end: int) -> Any:
        rows = len(self._rows)
        return 1 + np.arange(start, end) * rows + np.arange(rows)[:, None]


class Lambdas:
    """A lambda has the id that its body has in the inner bank."""

    def __init__(self, bank: Bank, grammar: Grammar, problem: Problem, scope: _Scope) -> None:
        self._bank, self._grammar, self._problem, self._scope = bank, grammar, problem, scope
        self._bodies: dict[tuple[str, ...], _Bodies] = {}
        self._closures: dict[FunctionType, _Closures] = {}
        self._leaves = _leaves(grammar, scope)
        least = min([term.cost for _, term in self._leaves], default=1)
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

    def bodies(self, type: FunctionType) -> _Bodies:
        return self._bodies[type.params]

    def inner(self, type: FunctionType) -> Bank:
        return self.bodies(type).bank

    def term(self, type: FunctionType, id: int, values: Row) -> Term:
        body, params = self.inner(type).term(type.result, id), self.bodies(type).params
        return Term(Lambda(params, body.expr), body.cost + self._grammar.lambda_cost, values)

    def fill(self, cost: int, result: str | None = None) -> Iterator[bool]:
        """Adds the lambdas that a call of this cost and type may take, a block at a time."""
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

    def _started(self, type: FunctionType) -> _Bodies:
        if type.params not in self._bodies:
            outer, rows = self._scope, self._calls[type.params]
            names = fresh_names("a" * len(type.params), [name for name, _ in outer.variables])
            variables = (*outer.variables, *zip(names, type.params, strict=True))
            scope = _Scope(variables, rows, outer.depth + 1)
            problem = replace(self._problem, inputs=tuple(rows), outputs=(), probes=())
            counter, pruning = self._bank.counter, Pruning(partial=False)
            bank = _bank_in(scope, self._grammar, problem, counter, pruning)
            self._bodies[type.params] = _Bodies(bank, self._grammar, scope, names)
        bodies = self._bodies[type.params]
        if type not in self._closures:
            assert isinstance(self._bank.coding, Interned)
            self._closures[type] = _Closures(bodies, type.result, self._scope.rows)
            self._bank.coding.provide(type, self._closures[type])
        return bodies

    @cached_property
    def _calls(self) -> dict[tuple[str, ...], list[Row]]:
        """By the types of a lambda's parameters, the rows for its body, from all the rows here."""
        random, found = Random(0), defaultdict(list)
        for index in range(min(len(self._scope.rows), _SAMPLED_ROWS)):
            for params, calls in self._calls_on(index, random).items():
                rows = [self._scope.rows[index] + values for values in calls]
                found[params].append(random.sample(rows, len(rows)))
        return {
            params: list(islice(filter(None, chain(*zip_longest(*rows))), _SAMPLED_CALLS))
            for params, rows in found.items()
        }

    def _calls_on(self, index: int, random: Random) -> dict[tuple[str, ...], dict[Row, None]]:
        """Runs the operators on small terms, with lambdas that note what they are called with."""
        values: dict[str, list[Any]] = defaultdict(list)
        seen: set[tuple[str, Any]] = set()
        calls: dict[tuple[str, ...], dict[Row, None]] = defaultdict(dict)

        def note(type: str, value: Any) -> None:
            if value is not NO_OUTPUT and (type, value) not in seen:
                seen.add((type, value))
                values[type].append(value)

        def called(type: FunctionType, *args: Any) -> Any:
            """Its result may come back as an argument, as in a fold, and so should vary."""
            calls[type.params][args] = None
            for own, arg in zip(type.params, args, strict=True):
                note(own, arg)
            return random.choice(values[type.result] or [NO_OUTPUT])

        def draw(type: str) -> Any:
            if isinstance(type, FunctionType):
                return partial(called, type)
            # The first values are those of the leaves, which programs use most.
            known = values[type]
            return known[int(len(known) * random.random() ** 2)] if known else NO_OUTPUT

        for type, term in self._leaves:
            note(type, term.values[index])
        for _ in range(_SAMPLING_ROUNDS):
            for each in self._grammar.productions:
                note(each.type, each.value(*map(draw, each.args)))
            self._bank.counter.spend(4 * len(self._grammar.productions))
        return calls
