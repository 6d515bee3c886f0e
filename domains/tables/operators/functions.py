"""The functions of one row's cells, and the value of an expression on a table."""

import operator
import re
from collections.abc import Callable
from datetime import date, datetime
from functools import lru_cache
from math import copysign, floor, isinf
from typing import Any, NamedTuple

from synthmill.domains.tables.operators.frame import (
    Column,
    Frame,
    TableError,
    Type,
    Values,
    as_number,
    as_text,
    common_type,
)
from synthmill.domains.tables.operators.reductions import REDUCTIONS, numbers
from synthmill.domains.tables.operators.steps import Col, Expr, Formula, Lit, Op
from synthmill.search.program.errors import excerpt

ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}.*)?")
DECIMAL = re.compile(r" *[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,2})? *")


class Function(NamedTuple):
    run: Callable[..., Any]
    # A letter for each parameter: `n` is a number, `t` is a text or a number's text, `b` is a
    # condition, `a` is any cell, and all the `s` are alike: numbers, or else texts. A last `+`
    # repeats the letter before it.
    takes: str
    gives: Type | None = None  # With none, it is the type that all its `n` and `s` have in common.
    takes_null: bool = False  # Otherwise any null argument gives null.


def _round(number: float, places: int) -> float:
    """Halves go away from zero, as in SQL and spreadsheets, though a float may fall just short."""
    scale = 10.0 ** max(min(places, 15), -15)
    return copysign(floor(abs(number) * scale + 0.5 + 1e-9), number) / scale


def _finite(number: float) -> float:
    if isinf(number):
        raise OverflowError
    return number


def _number(text: str) -> float:
    if not DECIMAL.fullmatch(text):
        raise TableError(f"{excerpt(text)} is no number")
    return float(text)


@lru_cache(4096)
def read_date(text: str, format: str) -> str:
    """ISO 8601, which has a time only if the format does."""
    try:
        moment = datetime.strptime(text, format)
    except (ValueError, re.error):
        raise TableError(f"{excerpt(text)} is no date in the format {format}") from None
    return moment.isoformat(" ") if "%M" in format else moment.date().isoformat()


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text[:10] if ISO_DATE.fullmatch(text) else "")
    except ValueError:
        raise TableError(f"{excerpt(text)} is no date like 2024-12-31") from None


def is_day(text: str) -> bool:
    try:
        return bool(_day(text))
    except TableError:
        return False


def _part(text: str, separator: str, number: int) -> str | None:
    """Parts count from 1, or from -1 at the end."""
    parts = text.split(separator) if separator else [text]
    is_there = 0 < abs(number) <= len(parts)
    return parts[number - (number > 0)].strip(" ") or None if is_there else None


def _across(name: str) -> Function:
    reduce, type = REDUCTIONS[name]

    def run(*cells: Any) -> Any:
        known = [cell for cell in cells if cell is not None]
        return reduce(known) if known else None

    return Function(run, "n+", type, True)


def _unite(separator: str, *cells: str | None) -> str | None:
    return (separator or "").join(filter(None, cells)) or None


def _lookup(key: Any, *pairs: Any) -> Any:
    return dict(zip(pairs[::2], pairs[1::2], strict=False)).get(key)


def _all(*tests: bool | None) -> bool | None:
    return False if False in tests else None if None in tests else True


def _any(*tests: bool | None) -> bool | None:
    return True if True in tests else None if None in tests else False


COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
FUNCTIONS = {
    "+": Function(operator.add, "nn"),
    "-": Function(operator.sub, "nn"),
    "*": Function(lambda a, b: _finite(a * b), "nn"),
    "/": Function(lambda a, b: _finite(a / b) if b else None, "nn", "number"),
    "round": Function(_round, "nn", "number"),
    **{f"{name}_of": _across(name) for name in ("sum", "mean", "min", "max")},
    "number": Function(_number, "t", "number"),
    "date": Function(read_date, "tt", "text"),
    "year": Function(lambda text: _day(text).year, "t", "integer"),
    "quarter": Function(lambda text: (_day(text).month + 2) // 3, "t", "integer"),
    "month": Function(lambda text: _day(text).month, "t", "integer"),
    "day": Function(lambda text: _day(text).day, "t", "integer"),
    "year_month": Function(lambda text: _day(text).isoformat()[:7], "t", "text"),
    "date_of": Function(lambda text: _day(text).isoformat(), "t", "text"),
    "days_between": Function(lambda start, end: (_day(end) - _day(start)).days, "tt", "integer"),
    "part": Function(_part, "ttn", "text"),
    "replace": Function(lambda text, old, new: text.replace(old, new) or None, "ttt", "text"),
    "trim": Function(lambda text: text.strip(" ") or None, "t", "text"),
    "lower": Function(str.lower, "t", "text"),
    "unite": Function(_unite, "t+", "text", True),
    "coalesce": Function(
        lambda *all: next((c for c in all if c is not None), None), "s+", None, True
    ),
    "if": Function(lambda test, then, other: then if test else other, "bss", None, True),
    # It takes a key, and then each known key with its value. All of those are texts.
    "lookup": Function(_lookup, "t+", "text"),
    **{name: Function(test, "ss", "boolean") for name, test in COMPARISONS.items()},
    "in": Function(lambda cell, *known: cell in known, "s+", "boolean"),
    "is_null": Function(lambda cell: cell is None, "a", "boolean", True),
    "not_null": Function(lambda cell: cell is not None, "a", "boolean", True),
    "is_number": Function(lambda text: as_number(text or "") is not None, "t", "boolean", True),
    "contains": Function(operator.contains, "tt", "boolean"),
    "starts_with": Function(str.startswith, "tt", "boolean"),
    "not": Function(operator.not_, "b", "boolean"),
    "and": Function(_all, "b+", "boolean", True),
    "or": Function(_any, "b+", "boolean", True),
}


def parameters(call: Op) -> str:
    """The letter of each argument, as in `Function.takes`."""
    if call.function not in FUNCTIONS:
        raise TableError(f"there is no function {excerpt(call.function)}")
    takes = FUNCTIONS[call.function].takes
    letters = takes[:-1].ljust(len(call.args), takes[-2]) if takes[-1] == "+" else takes
    if len(letters) != len(call.args):
        raise TableError(f"{call.function} can't take {len(call.args)} arguments")
    return letters


def value_of(expr: Expr, frame: Frame) -> Column:
    match expr:
        case Col(name):
            return frame[name]
        case Lit(value):
            type: Type = "integer" if isinstance(value, int) else "number"
            is_text = isinstance(value, str | None)
            return Column("text" if is_text else type, lambda: [value] * frame.height)
        case Formula():
            return _formula(expr, frame)
    letters, function = parameters(expr), FUNCTIONS[expr.function]
    pairs = list(zip(expr.args, letters, strict=True))
    args = [_argument(arg, letter, expr.function, frame) for arg, letter in pairs]
    typed = [c for c, (arg, it) in zip(args, pairs, strict=True) if it in "ns" and arg != Lit(None)]
    common = common_type(column.type for column in typed)
    if common == "text" and function.gives == "boolean" and any(c.type != "text" for c in typed):
        args = [_argument(arg, "n", expr.function, frame) for arg in expr.args]
    elif common == "text":
        args = [c.as_type("text") if it == "s" else c for c, it in zip(args, letters, strict=True)]

    def make() -> Values:
        run, columns = function.run, [column.values for column in args]
        if function.takes_null or not any(None in column for column in columns):
            return list(map(run, *columns))
        return [None if None in cells else run(*cells) for cells in zip(*columns, strict=True)]

    return Column(function.gives or common, make, None, sum(column.cost for column in args))


def condition(expr: Expr, frame: Frame) -> Values:
    return _argument(expr, "b", "a step", frame).values


def _argument(expr: Expr, letter: str, function: str, frame: Frame) -> Column:
    if letter == "n" and isinstance(expr, Col):
        return numbers(frame, expr.column, function)
    column = value_of(expr, frame)
    if (column.type == "boolean") != (letter == "b") or (letter, column.type) == ("n", "text"):
        raise TableError(f"{function} can't take an argument of the type {column.type}")
    return column.as_type("text") if letter == "t" else column


def _formula(formula: Formula, frame: Frame) -> Column:
    from synthmill.domains.tables.operators.formulas import outputs_of  # It imports `text`.

    inputs = [frame[name] for name in formula.columns]

    def make() -> Values:
        texts = ([as_text(cell) or "" for cell in column.values] for column in inputs)
        outputs = outputs_of(formula, zip(*texts, strict=True))
        return [text and _number(text) for text in outputs] if formula.is_number else outputs

    return Column("number" if formula.is_number else "text", make)
