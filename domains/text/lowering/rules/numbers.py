"""Arithmetic, and writing numbers."""

from decimal import Decimal
from functools import partial

from synthmill.domains.text.lowering.operations import (
    NULL,
    choose,
    concat,
    lookup,
    negated,
    op,
)
from synthmill.domains.text.lowering.rules.number_reading import Number
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.numbers.exact import (
    EXACT,
    MAGNITUDES,
    MODES,
    from_amount,
    tidy,
)
from synthmill.domains.text.operators.numbers.formats import ALL, Format, parse
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

_ENDLESS_PLACES = 12  # The engine rounds a quotient that never ends to this many decimals.
_MOST_ROUNDED = 28  # Python's decimals have this many, unless a program asks for more.
_MOST_DIGITS = 38  # No SQL engine's decimals have more, nor those of Polars.


def _amounts(call: Call, given: list[int | str]) -> list[Decimal]:
    amounts = [amount for amount in map(from_amount, given) if amount is not None]
    if len(amounts) < len(given):
        raise CannotExport(f"an argument of `{call.operator}` is no number")
    return amounts


def _divisor(lower: Lowering, call: Call) -> Decimal:
    (divisor,) = _amounts(call, lower.constants(call)[:1])
    if not divisor:
        raise CannotExport(f"`{call.operator}` divides by zero")
    return divisor


def _constant(amount: Decimal) -> Const:
    return Const(int(amount) if amount == int(amount) else tidy(amount))


def _places(amount: Decimal) -> int:
    return max(-int(tidy(amount).as_tuple().exponent), 0)


def _check_digits(count: int, most: int = _MOST_DIGITS) -> None:
    if count > most:
        raise CannotExport(f"its numbers may need over {most} digits")


def _times(number: Number, factor: Decimal) -> Number:
    if factor == 1:
        return number._replace(written=None)
    scale = number.scale + _places(factor)
    value = op("multiply", number.value, _constant(factor), scale)
    whole = max(number.whole + factor.adjusted() + 1, 1)
    _check_digits(max(whole, number.whole) + scale)
    return Number(value, whole, scale, number.is_signed or factor < 0)


def _over(number: Number, divisor: Decimal, places: int = 0) -> Number:
    """The quotient, with enough decimals that it rounds to `places` as the true one does."""
    inverse = EXACT.divide(1, divisor)
    if len(tidy(inverse).as_tuple().digits) <= 3 and abs(divisor) <= 1:
        return _times(number, inverse)
    enough = max(number.scale, places + 1) + len(tidy(divisor).as_tuple().digits)
    scale = number.scale + _places(inverse)
    scale = min(scale, enough + max(divisor.adjusted(), 0) + 1)
    value = op("divide", number.value, _constant(divisor), scale)
    whole = max(number.whole - divisor.adjusted(), 1)
    _check_digits(max(whole, number.whole) + scale)
    return Number(value, whole, scale, number.is_signed or divisor < 0)


def _plus(number: Number, amount: Decimal) -> Number:
    if not amount:
        return number._replace(written=None)
    value = op("add" if amount > 0 else "subtract", number.value, _constant(abs(amount)))
    scale = max(number.scale, _places(amount))
    return Number(value, number.whole + 1, scale, number.is_signed or amount < 0)


def _size(number: Number) -> Number:
    value = op("abs", number.value) if number.is_signed else number.value
    return number._replace(value=value, is_signed=False, sign_of=None)


def _rounded(number: Number, places: int) -> Number:
    if number.scale <= places:
        return number
    _check_digits(number.whole + 1 + places, _MOST_ROUNDED)
    value = op("round", number.value, places)
    return number._replace(value=value, whole=number.whole + 1, scale=places, written=None)


def _whole(number: Number, mode: str) -> Number:
    if mode == "nearest" or not number.scale:
        return _rounded(number, 0)
    down, up = op("floor", number.value), op("ceil", number.value)
    value = {"down": down, "up": up, "inward": down, "outward": up}[mode]
    if number.is_signed and mode == "inward":
        value = op("trunc", number.value)
    elif number.is_signed and mode == "outward":
        value = choose(op("at_least", number.value, 0), up, down)
    return Number(value, number.whole + 1, 0, number.is_signed)


def _round(lower: Lowering, call: Call, admits_minus: bool, _: int = 0) -> Number:
    number, step, mode = (
        _operand(lower, call, admits_minus),
        _divisor(lower, call),
        lower.constants(call)[1],
    )
    if step < 0 or mode not in MODES:
        raise CannotExport("an argument of `round` is invalid")
    if mode == "nearest" and step <= 1 and tidy(step).as_tuple().digits == (1,):
        return _rounded(number, _places(step))._replace(written=None, sign_of=None)
    return _times(_whole(_over(number, step), mode), step)._replace(sign_of=None)


