"""The text of a formula, within Excel's limits."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from itertools import groupby
from typing import Any

from openpyxl.utils import get_column_letter

from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, Input

_LONGEST, _LONGEST_LITERAL, _DEEPEST, _MOST_ARGUMENTS = 8192, 255, 64, 254
_COMPARE, _JOIN, _SUM, _PRODUCT, _SIGN, _ATOM = range(6)
_LEVELS = dict.fromkeys(("=", "<>", "<", "<=", ">", ">="), _COMPARE)
_LEVELS |= {"&": _JOIN, "*": _PRODUCT, "/": _PRODUCT}


def _literals(text: str) -> list[str]:
    """The pieces that make up a text: literals, and codes for what can't be seen."""
    pieces = []
    for is_printable, run in groupby(text, str.isprintable):
        own = "".join(run)
        if is_printable:
            # Excel counts a character past U+FFFF twice.
            size = _LONGEST_LITERAL // (1 + (max(own) > "\uffff"))
            chunks = (own[start : start + size] for start in range(0, len(own), size))
            pieces += ['"' + chunk.replace('"', '""') + '"' for chunk in chunks]
        else:
            pieces += [f"{'CHAR' if c.isascii() else 'UNICHAR'}({ord(c)})" for c in own]
    return pieces or ['""']


def fits_array(value: Any) -> bool:
    """Whether a constant can be an item of an array constant."""
    return not isinstance(value, str) or (value.isprintable() and len(_literals(value)) == 1)


def constant(value: Any) -> str:
    match value:
        case str():
            return "&".join(_literals(value))
        case bool():
            return str(value).upper()
        case tuple():
            return "{" + ",".join(map(constant, value)) + "}"
    digits = f"{Decimal(value):f}"
    zeros = len(digits) - len(digits.rstrip("0"))
    return f"1E{zeros}" if digits == "1" + "0" * zeros and zeros > 6 else digits


def printed(formula: Expr, places: Sequence[int]) -> str:
    """`places` has the column of each input, from 0."""

    def operand(expr: Expr, least: int) -> str:
        text, level = code(expr)
        if len(text) >= _LONGEST:
            raise CannotExport(f"its formula would be over {_LONGEST:,} characters long")
        return text if level >= least else f"({text})"

    @cache
    def depth(expr: Expr) -> int:
        if not isinstance(expr, Call):
            return 0
        return expr.operator.isupper() + max(map(depth, expr.args), default=0)

    def code(expr: Expr) -> tuple[str, int]:
        match expr:
            case Input(index):
                return f"{get_column_letter(places[index] + 1)}2", _ATOM
            case Const(str(text)) if "\0" in text:
                raise CannotExport("a formula can't hold the character U+0000")
            case Const(value):
                is_joined = isinstance(value, str) and len(_literals(value)) > 1
                return constant(value), _JOIN if is_joined else _ATOM
            case Call("within" | "noted", (value, _)):  # The second argument is only a note.
                return code(value)
        assert isinstance(expr, Call)
        return _call(expr, operand)

    if depth(formula) > _DEEPEST:
        raise CannotExport(f"its formula would be over {_DEEPEST} functions deep")
    return "=" + operand(formula, _COMPARE)


def _call(call: Call, operand: Callable[[Expr, int], str]) -> tuple[str, int]:
    name, args = call.operator, call.args
    if name in ("-", "--"):
        return name + operand(args[0], _ATOM), _SIGN
    if name == "+":
        terms = (
            f"-{operand(arg.args[0], _PRODUCT)}"
            if isinstance(arg, Call) and arg.operator == "-"
            else f"+{operand(arg, _PRODUCT)}"
            for arg in args
        )
        return "".join(terms).removeprefix("+"), _SUM
    if (level := _LEVELS.get(name)) is not None:
        rest = [operand(arg, level + (name != "&")) for arg in args[1:]]
        return name.join([operand(args[0], max(level, _JOIN)), *rest]), level
    if len(args) > _MOST_ARGUMENTS:
        raise CannotExport(f"its `{name}` would have over {_MOST_ARGUMENTS} arguments")
    return f"{name}({','.join(operand(arg, _COMPARE) for arg in args)})", _ATOM
