"""Conversions. The simple ones have column operations, and Python can call any other's source."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from synthmill.domains.text.computed.library.texts import SUFFIXES, TITLES
from synthmill.domains.text.lowering.facts import CLOCK, WHOLE_ROW, WORDS
from synthmill.domains.text.lowering.operations import (
    EMPTY,
    NULL,
    all_of,
    choose,
    concat,
    may_be_null,
    op,
    when,
)
from synthmill.domains.text.lowering.regexes import named
from synthmill.domains.text.lowering.rules import arithmetic
from synthmill.domains.text.lowering.rules.arithmetic import counted
from synthmill.domains.text.lowering.rules.date_reading import Date, date_in
from synthmill.domains.text.lowering.rules.number_reading import Number
from synthmill.domains.text.lowering.rules.tokens import ALPHANUMERIC, translated
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.domains.text.operators.numbers.exact import MOST_DIGITS
from synthmill.domains.text.operators.numbers.formats import ALL
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

_COUNT_DIGITS = 9
_LARGEST_DECIMAL = 10**15  # A larger one could not be rounded in the digits that Python keeps.
_NAME_END = 30  # A name's suffixes are looked for in so many characters.


def called(lower: Lowering, call: Call, *more: Any) -> Expr | Number | Date:
    """Any conversion, as a call of its own source."""
    if not lower.has(Feature.PYTHON):
        raise CannotExport(f"it has no function for `{call.operator}`")
    function = lower.conversion(call)
    places, constants = _arguments(lower, call)
    types = function.sources * len(places) if function.is_variadic else function.sources
    sources = [_source(lower, call, *each) for each in zip(places, types, strict=True)]
    value = op("call", function, *sources, *constants)
    if function.result is str:
        return value
    if function.gives is not Decimal:
        known = "ymdHMS" if function.result.__name__ == "datetime" else "ymd"
        return Date(value if more[0](known) else NULL, False)
    if function.result is int:
        return counted(value, MOST_DIGITS, True)
    lower.assume(f"results below {_LARGEST_DECIMAL:,}")
    # Its decimals have no bound, which matters only if they are all written.
    scale = ALL - 1 if lower.writes_every_decimal else QUOTIENT_PLACES + 1
    return arithmetic.limited(lower, Number(value, MOST_DIGITS, scale, True), _LARGEST_DECIMAL)


def _arguments(lower: Lowering, call: Call) -> tuple[range, list[Any]]:
    """The places of a conversion's sources, and the values of its constants."""
    function, places = lower.conversion(call), range(len(call.args))
    count = len(function.constants)
    sources = places[count:] if function.is_variadic else places[: len(places) - count]
    constants = [lower.constant(call.args[place]) for place in places if place not in sources]
    if not sources or None in constants or not function.allows(constants):
        raise CannotExport(f"an argument of `{call.operator}` is invalid, or depends on the row")
    return sources, constants


def _source(lower: Lowering, call: Call, place: int, type: Any) -> Expr:
    source = call.args[place]
    if type is str:
        text: Expr = lower(source)
        return text
    if type not in (int, float, Decimal):
        moment = date_in(lower, source, lambda known: known.startswith("ymd"))
        return op("floor_time", moment.value, 1) if moment.has_fraction else moment.value
    number = arithmetic.operand(lower, call, True, place=place)
    return (arithmetic.integer(number) if type is int else number).value


def with_arguments(rule: Callable[..., Any]) -> Rule:
    """A rule from a function of a conversion's texts, not yet lowered, and of its constants."""

    def lowered(lower: Lowering, call: Call, *more: Any) -> Any:
        places, constants = _arguments(lower, call)
        result = rule(lower, *(call.args[place] for place in places), *constants)
        return called(lower, call, *more) if result is None else result

    return lowered


def _unless_in_python(rule: Rule) -> Rule:
    """For a rule whose result needs a guard that the conversion's own source can do without."""
    return lambda lower, *rest: (called if lower.has(Feature.PYTHON) else rule)(lower, *rest)


def _on(operator: str, *args: Expr) -> Call:
    return Call(operator, args)


def _characters(lower: Lowering, text: Expr) -> Expr:
    """Conversions count code points, unlike the engine's own operators."""
    lower.need(Feature.CODE_POINTS, text)
    lowered: Expr = lower(text)
    return lowered


def _character_count(lower: Lowering, text: Expr) -> Number:
    return counted(op("length", _characters(lower, text)), _COUNT_DIGITS)


def _word_count(lower: Lowering, text: Expr) -> Number:
    return counted(lower(_on("count", text, _on("word"))), _COUNT_DIGITS)


def _item_count(lower: Lowering, text: Expr, separator: str) -> Number | None:
    if not separator:
        return None
    items = op("add", op("count", lower(text), separator), 1)
    return counted(choose(lower(_on("empty", text)), Const(0), items), _COUNT_DIGITS)


def _backwards(lower: Lowering, text: Expr) -> Expr | None:
    if not lower.has(Feature.PYTHON):  # Some targets keep an accent behind its letter.
        lower.need(Feature.GRAPHEMES, text)
        if lower.alphabet.grapheme:
            return None
    return op("backwards", lower(text))


