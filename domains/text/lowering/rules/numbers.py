"""Writing numbers."""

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
from synthmill.domains.text.lowering.rules import arithmetic
from synthmill.domains.text.lowering.rules.number_reading import Number
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.numbers.exact import (
    MAGNITUDES,
)
from synthmill.domains.text.operators.numbers.formats import ALL, Format, parse
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

_FEW_PLACES = 9  # Rounding to so few hides how a quotient was rounded.


def _format(lower: Lowering, call: Call, pattern: str) -> tuple[Format, Number]:
    if not (format := parse(pattern)):
        raise CannotExport(f"the pattern of `{call.operator}` is invalid")
    places = format.most if call.operator == "format_number" and not format.suffix else ALL
    lower.writes_every_decimal = format.most > _FEW_PLACES
    number = arithmetic.operand(lower, call, _takes_plain_minus(format), places)
    lower.writes_every_decimal = False
    return format, number


def _takes_plain_minus(format: Format) -> bool:
    is_simple = not (format.sign or format.currency or format.suffix or format.lakhs)
    return is_simple and format.most != ALL and (format.width == 1 or format.pad == " ")


def _format_number(lower: Lowering, call: Call) -> Expr:
    format, number = _format(lower, call, *lower.constants(call))
    return written(lower, call, number, format)


def _number_range(lower: Lowering, call: Call) -> Expr:
    *amounts, pattern, separator = lower.constants(call)
    (low, high, step), (format, number) = (
        arithmetic.amounts(call, amounts),
        _format(lower, call, pattern),
    )
    if not step:
        raise CannotExport("`number_range` has a step of zero")
    steps = arithmetic.whole(
        arithmetic.over(arithmetic.plus(number, -(low if step > 0 else high)), step), "down"
    )
    first, last = (
        written(lower, call, arithmetic.plus(arithmetic.times(steps, step), e), format)
        for e in (low, high)
    )
    return concat(first, separator, last)


def written(lower: Lowering, call: Call, number: Number, format: Format) -> Expr:
    is_scaled = format.suffix.upper().endswith("K")
    rounded = number if is_scaled or format.most == ALL else arithmetic.rounded(number, format.most)
    # Decimals that are copied from the text follow a whole part, and -0.5 would lose its sign.
    is_plain = _takes_plain_minus(format if number.written else format._replace(most=0))
    is_signed = number.is_signed and (number.sign_of or not is_plain)
    digits = partial(_digits, lower, call, format)
    if not is_signed:
        text = _scaled(digits, number, format) if is_scaled else digits(rounded)
        return _padded(concat(format.signs(False)[0], format.currency, text), format, rounded)
    text = (
        _scaled(digits, arithmetic.size(number), format)
        if is_scaled
        else digits(arithmetic.size(rounded))
    )
    shown = (
        number.sign_of or (arithmetic.rounded(number, format.most) if is_scaled else rounded).value
    )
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
        value = arithmetic.rounded(
            arithmetic.over(size, Decimal(10**places), format.most), format.most
        )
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
        whole = _digits(lower, call, format._replace(most=0), arithmetic.whole(number, "inward"))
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
    "format_number": _format_number,
    "number_range": _number_range,
}
