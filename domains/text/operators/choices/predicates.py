"""The predicates that a conditional can test a row with."""

from decimal import Decimal

from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.graphemes import cuts
from synthmill.domains.text.operators.numbers.exact import Amount, from_amount
from synthmill.domains.text.operators.patterns import Pattern, locator_price, spans
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, NoOutput, inputs_of
from synthmill.search.program.operators import operator


def _pattern_price(pattern: Expr) -> int:
    """Nearly flat, so that predicates which split the examples alike stay close alternatives."""
    if isinstance(pattern, Const) and pattern.value.isalnum():
        return 9 if pattern.value.isdecimal() else 5
    return min(locator_price(pattern), 2)


@operator(0)
def empty(text: str) -> bool:
    return not text.strip()


@operator(lambda _, pattern: 2 + _pattern_price(pattern))
def contains(text: str, pattern: Pattern) -> bool:
    return bool(pattern and spans(text, pattern)[0])


@operator(lambda _, pattern: 3 + _pattern_price(pattern))
def starts_with(text: str, pattern: Pattern) -> bool:
    return bool(pattern) and 0 in spans(text, pattern)[0][:1]


@operator(lambda _, pattern: 3 + _pattern_price(pattern))
def ends_with(text: str, pattern: Pattern) -> bool:
    return bool(pattern) and len(text) in spans(text, pattern)[1][-1:]


@operator(lambda _, pattern: 3 + _pattern_price(pattern))
def count(text: str, pattern: Pattern) -> int:
    return len(spans(text, pattern)[0]) if pattern else 0


@operator(4)
def length(text: str) -> int:
    return len(cuts(text)) - 1


@operator(2, infix=" >= ")
def at_least(number: int, least: int) -> bool:
    return number >= least


def _below_price(*sides: Expr) -> int:
    """A threshold other than zero costs more than reading a second cell does."""
    limits = (side for side in sides if not inputs_of(side) and side != Const(0))
    digits = (str(each.value).strip("-0.") if isinstance(each, Const) else "" for each in limits)
    return sum(14 + 2 * len(each) for each in digits)


@operator(_below_price, infix=" < ")
def below(a: Decimal | Amount | Moment, b: Decimal | Amount | Moment) -> bool | NoOutput:
    if isinstance(a, Moment) or isinstance(b, Moment):
        if not isinstance(a, Moment) or not isinstance(b, Moment):
            return NO_OUTPUT
        # A time of day is neither before a date nor after it.
        return a.at < b.at if (a.known == "HMS") == (b.known == "HMS") else NO_OUTPUT
    first, second = from_amount(a), from_amount(b)
    return NO_OUTPUT if first is None or second is None else first < second


def _equals_price(_: Expr, other: Expr) -> int:
    """Comparing with a column is free, as reading it has a cost. A cell costs as a word does."""
    match other:
        case Const(value):
            return 7 if isinstance(value, str) else 3
    return 0


@operator(_equals_price, infix=" == ")
def equals(value: str | int, other: str | int) -> bool:
    return value == other


@operator(0, name="not")
def negation(test: bool) -> bool:
    return not test


PREDICATES = (
    empty,
    contains,
    starts_with,
    ends_with,
    count,
    length,
    at_least,
    below,
    equals,
    negation,
)
