"""Converts between typed cells and the texts that programs take and give."""

from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from decimal import Context, Decimal
from math import isclose
from numbers import Integral, Real
from typing import Any

from synthmill.domains.text.operators.numbers.exact import MOST_DIGITS, from_amount, tidy
from synthmill.search.program.errors import NoValue

# A float's further digits are the noise of binary arithmetic, as in 0.1 + 0.2.
_FLOAT = Context(prec=15)
_MOST_EXACT = 12  # A fraction with more digits than this was most likely rounded to fit a float.


def is_typed(cell: Any) -> bool:
    return isinstance(cell, Real | Decimal | date | time) and not isinstance(cell, bool)


def as_text(cell: Any) -> str:
    """Numbers in plain decimals, and dates as ISO 8601 has them. Raises ValueError."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if cell is not None and not is_typed(cell):
        raise ValueError(f"a cell is a text, a number, a date or null, unlike {cell!r:.60}")
    if cell is None or cell != cell:  # NaN and pandas' NaT are missing values.
        return ""
    if isinstance(cell, date | time):
        return cell.isoformat(" ") if isinstance(cell, datetime) else cell.isoformat()
    if isinstance(cell, Decimal):
        number = cell
    elif isinstance(cell, Integral) or (abs(cell) < 2**53 and cell == int(cell)):
        number = Decimal(int(cell))
    else:  # NumPy writes a narrow float with only the digits that it has.
        number = tidy(_FLOAT.create_decimal(str(cell if hasattr(cell, "dtype") else float(cell))))
    if not number.is_finite() or abs(number.adjusted()) > MOST_DIGITS:
        raise NoValue(f"a number is infinite, or has over {MOST_DIGITS} digits")
    return f"{number:f}"


def _decimal(text: str) -> Decimal:
    if (number := from_amount(text)) is None:
        raise ValueError
    return number


def _whole(text: str) -> int | float:
    """A fraction is kept, since examples that happen to be whole don't ask for rounding."""
    number = _decimal(text)
    return int(number) if number == int(number) else float(number)


# By the name that a saved program has for it: a type of output, and how a text is read as one.
OUTPUTS: dict[str, tuple[Any, Callable[[str], Any]]] = {
    "bool": (bool, {"true": True, "false": False}.get),
    "int": (Integral, _whole),
    "float": (Real, lambda text: float(_decimal(text))),
    "decimal": (Decimal | Real, _decimal),
    "datetime": (datetime, datetime.fromisoformat),
    "date": (date, date.fromisoformat),
    "time": (time, time.fromisoformat),
}
NUMBERS = "int", "float"  # These show no precision, as a decimal does with 7.50.


def type_of(outputs: Iterable[Any]) -> str | None:
    """The first type that all these outputs have. None if they are texts, or have none."""
    given = [each for each in outputs if each is not None and each != ""]
    names = (name for name, (type, _) in OUTPUTS.items() if all(isinstance(e, type) for e in given))
    return next(names, None) if given else None


def from_text(text: str, type: str) -> Any:
    """None if the text is no such value."""
    try:
        return OUTPUTS[type][1](text)
    except ValueError:
        return None


def is_inexact(text: str) -> bool:
    return "." in text and len(text.lstrip("-0.").replace(".", "")) > _MOST_EXACT


def is_same_number(text: str, expected: str) -> bool:
    """A quotient has twelve decimals in a program, and more or fewer as a float."""
    number, wanted = from_amount(text), from_amount(expected)
    if number is None or wanted is None:
        return False
    is_near = is_inexact(expected) and isclose(number, wanted, rel_tol=1e-10, abs_tol=1e-12)
    return is_near or number == wanted
