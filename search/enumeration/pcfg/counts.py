"""The counts behind a PCFG: how often each symbol has a given parent, position and sibling."""

from collections.abc import Callable, Iterator, Mapping

from synthmill.search.program.expression import Expr, Lambda, parts_of

Counts = Mapping[str, Mapping[str, int]]  # By context, and then by symbol.
Symbol = Callable[[Expr], str]

ANYWHERE, ROOT = "anywhere", "the root"


def context(parent: str, position: int, sibling: str = "") -> str:
    return f"argument {position + 1} of {parent}" + f", after {sibling}" * bool(sibling)


def count_symbols(counts: dict[str, dict[str, int]], symbol: Symbol, program: Expr) -> None:
    """A program counts once for each use that it makes, however often it repeats that."""
    for contexts, own in dict.fromkeys(_uses(symbol, program, (ROOT,))):
        for each in ANYWHERE, *contexts:
            seen = counts.setdefault(each, {})
            seen[own] = seen.get(own, 0) + 1


def _uses(
    symbol: Symbol, expr: Expr, contexts: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], str]]:
    expr = expr.body if isinstance(expr, Lambda) else expr
    yield contexts, (own := symbol(expr))
    sibling = ""
    for position, arg in enumerate(parts_of(expr)):
        inner = dict.fromkeys([context(own, position), context(own, position, sibling)])
        yield from _uses(symbol, arg, tuple(inner))
        sibling = symbol(arg)
