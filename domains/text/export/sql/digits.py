"""How many digits a number can have. A decimal type that is too narrow raises an error."""

from decimal import Decimal
from typing import NamedTuple

from synthmill.search.program.expression import Call, Const, Expr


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
            return Digits(a.whole + b.whole, a.scale + b.scale)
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
        case Call("abs" | "named", (inner, *_)):
            return digits_of(inner)
        case Call("when" | "if", (_, *values)):
            return _widest(*values)
        case Call("lookup", (_, default, *pairs)):
            return _widest(default, *pairs[1::2])
        case Call("null"):
            return Digits(0, 0)
    return Digits(10, 0)  # It is a length or a count.


def _widest(*numbers: Expr) -> Digits:
    return Digits(*map(max, zip(*map(digits_of, numbers), strict=True)))
