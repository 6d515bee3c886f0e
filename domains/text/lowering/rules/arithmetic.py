"""Arithmetic on exact decimals, whose digits are bounded so that a target can choose their type.

A rule takes two more arguments: `admits_minus`, as the rule for `read_number` does, and `places`,
the decimals that its result is rounded to next.
"""

from decimal import Decimal

from synthmill.domains.text.lowering.digits import digits_of
from synthmill.domains.text.lowering.facts import LARGE, LARGEST_FLOAT, LONG
from synthmill.domains.text.lowering.operations import (
    NULL,
    all_of,
    any_of,
    choose,
    less,
    negated,
    op,
    unguarded,
    when,
)
from synthmill.domains.text.lowering.rules.number_reading import Number
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.domains.text.operators.numbers.exact import (
    EXACT,
    MODES,
    MOST_DIGITS,
    from_amount,
    tidy,
    to_amount,
)
from synthmill.domains.text.operators.numbers.formats import ALL
from synthmill.domains.text.operators.numbers.units import formulas
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

_LARGEST_WHOLE_FLOAT = 10**15


def amounts(call: Call, given: list[int | str]) -> list[Decimal]:
    found = [amount for amount in map(from_amount, given) if amount is not None]
    if len(found) < len(given):
        raise CannotExport(f"an argument of `{call.operator}` is no number")
    return found


def _divisor(lower: Lowering, call: Call) -> Decimal:
    (divisor,) = amounts(call, lower.constants(call)[:1])
    if not divisor:
        raise CannotExport(f"`{call.operator}` divides by zero")
    return divisor


def _constant(amount: Decimal) -> Const:
    return Const(int(amount) if amount == int(amount) else tidy(amount))


def _places(amount: Decimal) -> int:
    return max(-int(tidy(amount).as_tuple().exponent), 0)


def fixed(amount: Decimal | int) -> Number:
    value = _constant(Decimal(amount))
    return Number(value, *digits_of(value), amount < 0)


def counted(count: Expr, whole: int, is_signed: bool = False) -> Number:
    """A length, a count or the like, of at most so many digits."""
    return Number(op("as_number", count, whole), whole, 0, is_signed)


def _computed(number: Number) -> Number:
    """Arithmetic drops the zeros at the end of the decimals, and the sign of a zero."""
    return number._replace(written=None, sign_of=None)


def times(number: Number, factor: Decimal) -> Number:
    if factor == 1:
        return _computed(number)
    scale = number.scale + _places(factor)
    value = op("multiply", number.value, _constant(factor), scale)
    whole = max(number.whole + factor.adjusted() + 1, 1)
    return Number(value, whole, scale, number.is_signed or factor < 0)


def over(number: Number, divisor: Decimal, places: int = 0) -> Number:
    """The quotient, with enough decimals that it rounds to `places` as the true one does."""
    inverse = EXACT.divide(1, divisor)
    if len(tidy(inverse).as_tuple().digits) <= 3 and abs(divisor) <= 1:
        return times(number, inverse)
    enough = max(number.scale, places + 1) + len(tidy(divisor).as_tuple().digits)
    scale = number.scale + _places(inverse)
    scale = min(scale, enough + max(divisor.adjusted(), 0) + 1)
    value = op("divide", number.value, _constant(divisor), scale)
    whole = max(number.whole - divisor.adjusted(), 1)
    return Number(value, whole, scale, number.is_signed or divisor < 0)


def plus(number: Number, amount: Decimal) -> Number:
    if not amount:
        return _computed(number)
    return total("add" if amount > 0 else "subtract", number, fixed(amount.copy_abs()))


def total(name: str, a: Number, b: Number) -> Number:
    """`name` is `add` or `subtract`."""
    is_signed = a.is_signed or b.is_signed or name == "subtract"
    whole, scale = max(a.whole, b.whole) + 1, max(a.scale, b.scale)
    return Number(op(name, a.value, b.value), whole, scale, is_signed)


def size(number: Number) -> Number:
    value = op("abs", number.value) if number.is_signed else number.value
    return number._replace(value=value, is_signed=False, sign_of=None)


def rounded(number: Number, places: int) -> Number:
    if number.scale <= places:
        return number
    value = op("round", number.value, places)
    return number._replace(value=value, whole=number.whole + 1, scale=places, written=None)


