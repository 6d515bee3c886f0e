"""Turns the lowering's column operations into formulas. A formula stays as it is."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from synthmill.domains.text.export.excel import dates, lists, numbers, scanning, texts
from synthmill.domains.text.export.excel.formulas import (
    NA,
    checked,
    closed,
    conditions,
    conjunction,
    first_of,
    fn,
    holds,
    joined,
    may_fail,
    minus,
    negation,
    plus,
    times,
)
from synthmill.domains.text.export.excel.printing import fits_array
from synthmill.domains.text.lowering.operations import (
    EMPTY,
    NULL,
    OPERATIONS,
    TRUE,
    all_of,
    unguarded,
    when,
)
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, Input, Lambda

_MOST_SUBSTITUTIONS, _MOST_CASES = 6, 100
# Each of these gives an empty text for an empty first argument.
_KEEP_EMPTY = {"within", "LEFT", "RIGHT", "MID", "TRIM", "UPPER", "LOWER", "PROPER", "SUBSTITUTE"}


def _equals(a: Expr, b: Expr) -> Expr:
    constants = [each.value for each in (a, b) if isinstance(each, Const)]
    is_numeric = any(not isinstance(value, str) for value in constants)
    return fn("=", a, b) if is_numeric else texts.equal(a, b)


def _compared(symbol: str, a: Expr, b: Expr) -> Expr:
    """Two numbers, or two dates."""
    a, b = dates.aligned(a, b)
    return fn(
        symbol, numbers.factor(a) if b == Const(0) else numbers.settled(a), numbers.settled(b)
    )


def _translate(text: Expr, old: str, new: str) -> Expr:
    if len(old) <= _MOST_SUBSTITUTIONS:
        return texts.translated(text, old, new)
    # Each character is first looked for among the old ones, and then it finds itself.
    each = texts.character(text, more=1)
    found = fn("FIND", fn("LEFT", joined(each, texts.MARKER)), joined(old, each, texts.MARKER))
    return texts.within(texts.concatenated(fn("MID", joined(new, each), found, 1)), text)


def _trim_end(text: Expr, characters: str) -> Expr:
    last = fn(
        "MAX",
        times(texts.places(text, 1), fn("NOT", fn("EXACT", _padded(text, characters), characters))),
    )
    return fn("LEFT", text, fn("SUMPRODUCT", last))


def _padded(text: Expr, filler: str) -> Expr:
    return fn("LEFT", joined(texts.character(text, more=1), filler))


def _replace_pattern(text: Expr, pattern: str, new: str) -> Expr:
    """The patterns that the rules for writing numbers use."""
    zeros = re.fullmatch(r"0\{1,(\d+)\}\$", pattern)
    if zeros and not new and (short := numbers.without_zeros(text, int(zeros[1]))):
        return short
    if (pattern, new) == ("^[^.]*", ""):
        return texts.between(text, texts.find(Const("."), joined(text, ".")), texts.length(text))
    raise CannotExport(
        "it has no regular expressions, which `mask` needs to keep punctuation, and `unaccent` "
        "for combining accents"
    )


# These take formulas.
_FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "cell": lambda text: text,
    "concat": joined,
    "substring": texts.between,
    "field": lambda text, separator, n: texts.field(text, separator, n.value),
    "replace": partial(fn, "SUBSTITUTE"),
    "lower": partial(fn, "LOWER"),
    "upper": partial(fn, "UPPER"),
    "nonempty": lambda text: when(fn("<>", text, ""), text),
    "length": texts.length,
    "count": texts.count,
    "contains": lambda text, part: fn("ISNUMBER", fn("FIND", checked(part), checked(text))),
    "starts_with": lambda text, part: texts.equal(fn("LEFT", text, texts.length(part)), part),
    "ends_with": lambda text, part: texts.equal(fn("RIGHT", text, texts.length(part)), part),
    "equals": _equals,
    "at_least": partial(_compared, ">="),
    "at_most": partial(_compared, "<="),
    "cover": lambda text, filler: fn("REPT", filler, texts.length(text)),
    "pad_end": lambda text, width, filler: joined(
        text, fn("REPT", filler, fn("MAX", minus(width, texts.length(text)), 0))
    ),
    "join_filled": lambda separator, *cells: fn("TEXTJOIN", separator, True, *cells),
    "as_number": lambda count, _: count,
    "nonzero": lambda number: when(fn("<>", numbers.factor(number), 0), number),
    "ratio": lambda a, b: fn(
        "ROUND", fn("/", numbers.factor(a), numbers.factor(b)), QUOTIENT_PLACES
    ),
    "timestamp": lambda iso: dates.constant(iso.value),
    "shift": lambda date, count, unit: dates.shifted(date, numbers.settled(count), unit.value),
    "with_time": dates.with_time,
    "days_between": dates.days_between,
    "seconds_between": dates.seconds_between,
    "not": negation,
    "or": lambda *tests: fn("OR", *map(holds, tests)),
    "and": lambda *tests: holds(all_of(tests)),
    "not_null": lambda value: holds(_guard_of(value)),
    "coalesce": lambda *values: first_of(values),
    "add": plus,
    "subtract": minus,
    "multiply": lambda a, b, _: times(numbers.factor(a), numbers.factor(b)),
    "divide": lambda a, b, _: fn("/", numbers.factor(a), b),
    "modulo": partial(fn, "MOD"),
    "abs": lambda number: fn("ABS", numbers.factor(number)),
    "floor": lambda number: fn("INT", numbers.settled(number)),
    "ceil": lambda number: fn("CEILING.MATH", numbers.settled(number)),
    "trunc": lambda number: fn("TRUNC", numbers.settled(number)),
}
# These take their first argument's formula, and the values of the rest.
_WITH_CONSTANTS: dict[str, Callable[..., Expr]] = {
    "slice": texts.sliced,
    "translate": _translate,
    "trim_end": _trim_end,
    "replace_pattern": _replace_pattern,
    "matches": scanning.matches,
    "pad": numbers.padded,
    "parse_number": lambda text, *_: numbers.value(text),
    "round": numbers.rounded,
    "format_number": numbers.written,
    "significant": numbers.significant,
    "date_number": dates.number,
    "add_time": dates.later,
    "floor_time": dates.floored,
    "floor_month": dates.month_start,
    "format_date": dates.written,
}


@lru_cache(4096)
def formula(expr: Expr) -> Expr:
    match expr:
        case Call("null"):
            return NULL
        case Call("when", (test, value)):
            return when(_guard(test), formula(value))
        case Call("if", (test, then, otherwise)):
            if test == TRUE:
                return formula(then)
            return _choice(formula(test), formula(then), formula(otherwise))
        case Call("lookup", args):
            key, default, *pairs = map(formula, args)
            return _lookup(key, default, pairs[::2], pairs[1::2])
        case Call("trim_end", (Call("trim_end", (text, Const("0"))), Const("."))) if (
            short := numbers.without_zeros(formula(text))
        ):
            return short
        case Call("equals", (Call("modulo", (number, Const(1))), Const(0))):
            return fn("=", fn("MOD", numbers.settled(formula(number)), 1), 0)
        case Call(
            "format_date",
            (
                Call("add_time" | "shift", (date, count, Const("month" | "workday" as unit))),
                Const(format),
            ),
        ) if not re.search("%-?[HIMSps]", format):
            day = dates.shifted(formula(date), numbers.settled(formula(count)), unit, False)
            return dates.written(day, format)
        case Call("add_time", (Call("floor_month") as date, count, Const("month"))):
            return dates.shifted(formula(date), count, "month", False)
        case Call("join", (items, separator)):
            return lists.join(_items(items), formula(separator))
        case Call("size", (items,)):
            return lists.size(_items(items))
        case Call(name, args) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*map(formula, args))
        case Call(name, (first, *rest)) if name in _WITH_CONSTANTS:
            values = [each.value for each in rest if isinstance(each, Const)]
            return _WITH_CONSTANTS[name](formula(first), *values)
        case Call(name, _) if name in OPERATIONS:
            raise CannotExport(f"it has no function for `{name}`")
        case Call(name, args):
            return Call(name, tuple(map(formula, args)))
    return expr


def _guard(test: Expr) -> Expr:
    """A test as a guard, where an error does as well as false."""
    match test:
        case Call("and", tests):
            return all_of(map(_guard, tests))
        case Call("not_null", (value,)):
            return _guard_of(formula(value))
    return all_of([Const(False) if (own := formula(test)) == NULL else own])


def _guard_of(value: Expr) -> Expr:
    return Const(False) if value == NULL else unguarded(checked(value))[0]


def _choice(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    match test:
        case Call("NOT", (inner,)):
            test, then, otherwise = inner, otherwise, then
    return fn("IF", test, closed(then), closed(otherwise))


def _lookup(key: Expr, default: Expr, keys: Sequence[Expr], values: Sequence[Expr]) -> Expr:
    known, given = (tuple(c.value for c in own if isinstance(c, Const)) for own in (keys, values))
    bare, last = unguarded(key)[1], [closed(default)] * (default != NULL)
    is_lower = isinstance(bare, Call) and bare.operator == "LOWER"
    # SWITCH ignores case, and tells a number in a cell from its digits.
    if len(keys) <= _MOST_CASES and all(
        k.isdecimal() or (is_lower and k.isalpha() and k.islower()) for k in known
    ):
        pairs = (each for pair in zip(keys, map(closed, values), strict=True) for each in pair)
        return fn(
            "SWITCH",
            fn("&", key, "") if isinstance(bare, Input) else key,
            *pairs,
            *last,
        )
    if len(given) == len(known) and all(map(fits_array, known + given)):
        found = fn("LOOKUP", 2, fn("/", 1, fn("EXACT", key, known)), given)
        guard, found = unguarded(found)
        return when(guard, first_of([found, default]))
    cases = [(texts.equal(key, k), closed(v)) for k, v in zip(keys, values, strict=True)]
    cases += [(Const(True), value) for value in last]
    return fn("IFS", *(each for case in cases for each in case))


def _items(expr: Expr) -> lists.Items:
    match expr:
        case Call("words", (text,)):
            return lists.words(formula(text))
        case Call("chunks", (text, Const(size))):
            return lists.chunks(formula(text), size)
        case Call("split", (text, Const(separator))):
            return lists.parts(formula(text), separator)
        case Call("map" | "filter" as name, (items, Lambda(params, body))):
            change = lists.mapped if name == "map" else lists.filtered
            return change(_items(items), Lambda(params, formula(body)))
        case Call("reverse", (items,)):
            return lists.backwards(_items(items))
        case Call("sublist", (items, Const(start), Const(stop))):
            return lists.sublist(_items(items), start, stop)
        case Call("find_all"):
            raise CannotExport("it can't count characters in text that has combining marks")
    assert isinstance(expr, Call)
    raise CannotExport(f"it has no function for `{expr.operator}`")


def finished(value: Expr) -> Expr:
    """The whole formula, which gives an empty text in place of null."""
    result = _last(closed(value))
    return fn("IFERROR", result, "") if may_fail(result) else result


def _last(value: Expr) -> Expr:
    """A value that nothing else is computed from."""
    match value:
        case Call("IF", (test, then, otherwise)) if otherwise == NA:
            tests = test.args if isinstance(test, Call) and test.operator == "AND" else [test]
            kept = [own for own in tests if not _is_empty_unless(own, then)]
            kept = conditions(all_of(kept), then)
            return fn("IF", conjunction(kept), _last(then), "") if kept else _last(then)
        case Call("IF", (test, then, otherwise)):
            return fn("IF", test, _last(then), _last(otherwise))
    return EMPTY if value == NA else _as_text(value)


def _as_text(value: Expr) -> Expr:
    """A cell that is the result of some branch would give 0 if blank, and a number as a number."""
    match value:
        case Input():
            return fn("&", value, "")
        case Call("IF", (test, *branches)):
            return Call("IF", (test, *map(_as_text, branches)))
        case Call("IFERROR", args):
            return Call("IFERROR", tuple(map(_as_text, args)))
    return value


def _is_empty_unless(test: Expr, value: Expr) -> bool:
    """Whether the value is empty anyway where the test fails."""
    if test == fn("<>", value, ""):
        return True
    is_kept = isinstance(value, Call) and value.operator in _KEEP_EMPTY
    return is_kept and isinstance(value, Call) and _is_empty_unless(test, value.args[0])