def _multiply(lower: Lowering, call: Call, admits_minus: bool, _: int = 0) -> Number:
    (factor,) = _amounts(call, lower.constants(call))
    return _times(_operand(lower, call, admits_minus), factor)._replace(sign_of=None)


def _divide(lower: Lowering, call: Call, admits_minus: bool, places: int) -> Number:
    """`places` is how many decimals of the result are written."""
    number, divisor = _operand(lower, call, admits_minus), _divisor(lower, call)
    inverse = EXACT.divide(1, divisor)
    if EXACT.multiply(inverse, divisor) == 1 and _places(inverse) < ALL:
        return _over(number, divisor, places)
    if max(number.scale, places + 1) + len(divisor.as_tuple().digits) < _ENDLESS_PLACES:
        return _over(number, divisor, places)
    if number.scale + _places(divisor) > _ENDLESS_PLACES - 4:
        lower.approximate(call)
    return _rounded(_over(number, divisor, _ENDLESS_PLACES), _ENDLESS_PLACES)


def _quotient(lower: Lowering, call: Call, *_: object) -> Number:
    number, divisor = _operand(lower, call, False), _divisor(lower, call)
    if divisor < 0:
        raise CannotExport("`quotient` has a negative divisor")
    result = _whole(_over(number, divisor), "inward")
    return result._replace(written=None, sign_of=number.value if number.is_signed else None)


def _remainder(lower: Lowering, call: Call, *_: object) -> Number:
    number, divisor = _size(_operand(lower, call, False)), abs(_divisor(lower, call))
    value = op("modulo", number.value, _constant(divisor))
    # The engine keeps the zeros at the end of a remainder's decimals.
    written = NULL if number.scale or _places(divisor) else None
    return Number(value, number.whole, max(number.scale, _places(divisor)), False, written)


def _operand(lower: Lowering, call: Call, admits_minus: bool, places: int = ALL) -> Number:
    """The number that a call takes first."""
    inner = call.args[0]
    assert isinstance(inner, Call)
    more = () if inner.operator == "read_number" else (places,)
    number: Number = lower(inner, admits_minus, *more)
    _check_digits(number.whole + number.scale)
    return number


def _format(lower: Lowering, call: Call, pattern: str) -> tuple[Format, Number]:
    if not (format := parse(pattern)):
        raise CannotExport(f"the pattern of `{call.operator}` is invalid")
    places = format.most if call.operator == "format_number" and not format.suffix else ALL
    return format, _operand(lower, call, _takes_plain_minus(format), places)


def _takes_plain_minus(format: Format) -> bool:
    is_simple = not (format.sign or format.currency or format.suffix or format.lakhs)
    return is_simple and format.most != ALL and (format.width == 1 or format.pad == " ")


def _format_number(lower: Lowering, call: Call) -> Expr:
    format, number = _format(lower, call, *lower.constants(call))
    return written(lower, call, number, format)


def _number_range(lower: Lowering, call: Call) -> Expr:
    *amounts, pattern, separator = lower.constants(call)
    (low, high, step), (format, number) = _amounts(call, amounts), _format(lower, call, pattern)
    if not step:
        raise CannotExport("`number_range` has a step of zero")
    steps = _whole(_over(_plus(number, -(low if step > 0 else high)), step), "down")
    first, last = (written(lower, call, _plus(_times(steps, step), e), format) for e in (low, high))
    return concat(first, separator, last)


def written(lower: Lowering, call: Call, number: Number, format: Format) -> Expr:
    is_scaled = format.suffix.upper().endswith("K")
    rounded = number if is_scaled or format.most == ALL else _rounded(number, format.most)
    is_signed = number.is_signed and (number.sign_of or not _takes_plain_minus(format))
    digits = partial(_digits, lower, call, format)
    if not is_signed:
        text = _scaled(digits, number, format) if is_scaled else digits(rounded)
        return _padded(concat(format.signs(False)[0], format.currency, text), format, rounded)
    text = _scaled(digits, _size(number), format) if is_scaled else digits(_size(rounded))
    shown = number.sign_of or (_rounded(number, format.most) if is_scaled else rounded).value
    is_negative = negated(op("at_least", shown, 0))
    before, after = (
        choose(is_negative, Const(minus), Const(plus)) if minus != plus else Const(plus)
        for minus, plus in zip(format.signs(True), format.signs(False), strict=True)
    )
    return concat(_padded(concat(before, format.currency, text), format, rounded), after)