def whole(number: Number, mode: str) -> Number:
    if mode == "nearest" or not number.scale:
        return rounded(number, 0)
    down, up = op("floor", number.value), op("ceil", number.value)
    value = {"down": down, "up": up, "inward": down, "outward": up}[mode]
    if number.is_signed and mode == "inward":
        value = op("trunc", number.value)
    elif number.is_signed and mode == "outward":
        value = choose(op("at_least", number.value, 0), up, down)
    return Number(value, number.whole + 1, 0, number.is_signed)


def is_multiple(number: Number, step: Number) -> Expr:
    return op("equals", op("modulo", size(number).value, size(step).value), 0)


def integer(number: Number) -> Number:
    """The number, or null if it has a fraction."""
    if not number.scale:
        return number
    return number._replace(value=when(is_multiple(number, fixed(1)), number.value))


def limited(lower: Lowering, number: Number, limit: int) -> Number:
    """The number, or null if its size reaches the limit."""
    if 10**number.whole <= limit:
        return number
    value = lower.only_if(less(size(number).value, Const(limit)), number.value)
    return number._replace(value=value, whole=len(str(limit - 1)))


def operand(
    lower: Lowering, call: Call, admits_minus: bool, places: int = ALL, place: int = 0
) -> Number:
    """The number that a call takes at this place."""
    inner = call.args[place]
    if isinstance(inner, Const):
        return fixed(*amounts(call, [inner.value]))
    if (value := lower.constant(inner)) is not None:
        return fixed(value)
    assert isinstance(inner, Call)
    number: Number = lower(inner, admits_minus, *[places] * (inner.operator != "read_number"))
    return number


def _operands(lower: Lowering, call: Call, admits_minus: bool) -> list[Number]:
    both = [operand(lower, call, admits_minus, place=place) for place in range(2)]
    if all(isinstance(each.value, Const) for each in both):
        raise CannotExport(f"`{call.operator}` has no value for its constants")
    return both


def _round(lower: Lowering, call: Call, admits_minus: bool, _: int) -> Number:
    number, step = operand(lower, call, admits_minus), _divisor(lower, call)
    if step < 0 or (mode := lower.constants(call)[1]) not in MODES:
        raise CannotExport("an argument of `round` is invalid")
    if mode == "nearest" and step <= 1 and tidy(step).as_tuple().digits == (1,):
        return _computed(rounded(number, _places(step)))
    return times(whole(over(number, step), mode), step)


def _sum(lower: Lowering, call: Call, admits_minus: bool, _: int) -> Number:
    a, b = _operands(lower, call, admits_minus)
    if isinstance(b.value, Const):
        amount = Decimal(b.value.value)
        return plus(a, amount if call.operator == "add" else amount.copy_negate())
    return total(call.operator, a, b)


def _multiply(lower: Lowering, call: Call, admits_minus: bool, _: int) -> Number:
    a, b = sorted(_operands(lower, call, admits_minus), key=lambda n: isinstance(n.value, Const))
    if isinstance(b.value, Const):
        return times(a, Decimal(b.value.value))
    scale = a.scale + b.scale
    value = op("multiply", a.value, b.value, scale)
    return _within_floats(
        lower, call, Number(value, a.whole + b.whole, scale, a.is_signed or b.is_signed)
    )


def _within_floats(lower: Lowering, call: Call, number: Number) -> Number:
    if lower.has(Feature.DECIMALS):
        return number
    limit = LARGEST_FLOAT if number.scale else _LARGEST_WHOLE_FLOAT
    if number.scale and LARGE in lower.facts(call, str):
        raise CannotExport(f"its floats are inexact where `{call.operator}` reaches {limit:,}")
    lower.assume(f"results below {limit:,}")
    return limited(lower, number, limit)


def _divide(lower: Lowering, call: Call, admits_minus: bool, places: int) -> Number:
    a, b = _operands(lower, call, admits_minus)
    if not isinstance(b.value, Const):
        return _ratio(lower, call, a, b)
    return divided(lower, call, a, _divisor(lower, call), places)


