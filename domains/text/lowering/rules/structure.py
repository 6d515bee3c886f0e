"""Concatenation, choices and loops."""

from synthmill.domains.text.lowering.operations import (
    NULL,
    all_of,
    choose,
    concat,
    each_item,
    lookup,
    may_be_null,
    negated,
    op,
    when,
)
from synthmill.domains.text.lowering.regexes import dot_all
from synthmill.domains.text.lowering.rules.rewrites import trimmed
from synthmill.domains.text.lowering.rules.tokens import ITEM, searchable
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Expr, Lambda, Var, free_variables


def _same(name: str) -> Rule:
    """The rule for an operator that has an operation of its own."""
    return lambda lower, call: op(name, *map(lower, call.args))


def _spaced(lower: Lowering, call: Call) -> Expr:
    return concat(*[part for cell in call.args for part in (" ", lower(cell))][1:])


def _fallback(lower: Lowering, call: Call) -> Expr:
    """The second branch may only stand in where the engine's first has no output either."""
    known = len(lower.certainties)
    was, lower.has_fallback = lower.has_fallback, True
    first: Expr = lower(call.args[0])
    lower.has_fallback = was
    certainties = lower.certainties[known:]
    if not may_be_null(first):
        return first
    if any(free_variables(each) - free_variables(call) for each in certainties):
        raise CannotExport("`or` can't be exported after a loop that reads dates or numbers")
    second = NULL if lower.is_strict and certainties else lower(call.args[1])
    second = when(all_of(certainties), second)
    return second if first == NULL else first if second == NULL else op("coalesce", first, second)


def _lookup(lower: Lowering, call: Call) -> Expr:
    table: dict[str, Expr] = {}
    for known, value in zip(call.args[1::2], call.args[2::2], strict=False):
        if (key := lower.constant(known)) is None:
            raise CannotExport("a key of `lookup` is invalid, or depends on the row")
        if key not in table:
            table[key] = lower(value)
    return lookup(lower(call.args[0]), table.items()) if table else NULL


def _join(lower: Lowering, call: Call) -> Expr:
    every, separator, function = lower(call.args[0]), lower(call.args[1]), call.args[2]
    assert isinstance(function, Lambda)
    body = lower(function.body)
    if body != Var(function.params[0]):
        every = op("map", every, Lambda(function.params, body))
    return op("join", every, separator)


def _split(lower: Lowering, call: Call) -> Expr:
    (separator,) = lower.constants(call)
    if not separator:
        raise CannotExport(f"`{call.operator}` has an empty delimiter")
    return op("split", searchable(lower, lower(call.args[0]), separator), separator)


def _items(lower: Lowering, call: Call) -> Expr:
    bare = op("map", _split(lower, call), each_item(trimmed(lower, ITEM)))
    return op("filter", bare, each_item(negated(op("equals", ITEM, ""))))


def _having(lower: Lowering, call: Call) -> Expr:
    test = op("contains", Var("kept"), *lower.constants(call))
    return op("filter", lower(call.args[0]), each_item(test, "kept"))


def _drop(lower: Lowering, call: Call) -> Expr:
    (n,) = lower.constants(call)
    return op("sublist", lower(call.args[0]), *((n, None) if n >= 0 else (0, n)))


def _chunks(lower: Lowering, call: Call) -> Expr:
    text, (size,) = lower(call.args[0]), lower.constants(call)
    lower.need(Feature.GRAPHEMES, text)
    one = f"(?:{lower.alphabet.grapheme})" if lower.alphabet.grapheme else "."
    return op("find_all", text, dot_all(one + f"{{1,{size}}}" * (size > 1)))


RULES: dict[str, Rule] = {
    "concat": lambda lower, call: concat(*map(lower, call.args)),
    "spaced": _spaced,
    "if": lambda lower, call: choose(*map(lower, call.args)),
    "or": _fallback,
    "lookup": _lookup,
    "nothing": lambda *_: NULL,
    "not": lambda lower, call: negated(lower(call.args[0])),
    "join": _join,
    "items": _items,
    "after_each": lambda lower, call: op("sublist", _split(lower, call), 1, None),
    "having": _having,
    "drop": _drop,
    "chunks": _chunks,
    **{name: _same(name) for name in ("at_least", "equals", "reverse", "sort", "unique")},
}
