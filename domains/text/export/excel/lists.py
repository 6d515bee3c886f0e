"""Lists, as arrays with a place for each character of a text, of which some hold an item."""

from collections.abc import Callable
from typing import NamedTuple

from synthmill.domains.text.export.excel import texts
from synthmill.domains.text.export.excel.formulas import (
    CHOICES,
    fn,
    joined,
    may_fail,
    minus,
    plus,
    times,
)
from synthmill.domains.text.lowering.operations import unguarded, when
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Lambda,
    Var,
    free_variables,
    walk,
    with_leaves,
)

# In an ordinary formula, these don't work on each item of an array by itself.
_WHOLESALE = {*CHOICES, "when", "and", "AND", "OR", "MIN", "MAX", "COUNT", "INDIRECT", "EDATE"}
_WHOLESALE |= {"SUMPRODUCT", "LOOKUP", "INDEX", "CONCAT", "ISOWEEKNUM"}


class Items(NamedTuple):
    text: Expr
    # These take an array of places, from 1. They give the items, and whether each place has one.
    at: Callable[[Expr], Expr]
    has: Callable[[Expr], Expr]
    separator: str | None = None  # If the items are just the text's parts between these.
    is_dense: bool = True  # Whether the nth item is in the nth place.

    @property
    def places(self) -> Expr:
        return texts.places(self.text, 1)


def words(text: Expr) -> Items:
    text = texts.squeezed(text)

    def at(n: Expr) -> Expr:
        return texts.within(fn("TRIM", texts.stretch(text, Const(" "), " ", n)), text)

    return Items(text, at, lambda n: fn("<>", at(n), ""), " ")


def parts(text: Expr, separator: str) -> Items:
    def at(n: Expr) -> Expr:
        own = texts.stretch(text, Const(separator), texts.MARKER, n)
        return texts.within(texts.substituted(own, texts.MARKER, ""), text)

    last = plus(texts.count(text, Const(separator)), 1)
    return Items(text, at, lambda n: fn("<=", n, last), separator)


def chunks(text: Expr, size: int) -> Items:
    def at(n: Expr) -> Expr:
        return fn("MID", text, minus(times(size, n), size - 1), size)

    return Items(text, at, lambda n: fn("<>", at(n), ""))


def _applied(function: Lambda, items: Expr) -> Expr:
    (name,) = function.params
    calls = (part for part in walk(function.body) if isinstance(part, Call))
    # The body also runs on the places that hold no item, where an error would spoil the result.
    if may_fail(function.body) or any(
        call.operator in _WHOLESALE and name in free_variables(call) for call in calls
    ):
        raise CannotExport("the body of its `join` needs more than a formula can do to a list")
    guard, items = unguarded(items)
    body = with_leaves(function.body, lambda leaf: items if leaf == Var(name) else leaf)
    return when(guard, body)


def mapped(items: Items, function: Lambda) -> Items:
    match function.body:
        case Call("UPPER" | "LOWER" as name, (Var(),)) if items.separator == " ":
            return items._replace(text=fn(name, items.text), at=lambda n: fn(name, items.at(n)))
    return items._replace(at=lambda n: _applied(function, items.at(n)), separator=None)


def filtered(items: Items, test: Lambda) -> Items:
    def has(n: Expr) -> Expr:
        return fn("*", items.has(n), _applied(test, items.at(n)))

    return Items(items.text, items.at, has, is_dense=False)


def backwards(items: Items) -> Items:
    end = plus(texts.room(items.text), 2)
    at, has = (lambda n, own=own: own(minus(end, n)) for own in (items.at, items.has))
    return Items(items.text, at, has, is_dense=False)


def sublist(items: Items, start: int, stop: int | None) -> Items:
    if not items.is_dense or start < 0 or (stop or 0) > 0:
        raise CannotExport("it has no function for this `drop`")
    at, has = items.at, items.has
    shift = start - (stop or 0)
    return Items(items.text, lambda n: at(plus(n, start)), lambda n: has(plus(n, shift)))


def size(items: Items) -> Expr:
    return fn("SUMPRODUCT", fn("--", items.has(items.places)))


def join(items: Items, separator: Expr) -> Expr:
    if items.separator is not None:
        is_same = separator == Const(items.separator)
        return items.text if is_same else fn("SUBSTITUTE", items.text, items.separator, separator)
    each = fn("REPT", joined(separator, items.at(items.places)), items.has(items.places))
    whole = texts.concatenated(each)
    return whole if separator == Const("") else fn("REPLACE", whole, 1, texts.length(separator), "")