def divided(lower: Lowering, call: Call, number: Number, divisor: Decimal, places: int) -> Number:
    """The quotient as the engine has it, which rounds one that never ends."""
    inverse = EXACT.divide(1, divisor)
    if EXACT.multiply(inverse, divisor) == 1 and _places(inverse) < ALL:
        return over(number, divisor, places)
    if max(number.scale, places + 1) + len(divisor.as_tuple().digits) < QUOTIENT_PLACES:
        return over(number, divisor, places)
    if any(not EXACT.remainder(divisor, step) for step in _long_divisors(number, fixed(divisor))):
        lower.approximate(call)
    return rounded(over(number, divisor, QUOTIENT_PLACES), QUOTIENT_PLACES)


def _long_divisors(a: Number, b: Number) -> list[Decimal]:
    """A quotient can end after the twelfth decimal only if its divisor is a multiple of these."""
    count = max(QUOTIENT_PLACES + 1 - a.scale + b.scale, 0)
    return [Decimal(prime**count).scaleb(-b.scale, EXACT) for prime in (2, 5)]


def _ratio(lower: Lowering, call: Call, a: Number, b: Number) -> Number:
    """The engine keeps all of a quotient that ends, so a long one is left out where it shows."""
    value = op("ratio", a.value, op("nonzero", b.value))
    if lower.has(Feature.DECIMALS) and (lower.is_strict or lower.writes_every_decimal):
        if LONG in lower.facts(call, str) and not lower.is_strict:
            raise CannotExport(
                f"`divide` has a quotient that ends after over {QUOTIENT_PLACES} decimals"
            )
        lower.assume(f"no quotient that ends after over {QUOTIENT_PLACES} decimals")
        dividend = times(a._replace(value=unguarded(a.value)[1]), Decimal(10**QUOTIENT_PLACES))
        divisor = b._replace(value=op("nonzero", unguarded(b.value)[1]))
        usual = all_of(negated(is_multiple(divisor, fixed(n))) for n in _long_divisors(a, b))
        is_exact = any_of([is_multiple(dividend, divisor), usual])
        value = lower.only_if(usual if lower.is_strict else is_exact, value)
    is_signed = a.is_signed or b.is_signed
    return _within_floats(lower, call, Number(value, a.whole + b.scale, QUOTIENT_PLACES, is_signed))


def _convert(lower: Lowering, call: Call, *more: int) -> Number:
    old, new = lower.constants(call)
    if not (formula := formulas().get((old, new))):
        raise CannotExport("an argument of `convert` is invalid")
    steps = call.args[0]
    for name, amount in zip(("multiply", "add", "divide"), formula, strict=True):
        steps = Call(name, (steps, Const(to_amount(amount))))
    number: Number = lower(steps, *more)
    return number


def _significant(lower: Lowering, call: Call, admits_minus: bool, _: int) -> Number:
    number, (count,) = operand(lower, call, admits_minus), lower.constants(call)
    if not 0 < count <= MOST_DIGITS:
        raise CannotExport("an argument of `significant` is invalid")
    value = op("significant", number.value, count)
    return Number(value, number.whole + 1, number.scale, number.is_signed)


def _quotient(lower: Lowering, call: Call, *_: object) -> Number:
    number, divisor = operand(lower, call, False), _divisor(lower, call)
    if divisor < 0:
        raise CannotExport("`quotient` has a negative divisor")
    result = whole(over(number, divisor), "inward")
    return result._replace(written=None, sign_of=number.value if number.is_signed else None)


def _remainder(lower: Lowering, call: Call, *_: object) -> Number:
    number, divisor = size(operand(lower, call, False)), abs(_divisor(lower, call))
    value = op("modulo", number.value, _constant(divisor))
    # The engine keeps the zeros at the end of a remainder's decimals.
    written = NULL if number.scale or _places(divisor) else None
    return Number(value, number.whole, max(number.scale, _places(divisor)), False, written)


def comparison(lower: Lowering, call: Call) -> Expr:
    """`below`, for two numbers."""
    a, b = _operands(lower, call, True)
    return less(a.value, b.value)


RULES: dict[str, Rule] = {
    "round": _round,
    "add": _sum,
    "subtract": _sum,
    "multiply": _multiply,
    "divide": _divide,
    "convert": _convert,
    "significant": _significant,
    "quotient": _quotient,
    "remainder": _remainder,
    "abs": lambda lower, call, *_: size(operand(lower, call, True)),
}