def _padded(text: Expr, format: Format, number: Number) -> Expr:
    """Spaces on the left, until the sign and the whole part have the format's width."""
    if format.pad != " ":
        return text
    if format.group or format.suffix or not (format.aligns or format.least == format.most):
        raise CannotExport("`format_number` pads with spaces a number whose length varies")
    width = format.width + len(format.currency) + format.most + bool(format.most)
    return op("pad", text, width, " ")


def _scaled(digits: partial[Expr], size: Number, format: Format) -> Expr:
    """The number in thousands, millions or more, with the letter for that."""
    if format.most == ALL:
        raise CannotExport("`format_number` writes all decimals of a number with a magnitude")
    text: Expr = NULL
    for letter, places in reversed([("", 0), *MAGNITUDES.items()]):
        value = _rounded(_over(size, Decimal(10**places), format.most), format.most)
        suffix = letter and format.suffix[:-1] + (format.suffix[-1] if letter == "K" else letter)
        own = concat(digits(value, least=format.least if letter else 0), suffix)
        is_small = negated(op("at_least", value.value, 1000))
        text = own if text == NULL else choose(is_small, own, text)
    return text


def _digits(
    lower: Lowering, call: Call, format: Format, number: Number, least: int | None = None
) -> Expr:
    """The number with its groups, its decimals and any ordinal's suffix."""
    if least is None:
        least = 0 if format.suffix == "th" and not format.most else format.least
    if format.most == ALL and number.written and number.scale:
        if number.written == NULL or least:
            raise CannotExport("`format_number` writes all decimals of a remainder, or pads them")
        whole = _digits(lower, call, format._replace(most=0), _whole(number, "inward"))
        fraction = op("replace_pattern", number.written, "^[^.]*", "")
        return concat(whole, op("replace", fraction, ".", ",") if format.mark == "," else fraction)
    operand = call.args[0].operator if isinstance(call.args[0], Call) else ""
    if format.most == ALL and number.scale and operand in ("read_number", "abs"):
        lower.approximate(call)  # The engine may keep zeros at the end of the decimals.
    most = format.most if format.aligns else max(least, min(format.most, number.scale))
    is_zero_filled = format.width > 1 and format.pad == "0"
    is_grouped_later = bool(format.group) and (format.lakhs or is_zero_filled)
    text = op("format_number", number.value, most, bool(format.group) and not is_grouped_later)
    if is_zero_filled:
        text = op("pad", text, format.width + most + bool(most), "0")
    if is_grouped_later:
        text = _grouped(lower, text, format.lakhs, most)
    if format.aligns:
        text = concat(
            op("slice", text, 0, -most), _aligned(op("slice", text, -most, None), least, most)
        )
    elif least == 0 < most:
        text = op("trim_end", op("trim_end", text, "0"), ".")
    elif least < most:
        text = op("replace_pattern", text, f"0{{1,{most - least}}}$", "")
    if format.suffix == "th":
        if most:
            raise CannotExport("`format_number` writes an ordinal with decimals")
        text = concat(text, ordinal_suffix(text))
    marks = {",": format.group or ",", ".": format.mark if most else "."}
    changed = {old: new for old, new in marks.items() if old != new}
    if len(changed) == 1:
        return op("replace", text, *changed.popitem())
    return op("translate", text, "".join(changed), "".join(changed.values())) if changed else text


def _aligned(decimals: Expr, least: int, most: int) -> Expr:
    """The decimals with spaces in place of the zeros at their end."""
    kept = op("trim_end", op("slice", decimals, least, None) if least else decimals, "0")
    padded = op("slice", concat(kept, " " * (most - least)), 0, most - least)
    return concat(op("slice", decimals, 0, least), padded) if least else padded


def _grouped(lower: Lowering, text: Expr, has_lakhs: bool, places: int) -> Expr:
    if not lower.has(Feature.LOOKAROUND):
        raise CannotExport("`format_number` groups lakhs, or zeros in front")
    size, rest = 2 if has_lakhs else 3, rf"\.\d{{{places}}}" * bool(places)
    return op("replace_pattern", text, rf"(?<=\d)(?=(?:\d{{{size}}})*\d{{3}}{rest}$)", ",")


def ordinal_suffix(digits: Expr) -> Expr:
    last = lookup(op("slice", digits, -1, None), [("1", "st"), ("2", "nd"), ("3", "rd")], "th")
    return choose(op("equals", op("slice", digits, -2, -1), "1"), Const("th"), last)


RULES: dict[str, Rule] = {
    "round": _round,
    "multiply": _multiply,
    "divide": _divide,
    "quotient": _quotient,
    "remainder": _remainder,
    "abs": lambda lower, call, *_: _size(_operand(lower, call, True)),
    "format_number": _format_number,
    "number_range": _number_range,
}
