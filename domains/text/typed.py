"""Numbers and dates that are typed as such. Programs take and give them as plain texts."""

from datetime import date, datetime, time
from decimal import Context, Decimal
from numbers import Integral, Real
from typing import Any

from synthmill.domains.text.operators.numbers.exact import MOST_DIGITS, tidy

# A float's further digits are the noise of binary arithmetic, as in 0.1 + 0.2.
_FLOAT = Context(prec=15)


def is_typed(cell: Any) -> bool:
    return isinstance(cell, Real | Decimal | date | time) and not isinstance(cell, bool)


def as_text(cell: Any) -> str:
    """Numbers in plain decimals, and dates as ISO 8601 has them. Raises ValueError."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:  # NaN and pandas' NaT are missing values.
        return ""
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if not is_typed(cell):
        raise ValueError(f"a cell is a text, a number, a date or null, unlike {cell!r:.60}")
    if isinstance(cell, Integral | Decimal):
        number = cell if isinstance(cell, Decimal) else Decimal(int(cell))
    else:
        number = tidy(_FLOAT.create_decimal(str(cell)))
    if not number.is_finite() or abs(number.adjusted()) > MOST_DIGITS:
        raise ValueError(f"a number is infinite, or has over {MOST_DIGITS} digits")
    return f"{number:f}"
