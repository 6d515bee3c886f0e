"""Arithmetic and the writing of numbers, in binary floating point."""

from decimal import Decimal

from synthmill.domains.text.export.excel import texts
from synthmill.domains.text.export.excel.formulas import fn, joined, minus
from synthmill.domains.text.lowering.operations import unguarded, when
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, parts_of, walk

MOST_DIGITS = 15
_SAFE_PLACES = 9  # A rounding error is smaller than this, in all but very large numbers.


def parsed(text: Expr, exponent: int = 0) -> Expr:
    """With an exponent after it, VALUE takes no date, time, fraction or percentage for a number."""
    return fn("VALUE", joined(text, f"E{exponent}"))


def _is_exact(number: Expr) -> bool:
    """Whether it is the float nearest to its decimal value. A whole result always is."""
    match unguarded(number)[1]:
        case Call("VALUE" | "ROUND" | "INT" | "TRUNC" | "CEILING.MATH") | Const():
            return True
        case Call("ABS" | "IF" | "IFERROR" | "NA" as name, args):
            return all(map(_is_exact, args[name == "IF" :]))
        case Call("/", (dividend, Const(int()))):
            return _is_exact(dividend)
    return _is_whole(number)


def _is_whole(number: Expr) -> bool:
    match unguarded(number)[1]:
        case Const(value):
            return not isinstance(value, Decimal)
        case Call("+" | "-" | "*" | "MOD" | "ABS") as call:
            return all(map(_is_whole, parts_of(call)))
        case Call("ROUND", (_, places)):
            return places == Const(0)
        case Call("VALUE" | "/" | "IF" | "IFERROR"):
            return False
    return True


def settled(number: Expr) -> Expr:
    """The number without the rounding errors that could put it on the wrong side of a limit."""
    return number if _is_exact(number) else fn("ROUND", number, _SAFE_PLACES)


def factor(number: Expr) -> Expr:
    """The error of a difference may be a large part of it, which further steps would keep."""
    bare = unguarded(number)[1]
    return settled(number) if isinstance(bare, Call) and bare.operator == "+" else number


def significant(number: Expr, digits: int) -> Expr:
    size = fn("MAX", fn("ABS", number := factor(number)), Decimal("1E-15"))
    return fn("ROUND", number, minus(digits - 1, fn("INT", fn("LOG10", size))))


def rounded(number: Expr, places: int) -> Expr:
    # ROUND looks at only 15 digits, which hides the error of a product but not of a difference.
    bare = unguarded(number)[1]
    is_sum = isinstance(bare, Call) and bare.operator in ("+", "MOD")
    return fn("ROUND", settled(number) if is_sum and places < _SAFE_PLACES else number, places)


def written(number: Expr, places: int, is_grouped: bool) -> Expr:
    if places > _SAFE_PLACES and any(getattr(e, "operator", "") == "/" for e in walk(number)):
        raise CannotExport("its numbers have too few digits for all the decimals of a `divide`")
    number = factor(number) if places > _SAFE_PLACES else number
    return fn("TEXT", number, "#,##" * is_grouped + "0" + "." * bool(places) + "0" * places)


def _format_of(text: Expr) -> tuple[Expr, str] | None:
    """The number and its format, if the text is a number as `written` gives it."""
    guard, text = unguarded(text)
    match text:
        case Call("TEXT", (number, Const(format))) if set(format) <= set("#,0."):
            return when(guard, number), format
    return None


def padded(text: Expr, width: int, filler: str) -> Expr:
    if filler == "0" and (own := _format_of(text)) and "#" not in own[1]:
        return fn("TEXT", own[0], own[1].rjust(width, "0"))
    return fn("RIGHT", joined(filler * width, text), fn("MAX", width, texts.length(text)))


def without_zeros(text: Expr, most: int | None = None) -> Expr | None:
    """A written number less the zeros at the end of its decimals, or at most so many of them.

    None if the text isn't one. LibreOffice, but not Excel, also drops a point that ends up last.
    """
    if not (own := _format_of(text)) or "." not in own[1]:
        return None
    number, format = own
    spare = most or len(format.partition(".")[2])
    short = fn("TEXT", number, format[:-spare] + "#" * spare)
    return short if most else fn("TRIM", texts.substituted(joined(short, " "), ". ", ""))


def value(text: Expr) -> Expr:
    return own[0] if (own := _format_of(text)) else fn("VALUE", text)
