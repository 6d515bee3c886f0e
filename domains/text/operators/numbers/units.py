"""Conversions between units of measure, by their exact definitions."""

from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

from synthmill.domains.text.operators.numbers.arithmetic import add, divide, multiply
from synthmill.search.program.expression import NO_OUTPUT, NoOutput
from synthmill.search.program.operators import operator

_INCH, _POUND, _GRAVITY = Fraction("0.0254"), Fraction("0.45359237"), Fraction("9.80665")
_FOOT, _MILE, _GALLON = 12 * _INCH, 63360 * _INCH, 231_000 * _INCH**3
# For each quantity, the size of its units. The commoner ones come first. Volumes are American.
_SIZES: list[dict[str, Any]] = [
    {"cm": "1e-2", "in": _INCH, "m": "1", "ft": _FOOT, "km": "1e3", "mi": _MILE, "mm": "1e-3"}
    | {"yd": 3 * _FOOT, "nmi": "1852"},
    {"kg": "1", "lb": _POUND, "g": "1e-3", "oz": _POUND / 16, "st": 14 * _POUND, "t": "1e3"}
    | {"ton": 2000 * _POUND, "ozt": "0.0311034768"},
    {"l": "1", "gal": _GALLON, "ml": "1e-3", "floz": _GALLON / 128, "cup": _GALLON / 16}
    | {"pt": _GALLON / 8, "qt": _GALLON / 4, "tbsp": _GALLON / 256, "tsp": _GALLON / 768}
    | {"m3": "1e3", "ft3": 1000 * _FOOT**3, "impgal": "4.54609", "bbl": 42 * _GALLON},
    {"m2": "1", "ft2": _FOOT**2, "ha": "1e4", "acre": 43560 * _FOOT**2, "km2": "1e6"}
    | {"mi2": _MILE**2, "cm2": "1e-4", "in2": _INCH**2, "yd2": 9 * _FOOT**2},
    {"km/h": "1e3", "mph": _MILE, "m/s": "3600", "kn": "1852", "ft/s": 3600 * _FOOT},
    {"kPa": "1e3", "psi": _POUND * _GRAVITY / _INCH**2, "bar": "1e5", "atm": "101325", "Pa": "1"}
    | {"hPa": "100", "mmHg": "133.322387415", "inHg": "3386.388640341"},
    {"kJ": "1e3", "kcal": "4184", "kWh": "36e5", "J": "1", "BTU": "1055.05585262"},
    {"kW": "1e3", "hp": 550 * _FOOT * _POUND * _GRAVITY, "W": "1"},
    {"deg": "3.14159265358979", "rad": "180"},
    {"C": "1", "F": Fraction(5, 9), "K": "1"},
]
_ZEROS = {"C": Fraction("273.15"), "F": Fraction("459.67") * 5 / 9}  # These are in kelvins.


class Formula(NamedTuple):
    """A number is multiplied by the factor, the offset is added, and the sum is divided."""

    factor: Decimal
    offset: Decimal
    divisor: Decimal


@cache
def formulas() -> dict[tuple[str, str], Formula]:
    """By the unit that a number has, and the one that it is wanted in."""
    return {
        (old, new): _formula(
            Fraction(sizes[old]), _ZEROS.get(old, 0) - _ZEROS.get(new, 0), Fraction(sizes[new])
        )
        for sizes in _SIZES
        for old, new in permutations(sizes, 2)
    }


def _formula(old: Fraction, shift: Fraction | int, new: Fraction) -> Formula:
    """The shortest of the forms whose constants are all finite decimals."""
    ratio, offset = old / new, shift / new
    divisors = Fraction(1), 1 / ratio, new, Fraction(ratio.denominator), Fraction(9)
    forms = ([ratio * by, offset * by, by] for by in divisors)
    finite = next(form for form in forms if not any(10**60 % n.denominator for n in form))
    return Formula(*(divide.function(n.numerator, n.denominator) for n in finite))


@operator(34)
def convert(number: Decimal, old: str, new: str) -> Decimal | NoOutput:
    if not (formula := formulas().get((old, new))):
        return NO_OUTPUT
    result: Decimal | NoOutput = number
    for step, amount in zip((multiply, add, divide), formula, strict=True):
        result = result if result is NO_OUTPUT else step.function(result, amount)
    return result