def _mask(
    lower: Lowering, source: Expr, first: int, last: int, filler: str, which: str
) -> Expr | None:
    text, hidden = _characters(lower, source), "(?s)."
    if min(first, last) < 0 or (which != "all" and lower.has(Feature.PYTHON)):
        return None
    if which != "all":
        hidden = translated(lower, ALPHANUMERIC, text)
        if lower.alphabet.marks:
            return None
    rest = op("slice", text, first, None) if first else text
    middle = op("slice", rest, 0, -last) if last else rest
    return concat(
        op("slice", text, 0, first) if first else EMPTY,
        op("cover", middle, filler[:1])
        if which == "all"
        else op("replace_pattern", middle, hidden, filler[:1]),
        op("slice", rest, -last, None) if last else EMPTY,
    )


def _pad(lower: Lowering, source: Expr, width: int, filler: str, side: str) -> Expr:
    text = _characters(lower, source)
    if not filler or width <= 0:
        return text
    return op("pad" if side == "left" else "pad_end", text, width, filler[0])


def _truncate(lower: Lowering, source: Expr, limit: int, kept: int, ending: str) -> Expr:
    text = _characters(lower, source)
    is_short = op("at_most", op("length", text), limit)
    return choose(is_short, text, concat(op("slice", text, 0, kept), ending))


def _has_affix(text: Expr, affix: str, side: str) -> Expr:
    return op("starts_with" if side == "start" else "ends_with", text, affix)


def _without_affix(lower: Lowering, source: Expr, affix: str, side: str) -> Expr:
    text = _characters(lower, source)
    if lower.has(Feature.PYTHON):
        return op("remove_prefix" if side == "start" else "remove_suffix", text, affix)
    rest = op("slice", text, *((len(affix), None) if side == "start" else (0, -len(affix))))
    return choose(_has_affix(text, affix, side), rest, text) if affix else text


def _with_affix(lower: Lowering, source: Expr, affix: str, side: str) -> Expr:
    text: Expr = lower(source)
    whole = concat(affix, text) if side == "start" else concat(text, affix)
    return choose(_has_affix(text, affix, side), text, whole) if affix else text


def _translate(lower: Lowering, text: Expr, old: str, new: str) -> Expr | None:
    if not old or len(old) != len(new):
        return None
    table = dict(zip(old, new, strict=True))
    return op("translate", _characters(lower, text), "".join(table), "".join(table.values()))


def _replace_part(lower: Lowering, text: Expr, part: Expr, new: str) -> Expr:
    replaced = _on("replace", text, part, Const(new))
    result: Expr = lower(replaced if new else _on("squeeze", replaced))
    return result


def _join_filled(lower: Lowering, *given: Any) -> Expr:
    *cells, separator = given
    trims = [_on("trim", cell) for cell in cells]
    for trim in trims if "double spaces" in lower.facts(WHOLE_ROW, str) else ():
        lower.suppose(trim, ["inner spaces"])
    texts = list(map(lower, trims))
    known = all_of(op("not_null", text) for text in texts if may_be_null(text))
    return when(known, op("join_filled", separator, *texts))


def _name_pattern(lower: Lowering, source: str, text: Expr) -> str:
    """Postgres can ignore case only in a whole pattern, so each letter gets both its cases."""

    def in_any_case(group: re.Match[str]) -> str:
        return "(?:" + re.sub("[a-z]", lambda c: f"[{c[0].upper()}{c[0]}]", group[1]) + ")"

    lower.need(Feature.UNICODE_TITLES, text)
    flag = "(?i)" * (source == TITLES)
    return flag + translated(lower, re.sub(r"\(\?i:([^)]*)\)", in_any_case, source), text)


def _bare_name(lower: Lowering, source: Expr) -> Expr:
    text = lower(_on("trim", source))
    name = op("replace_pattern", text, _name_pattern(lower, TITLES, text), "")
    end = op("slice", name, -_NAME_END, None)
    bare = op("replace_pattern", end, _name_pattern(lower, SUFFIXES, text), "")
    return concat(op("slice", name, 0, -_NAME_END), bare)


def _read_duration(lower: Lowering, call: Call, *more: Any) -> Any:
    """Only a duration in the form of a clock, such as 1:02:05 or 2:05."""
    if WORDS in lower.facts(call, str) and not lower.is_strict:
        raise CannotExport("it has no function for `read_duration` with units or fractions")
    text = lower(call.args[0])
    # A time with no hours gets a field of zero before it.
    padded = concat("0:", text)
    hours, minutes, seconds = (
        op("parse_number", op("field", padded, ":", n), 6, 0) for n in (-3, -2, -1)
    )
    minutes = op("add", op("multiply", hours, 60, 0), minutes)
    number = op("add", op("multiply", minutes, 60, 0), seconds)
    lower.assume("durations like", ["1:02:05", "2:05"])
    return Number(
        lower.only_if(op("matches", text, named(CLOCK, "duration")), number), 10, 0, False
    )


RULES: dict[str, Rule] = {
    **{
        rule.__name__[1:]: with_arguments(rule)
        for rule in (
            _character_count,
            _word_count,
            _item_count,
            _backwards,
            _mask,
            _pad,
            _truncate,
            _without_affix,
            _with_affix,
            _translate,
            _replace_part,
            _join_filled,
        )
    },
    "bare_name": _unless_in_python(with_arguments(_bare_name)),
    "read_duration": _unless_in_python(_read_duration),
    "conversion": called,
}
