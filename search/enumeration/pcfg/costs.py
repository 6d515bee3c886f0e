"""Gives a grammar the costs of a PCFG: each symbol's negative log probability in its context.

The cost of a root depends on where the term will stand. So a term alone costs the least that it
has anywhere, which never overestimates, and the call that takes it pays the rest.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from synthmill.search.enumeration.bank import Ids
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.pcfg.counts import ANYWHERE, ROOT, Counts, Symbol, context
from synthmill.search.enumeration.productions import ContextCosts, FunctionType, Leaf, Production
from synthmill.search.program.expression import Call, Expr, Term, Var

_TRUST = 6  # A context needs this many uses per symbol to weigh as much as the wider context.
_BITS = 1.5  # The bits in a unit of cost. Finer units give more levels, and each takes time.
_HEAVIEST = 12
_FOR_ANY_CONSTANT = 2
# Likely terms come early, so the bank gets less of a round, and improvement less work.
_FOR_THE_BANK, _IMPROVEMENT_BUDGET = 0.6, 0.5
_VARIABLE = Var("")


class _SymbolCosts:
    """Symbols have numbers. The last stands for any that the grammar lacks."""

    def __init__(self, counts: Counts, symbol: Symbol, grammar: Grammar) -> None:
        self._counts, self._symbol = counts, symbol
        roots = [(type, term.expr) for type, term in grammar.leaves]
        roots += [(each.type, Call(each.operator.name)) for each in grammar.productions]
        roots += [(type, _VARIABLE) for each in grammar.function_types for type in each.params]
        names = dict.fromkeys(symbol(expr) for _, expr in roots)
        self._numbers = {name: number for number, name in enumerate(names)}
        # By type, how many of its productions have each symbol, as several constants may.
        self._sharers: dict[str, Any] = defaultdict(lambda: np.zeros(len(names) + 1))
        for type, expr in dict.fromkeys(roots):
            self._sharers[type][self.number(expr)] += 1
        self._anywhere = {
            type: self._narrowed((own > 0) / np.count_nonzero(own), ANYWHERE)
            for type, own in self._sharers.items()
        }

    def number(self, expr: Expr) -> int:
        return self._numbers.get(self._symbol(expr), len(self._numbers))

    def weights(self, type: str, wide: str, *narrow: str) -> Ids:
        """Each symbol's cost, with a row for the wide context and one for each within it."""
        shares = self._narrowed(self._anywhere.get(type, self._sharers[type]), wide)
        rows = np.array([shares, *(self._narrowed(shares, each) for each in narrow)])
        bits = -np.log2(rows / np.maximum(self._sharers[type], 1) + 1e-30)
        return np.asarray(np.clip(np.rint(bits / _BITS), 1, _HEAVIEST), np.intp)

    def of_an_argument(self, production: Production, position: int) -> tuple[Ids, Ids]:
        """The costs of an argument's symbols, and which row of those holds after each sibling."""
        parent = self._symbol(Call(production.operator.name))
        after = {number: context(parent, position, name) for name, number in self._numbers.items()}
        known = {number: each for number, each in after.items() if each in self._counts}
        rows = np.zeros(len(self._numbers) + 1, np.intp)
        rows[list(known)] = range(1, len(known) + 1)
        type = _at_the_root(production.args[position])
        return self.weights(type, context(parent, position), *known.values()), rows

    def _narrowed(self, shares: Any, narrower: str) -> Any:
        """Witten and Bell's smoothing: the fewer uses a context has, the less it changes them."""
        counts = self._counts.get(narrower, {})
        seen = np.array([*(counts.get(name, 0) for name in self._numbers), 0]) * (shares > 0)
        prior = _TRUST * np.count_nonzero(seen) or 1
        return (seen + prior * shares) / (seen.sum() + prior)


def _at_the_root(type: str) -> str:
    """A lambda has the symbol and the cost of its body."""
    return type.result if isinstance(type, FunctionType) else type


def with_pcfg_costs(counts: Counts, symbol: Symbol, grammar: Grammar) -> Grammar:
    costs, start = _SymbolCosts(counts, symbol, grammar), grammar.start
    places = {
        each: [costs.of_an_argument(each, position) for position in range(len(each.args))]
        for each in grammar.productions
    }
    root, budget = costs.weights(start, ROOT), grammar.improvement_budget
    least: dict[str, Any] = defaultdict(lambda: np.full_like(root[0], _HEAVIEST), {start: root[0]})
    for production, own in places.items():
        for type, (table, _) in zip(map(_at_the_root, production.args), own, strict=True):
            least[type] = np.minimum(least[type], table.min(axis=0))

    def alone(type: str, expr: Expr) -> int:
        return int(least[type][costs.number(expr)])

    def as_a_spec(each: Production) -> int:
        """Deduction tries the likeliest first, so that its term rules out the others' early."""
        weights = root if each.type == start else costs.weights(each.type, ANYWHERE)
        return int(weights[0, costs.number(Call(each.operator.name))])

    def repriced(each: Production) -> Production:
        tables, rows = zip(*places[each], strict=True)
        types = map(_at_the_root, each.args)
        rests = [table - least[type] for type, table in zip(types, tables, strict=True)]
        operator = replace(each.operator, cost=alone(each.type, Call(each.operator.name)))
        return replace(
            each, operator=operator, context_costs=ContextCosts(costs.number, rests, rows)
        )

    def literal(type: str, value: Any) -> Term:
        term = grammar.literals[type](value)
        return term.at_cost(alone(type, term.expr) + _FOR_ANY_CONSTANT)

    return grammar._replace(
        leaves=[Leaf(type, term.at_cost(alone(type, term.expr))) for type, term in grammar.leaves],
        productions=list(map(repriced, sorted(grammar.productions, key=as_a_spec))),
        literals={type: partial(literal, type) for type in grammar.literals},
        variable_cost=lambda type: alone(type, _VARIABLE),
        shares=grammar.shares._replace(bank=_FOR_THE_BANK * grammar.shares.bank),
        improvement_budget=budget and (lambda program: _IMPROVEMENT_BUDGET * budget(program)),
        at_the_root=ContextCosts(costs.number, [root - least[start]], [0 * root[0]]),
    )
