"""The predicates that a conditional can test a row with."""

from decimal import Decimal

from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.graphemes import cuts
from synthmill.domains.text.operators.numbers.exact import Amount, from_amount
from synthmill.domains.text.operators.patterns import Pattern, locator_price, spans
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, NoOutput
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


@operator(lambda _, bound: 8 if isinstance(bound, Const) else 2, infix=" < ")
def below(value: Decimal | Moment, bound: Decimal | Amount | Moment) -> bool | NoOutput:
    if isinstance(value, Moment):
        return value.at < bound.at if isinstance(bound, Moment) else NO_OUTPUT
    limit = None if isinstance(bound, Moment) else from_amount(bound)
    return NO_OUTPUT if limit is None else value < limit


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
