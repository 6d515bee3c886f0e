"""Turns the terms of an inner bank into the Python functions that operators are given."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np

from synthmill.search.enumeration.bank import LEAF, Bank
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.lambdas.scopes import Scope
from synthmill.search.enumeration.productions import FunctionType
from synthmill.search.program.evaluate import Evaluator, call_of
from synthmill.search.program.expression import Expr, Row, Var

_WORK_FOR_A_SYMBOL = 0.5  # On each call of a lambda.
_WORK_AT_ONCE = 64


class Bodies:
    """The terms that may use some more variables, as functions of a row of their scope."""

    def __init__(self, bank: Bank, grammar: Grammar, scope: Scope, params: tuple[str, ...]):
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
            assert self.bank.lambdas
            return self.bank.lambdas.function(type, id), 1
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


class Closures:
    """The values of a function type. They are made when asked for, since most are used once."""

    def __init__(self, bodies: Bodies, result: str, rows: Sequence[Row]) -> None:
        self._bodies, self._result, self._rows = bodies, result, rows

    def __getitem__(self, code: int) -> Any:
        id, row = divmod(code - 1, len(self._rows))
        self._bodies.bank.counter.work += 1
        return self._bodies.function(self._result, id)(self._rows[row])

    def codes(self, start: int, end: int) -> Any:
        rows = len(self._rows)
        return 1 + np.arange(start, end) * rows + np.arange(rows)[:, None]
