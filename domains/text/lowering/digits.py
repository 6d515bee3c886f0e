"""How many digits a number can have. A decimal type that is too narrow raises an error."""

from collections.abc import Callable, Collection
from datetime import date
from decimal import Decimal
from typing import NamedTuple, TypeVar

from synthmill.domains.text.lowering.facts import NO_SPARE_DIGITS, Fact
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, walk

_ARITHMETIC = "parse_number", "add", "subtract", "multiply", "divide", "ratio", "modulo", "round"
_Result = TypeVar("_Result")


class TooManyDigits(CannotExport):
    def __init__(self, most: int) -> None:
        super().__init__(f"a number in it may have over {most} digits")


def sparing(write: Callable[[Collection[Fact]], _Result], facts: Collection[Fact]) -> _Result:
    """Tries again with no room for longer numbers than were seen, if a product needs that room."""
    try:
        return write(facts)
    except TooManyDigits:
        return write({*facts, NO_SPARE_DIGITS})


class Digits(NamedTuple):
    whole: int
    scale: int

    @property
    def width(self) -> int:
        return self.whole + self.scale


def digits_of(number: Expr) -> Digits:
    """The most digits that a number has before its decimal point, and after it."""
    match number:
        case Const(value):
            exact = Decimal(value)
            return Digits(max(exact.adjusted() + 1, 0), max(-int(exact.as_tuple().exponent), 0))
        case Call("parse_number", (_, Const(whole), Const(scale))):
            return Digits(whole, scale)
        case Call("multiply", (left, right, _)):
            a, b = digits_of(left), digits_of(right)
            return Digits(a.whole + b.whole - _is_shift(number), a.scale + b.scale)
        case Call("ratio", (left, right)):
            return Digits(digits_of(left).whole + digits_of(right).scale, QUOTIENT_PLACES)
        case Call("as_number", (_, Const(whole))):
            return Digits(whole, 0)
        case Call("date_number", (_, Const(format))):
            return Digits(len(date.max.strftime(format)), 0)
        case Call("significant", (inner, _)):
            return Digits(digits_of(inner).whole + 1, digits_of(inner).scale)
        case Call("divide", (left, Const(divisor), Const(scale))):
            return Digits(max(digits_of(left).whole - Decimal(divisor).adjusted(), 1), scale)
        case Call("modulo", (left, right)):
            return Digits(max(digits_of(right).whole, 1), _widest(left, right).scale)
        case Call("add" | "subtract", operands):
            return Digits(_widest(*operands).whole + 1, _widest(*operands).scale)
        case Call("round", (inner, Const(places))):
            return Digits(digits_of(inner).whole + 1, max(min(places, digits_of(inner).scale), 0))
        case Call("floor" | "ceil" | "trunc", (inner,)):
            return Digits(digits_of(inner).whole + 1, 0)
        case Call("abs" | "named" | "nonzero", (inner, *_)):
            return digits_of(inner)
        case Call("when" | "if", (_, *values)):
            return _widest(*values)
        case Call("lookup", (_, default, *pairs)):
            return _widest(default, *pairs[1::2])
        case Call("null"):
            return Digits(0, 0)
    return Digits(10, 0)  # It is a length or a count.


def _is_shift(number: Expr) -> bool:
    """Whether it is a product with a power of ten."""
    match number:
        case Call("multiply", (_, Const(int(factor)), _)):
            return str(factor).strip("-0") == "1"
    return False


def most_digits(value: Expr, has_exponents: bool = False) -> int:
    """The most digits that any arithmetic in a lowered program may need.

    A type that has an exponent reads any number whole, and shifts one without more digits.
    """
    calls = {part for part in walk(value) if type(part) is Call and part.operator in _ARITHMETIC}
    if has_exponents:
        calls = {call for call in calls if call.operator != "parse_number" and not _is_shift(call)}
    return max((digits_of(call).width for call in calls), default=0)


def _widest(*numbers: Expr) -> Digits:
    return Digits(*map(max, zip(*map(digits_of, numbers), strict=True)))
