"""A library's weights, which say how often each symbol is used, and the costs that they give."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from math import log2
from typing import TYPE_CHECKING

from synthmill.search.core.networks import Answer, Request
from synthmill.search.core.space import Problem
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import VARIABLE, Enumerated
from synthmill.search.library.functions import Function
from synthmill.search.library.grammar import leaf_symbol, production_symbols
from synthmill.search.library.policy import Costs
from synthmill.search.library.rewriting import rewrite
from synthmill.search.program.expression import Call, Expr, Lambda, Let, walk

if TYPE_CHECKING:
    from synthmill.models.library.network import Network

_BITS = 1.5  # The bits in a unit of cost. Finer units give more levels, and each takes time.
_UNIFORM = 0.03  # This share of a type's probability is spread evenly, so that no cost is large.
# The uses that each symbol is granted besides its own. The first tasks to be solved are much alike,
# so their counts say far less about other tasks than their number suggests.
_UNSEEN = 20.0


def uses(
    language: Enumerated, programs: Iterable[Expr], functions: Sequence[Function]
) -> list[str]:
    """The symbols of a task's shortest program, once it is rewritten with the functions."""
    names = {function.name for function in functions}

    def symbols(program: Expr) -> list[str]:
        return [
            part.operator
            if type(part) is Call and part.operator in names
            else language.symbol(part)
            for part in walk(rewrite(program, functions, language))
            if not isinstance(part, Lambda | Let)
        ]

    return min(map(symbols, programs), key=len, default=[])


def fit(
    language: Enumerated, programs: Iterable[Sequence[Expr]], functions: Sequence[Function]
) -> dict[str, float]:
    """Counts each symbol's uses. `programs` has a few inlined ones for each solved task."""
    counts = Counter(name for own in programs for name in uses(language, own, functions))
    return {name: float(count) for name, count in sorted(counts.items())}


def costs_for(
    weights: Mapping[str, float],
    network: "Network | None" = None,
    ask: Callable[[Request], Answer] | None = None,
) -> Costs:
    """The network's predictions replace the weights, unless it is stale or has no examples.

    `ask` runs the network elsewhere, as `ModelClient.ask` does.
    """

    def costs(language: Enumerated, problem: Problem, grammar: Grammar) -> Mapping[str, int]:
        choices = _choices(language, grammar).values()
        if network and not network.is_stale and problem.outputs and problem.inputs[0]:
            expected = network.predict(language, problem, grammar, ask)
        else:
            expected = {name: weights.get(name, 0) + _UNSEEN for own in choices for name in own}
        # Most of a program is outside any lambda, but inside one a variable is the likeliest leaf.
        return _costs(choices, expected) | ({VARIABLE: 1} if grammar.function_types else {})

    return costs


def _choices(language: Enumerated, grammar: Grammar) -> dict[str, Counter[str]]:
    """For each type, how many of its leaves have each symbol, or 1 for that of a production."""
    choices: dict[str, Counter[str]] = defaultdict(Counter)
    for leaf in grammar.leaves:
        choices[leaf.type][leaf_symbol(language, grammar, leaf)] += 1
    for production in grammar.productions:
        choices[production.type] |= Counter(set(production_symbols(language, production)))
    return choices


def _costs(choices: Collection[Counter[str]], expected: Mapping[str, float]) -> dict[str, int]:
    """A cost is the surprise of a symbol among those of its type, as in a PCFG.

    A symbol of several types is priced in the most used one. An unknown symbol is taken to be as
    likely as the average of its type.
    """
    found: dict[str, tuple[float, float]] = {}
    for own in choices:
        known = [expected[name] for name in sorted(own) if name in expected] or [1.0]
        average = sum(known) / len(known)
        total = average * len(own)
        for name, sharers in own.items():
            share = (1 - _UNIFORM) * expected.get(name, average) / total + _UNIFORM / len(own)
            found[name] = max(found.get(name, (0, 0)), (total, share / sharers))
    return {name: max(1, round(-log2(share) / _BITS)) for name, (_, share) in found.items()}
