"""Decimal arithmetic that loses no digit, whatever context the caller's thread has."""

import re
from decimal import (
    ROUND_CEILING,
    ROUND_DOWN,
    ROUND_FLOOR,
    ROUND_HALF_UP,
    ROUND_UP,
    Context,
    Decimal,
)

from synthmill.domains.text.operators.caches import cached

MOST_DIGITS = 100  # A longer number is not read.
EXACT = Context(prec=10 * MOST_DIGITS, rounding=ROUND_HALF_UP, traps=[])
MODES = {
    "nearest": ROUND_HALF_UP,
    "down": ROUND_FLOOR,
    "up": ROUND_CEILING,
    "inward": ROUND_DOWN,
    "outward": ROUND_UP,
}
MAGNITUDES = {"K": 3, "M": 6, "B": 9, "T": 12}
_PLAIN = re.compile(rf"-?[0-9]{{1,{MOST_DIGITS}}}(\.[0-9]{{1,{MOST_DIGITS}}})?")

# A numeric literal in a program. One with a fraction is a string, since JSON would make it a float.
Amount = int | str


def from_amount(amount: Amount | Decimal) -> Decimal | None:
    if isinstance(amount, Decimal):
        return amount
    return _read_amount(amount)


@cached(256)
def _read_amount(amount: Amount) -> Decimal | None:
    return Decimal(amount) if _PLAIN.fullmatch(str(amount)) else None


def to_amount(number: Decimal) -> Amount:
    is_small_integer = number == int(number) and abs(int(number)) < 2**53
    return int(number) if is_small_integer else f"{tidy(number):f}"


def tidy(number: Decimal) -> Decimal:
    """The number without zeros at the end of its fraction, and without a sign if it is zero."""
    return EXACT.plus(number.normalize(EXACT))


def steps_in(number: Decimal, step: Decimal, mode: str) -> Decimal:
    return EXACT.divide(number, step).to_integral_value(MODES[mode], EXACT)


def distance(a: Decimal, b: Decimal) -> Decimal:
    return EXACT.subtract(a, b).copy_abs()
