"""`read_number`, for the layouts that were seen, and the sums of what it reads."""

from collections.abc import Iterator

from synthmill.domains.text.export.excel import numbers, scanning, texts
from synthmill.domains.text.export.excel.formulas import (
    checked,
    first_of,
    fn,
    holds,
    joined,
    nullable,
)
from synthmill.domains.text.export.excel.translating import formula
from synthmill.domains.text.lowering.layouts.numbers import Trait
from synthmill.domains.text.lowering.operations import all_of, unguarded, when
from synthmill.domains.text.lowering.regexes import one_of
from synthmill.domains.text.lowering.rules import arithmetic
from synthmill.domains.text.lowering.rules.number_reading import (
    Notation,
    Number,
    contexts_by_sign,
    notation,
)
from synthmill.domains.text.lowering.rules.reading import note_certainty
from synthmill.domains.text.lowering.state import Lowering
from synthmill.domains.text.operators.numbers.reading import MAGNITUDE_WORDS
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

# By trait, the numbers that take a regular expression to read.
_UNREAD = {"exponent": "with exponents", "lakhs": "in lakhs", "neighbour": "that are a space apart"}


def read_number(lower: Lowering, call: Call, admits_minus: bool) -> Number:
    guard, text = unguarded(checked(formula(lower(call.args[0]))))
    digits = notation(lower, call)
    if digits.whole > numbers.MOST_DIGITS:
        raise CannotExport(f"`read_number` reads numbers of over {numbers.MOST_DIGITS} digits")
    traits = {trait.name for trait in lower.facts(call, Trait)}
    if unread := [what for name, what in _UNREAD.items() if name in traits]:
        raise CannotExport(f"`read_number` reads numbers {unread[0]}")
    groups, values, written = contexts_by_sign(lower, call, admits_minus), [], []
    for sign, (before, after) in groups.items():
        for test, core, places in _located(text, digits, sign.kind == "minus", before, after):
            own = joined("-" * (sign.kind not in ("+", "minus")), _american(core, digits))
            value = numbers.parsed(own, places)
            fits = _fits(value, core, digits, sign.kind == "minus", places)
            test = all_of([test, fits, *[_is_grouped_rightly(own)] * bool(digits.groups)])
            values.append(when(test, value))
            written.append(when(all_of([test, fn("ISNUMBER", value)]), own))
    note_certainty(lower, call, text, [holds(unguarded(value)[0]) for value in values])
    is_signed = any(sign.kind != "+" for sign in groups)
    lower.assume("numbers like", [digits.example])
    whole = digits.whole + max(map(_places, digits.magnitudes), default=0)
    as_written = None if digits.magnitudes else nullable(when(guard, first_of(written)))
    value = nullable(when(guard, first_of(values)))
    # Nothing bounds the decimals but the digits that a float has.
    return Number(value, whole, digits.scale and numbers.MOST_DIGITS, is_signed, as_written)


def total(lower: Lowering, call: Call, admits_minus: bool, places: int) -> Number:
    """A float's error can be much of a difference. Rounding to the cells' decimals ends it."""
    if any(isinstance(arg, Const) for arg in call.args):
        usual: Number = arithmetic.RULES[call.operator](lower, call, admits_minus, places)
        return usual
    a, b = (_with_seen_decimals(lower, call, admits_minus, place) for place in range(2))
    number = arithmetic.total(call.operator, a, b)
    if not 0 < number.scale < numbers.MOST_DIGITS:
        return number
    return number._replace(value=nullable(fn("ROUND", formula(number.value), number.scale)))


def _with_seen_decimals(lower: Lowering, call: Call, admits_minus: bool, place: int) -> Number:
    number = arithmetic.operand(lower, call, admits_minus, place=place)
    source = call.args[place]
    if not number.scale or not isinstance(source, Call) or source.operator != "read_number":
        return number
    value, scale = formula(number.value), notation(lower, source).scale
    value = lower.only_if(fn("=", fn("ROUND", value, scale), value), value)
    return number._replace(value=nullable(value), scale=scale)


def _places(magnitude: str) -> int:
    return MAGNITUDE_WORDS[magnitude.strip().lower()] if magnitude else 0


def _located(
    text: Expr, digits: Notation, has_minus: bool, before: list[str], after: list[str]
) -> Iterator[tuple[Expr, Expr, int]]:
    """For each layout: its test, the number's text, and the zeros that its magnitude stands for."""
    marks = "".join(digits.groups) + digits.mark * bool(digits.scale)
    starts_with_digit = not has_minus and not digits.is_bare
    core = scanning.Piece(
        one_of("0123456789" + marks + "-" * has_minus), digit_edges=(starts_with_digit, True)
    )
    for magnitude in (*digits.magnitudes, ""):
        for head, tail in scanning.surroundings(before, after):
            unit = [scanning.literal(magnitude)] if magnitude else []
            # A minus sign can only come first, so a hyphen after the digits ends them.
            unsigned = core._replace(characters=one_of("0123456789" + marks))
            found = scanning.scanned(text, [*head, core, *unit, *tail]) or scanning.scanned(
                text, [*head, unsigned, *unit, *tail]
            )
            if not found:
                raise CannotExport(
                    "it can't find the number of `read_number` in the text around it"
                )
            yield found.test, found.texts[len(head)], _places(magnitude)


def _american(core: Expr, digits: Notation) -> Expr:
    """The number with a point and commas."""
    if digits.mark == ",":
        core = texts.translated(core, ",.", ".,")
    others = "".join(mark for mark in digits.groups if mark not in ".,")
    return texts.translated(core, others, "," * len(others))


def _fits(value: Expr, core: Expr, digits: Notation, has_minus: bool, places: int) -> Expr:
    """A test that a number has no sign, decimals or size that the lowering doesn't expect."""
    whole = min(digits.most_whole + places, numbers.MOST_DIGITS)
    barred = ("-",) * (not has_minus) + (digits.mark,) * (not digits.scale)
    barred += tuple(".,".replace(digits.mark, "")) * (not digits.groups)
    if digits.scale or digits.groups or places or has_minus:
        is_small = fn("<", fn("ABS", value) if has_minus else value, 10**whole)
    else:
        is_small = fn("<=", texts.length(core), whole)
    return all_of([*[texts.lacks(core, barred)] * bool(barred), is_small])


def _is_grouped_rightly(text: Expr) -> Expr:
    """VALUE lets a comma stand where no group ends, as in 0,995."""
    whole = fn("LEFT", text, texts.find(Const("."), joined(text, ".")))
    written = fn("TEXT", fn("TRUNC", numbers.parsed(text)), "#,##0")
    return fn("OR", texts.lacks(text, (",",)), fn("=", whole, written))
