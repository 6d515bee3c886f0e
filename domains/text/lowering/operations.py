"""The column operations that a program is lowered to, and that every target prints.

They are calls in the usual expression tree. Unless it says otherwise, an operation gives null if
an argument is null. Counts of characters are of code points. An `n` counts from 1, or from -1 at
the end. Arguments in capitals are constants.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Input,
    Lambda,
    Var,
    parts_of,
    with_parts,
)

OPERATIONS = {
    # Texts.
    "cell": "(column): the column, with an empty text for null.",
    "concat": "(text, text, ...)",
    "slice": "(text, START, STOP): as a Python slice. STOP may be None.",
    "substring": "(text, start, stop): between two offsets, where 0 <= start <= stop <= length.",
    "field": "(text, separator, N): the nth part between separators. Null if there is none.",
    "word": "(text, N): the nth run of anything but white space. Null if there is none.",
    "extract": "(text, PATTERN, GROUP, MAY_BE_EMPTY): a group of the first match, or null.",
    "replace": "(text, old, new)",
    "replace_pattern": "(text, PATTERN, NEW): NEW is plain text, with no references to groups.",
    "replace_between": "(text, PATTERN, LETTER): in place of what lies between its two groups.",
    "substitute": "(text, PATTERN, function): puts the function's value in place of each match.",
    "translate": "(text, OLD, NEW): replaces each character of OLD by the one of NEW in its place.",
    "lower": "(text)",
    "upper": "(text)",
    "title": "(text): a capital after anything but a letter, and small letters elsewhere.",
    "capitalize": "(text): a capital first, and small letters after it.",
    "trim": "(text, CHARACTERS): takes them off both ends. None stands for all white space.",
    "trim_end": "(text, CHARACTERS)",
    "squeeze": "(text): its words, with single spaces between them.",
    "pad": "(text, WIDTH, CHARACTER): on the left. A longer text stays whole.",
    "pad_end": "(text, WIDTH, CHARACTER): on the right.",
    "cover": "(text, CHARACTER): it stands in for each of the text's characters.",
    "backwards": "(text)",
    "join_filled": "(SEPARATOR, text, ...): leaves out the empty texts. None of them is null.",
    "normalize": "(text, FORM): one of Unicode's normal forms.",
    "unescape": "(text): decodes HTML's entities.",
    "nonempty": "(text): null in place of an empty text.",
    "length": "(text)",
    "count": "(text, PART): how often it occurs, without overlap.",
    # Lists of texts.
    "split": "(text, separator)",
    "find_all": "(text, PATTERN): the pattern has no groups, and matches no empty text.",
    "map": "(list, function)",
    "filter": "(list, function)",
    "sublist": "(list, START, STOP): as a Python slice. STOP may be None.",
    "reverse": "(list)",
    "sort": "(list): ignoring case, and then by code point.",
    "unique": "(list): the first of each, in order.",
    "size": "(list)",
    "item": "(list, N): null if there is none.",
    "join": "(list, separator): null if an item is null. An empty list gives an empty text.",
    # Tests. Those of `and` and `or` count as false if they are null.
    "contains": "(text, part)",
    "starts_with": "(text, part)",
    "ends_with": "(text, part)",
    "matches": "(text, PATTERN): whether it matches anywhere.",
    "equals": "(a, b): two texts, or two numbers.",
    "at_least": "(number, least): or two dates.",
    "at_most": "(number, most): or two dates.",
    "not": "(test)",
    "and": "(test, test, ...)",
    "or": "(test, test, ...)",
    "not_null": "(value): never null itself.",
    # Choices, which take null arguments.
    "null": "()",
    "when": "(test, value): the value if the test holds, and otherwise null.",
    "if": "(test, then, otherwise): the test is never null.",
    "coalesce": "(value, value, ...): the first that is not null.",
    "lookup": "(key, default, KEY, value, ...): a default other than null needs a key that isn't.",
    # Exact decimals. A constant is an int or a Decimal.
    "parse_number": "(text, WHOLE, SCALE): a text such as -12.5 or 1e3, within these digits.",
    "as_number": "(count, WHOLE): an integer of so many digits, such as a length, as a decimal.",
    "nonzero": "(number): null in place of zero.",
    "add": "(number, number)",
    "subtract": "(number, number)",
    "multiply": "(number, number, SCALE): the product has at most SCALE decimals.",
    "divide": "(number, DIVISOR, SCALE): right to at least SCALE decimals.",
    "ratio": "(number, divisor): rounded to twelve decimals. The divisor is not zero.",
    "significant": "(number, DIGITS): rounded to so many significant ones.",
    "modulo": "(number, divisor): neither is negative.",
    "abs": "(number)",
    "round": "(number, PLACES): a half goes away from zero. PLACES is not negative.",
    "floor": "(number)",
    "ceil": "(number)",
    "trunc": "(number)",
    "format_number": "(number, PLACES, GROUPED): one that needs no rounding, such as -1,234.50.",
    # Timestamps with no time zone. A FORMAT has strftime's codes, `%-d` and the like for no
    # padding, and `%q` for the quarter. Names are in English.
    "parse_date": "(text, FORMAT): null for an invalid date. `%y` gives 2000 to 2049 rightly.",
    "parse_time": "(text, FORMAT): a time of day that is known to be valid, on 1 January 2000.",
    "timestamp": "(ISO): a constant, such as 2024-12-31 or 2024-12-31 23:45:59.",
    "last_century": "(date): a hundred years earlier if it is after 2049.",
    "from_unix": "(number): seconds since 1970, with at most six decimals.",
    "add_time": "(date, COUNT, UNIT): of seconds, microseconds or months. 31 May may give 30 June.",
    "shift": "(date, count, UNIT): by a whole number that is within the unit's MOST_STEPS.",
    "with_time": "(date, time): the first one's day, at the second one's time of day.",
    "to_zone": "(date, OLD, NEW): a time that a change of clocks repeats is taken as the first.",
    "days_between": "(start, stop): by the calendar, as an integer.",
    "seconds_between": "(start, stop): as an integer. Neither has a fraction of a second.",
    "date_number": "(date, FORMAT): as an integer, for %Y, %m, %d, %u or %Y%m%d.",
    "floor_time": "(date, SECONDS): steps count from 1970, but whole weeks start on a Monday.",
    "floor_month": "(date, MONTHS): the start of the month, quarter or year, for 1, 3 or 12.",
    "format_date": "(date, FORMAT): `%s` is the seconds since 1970, and `%f` has six digits.",
    # Only Python has these.
    "remove_prefix": "(text, PREFIX)",
    "remove_suffix": "(text, SUFFIX)",
    "call": "(FUNCTION, source, ..., CONSTANT, ...): a conversion. Null if it has no result.",
}
# By unit, the steps in about 500 years. No date that is read can leave the calendar by fewer.
MOST_STEPS = {"second": 15 * 10**9, "minute": 25 * 10**7, "hour": 4 * 10**6, "day": 180_000}
MOST_STEPS |= {"workday": 130_000, "month": 6000}
_PARTIAL = {"word", "extract", "nonempty", "item", "null", "when", "parse_date", "nonzero", "call"}
_TAKE_NULLS = {"cell", "and", "or", "not_null", "when", "if", "coalesce", "lookup"}

NULL = Call("null")
EMPTY = Const("")
TRUE = Call("and")


def op(name: str, *given: Any) -> Expr:
    """Builds a call. A guard on an argument moves out, so that all guards end up in one place."""
    assert name in OPERATIONS, name
    args = [a if isinstance(a, Call | Const | Input | Lambda | Var) else Const(a) for a in given]
    if name in _TAKE_NULLS:
        return Call(name, tuple(args))
    if NULL in args:
        return NULL
    tests, values = zip(*map(unguarded, args), strict=True) if args else ((), ())
    return when(all_of(tests), Call(name, values))


def unguarded(expr: Expr) -> tuple[Expr, Expr]:
    """An expression's guard, and its value where that holds."""
    match expr:
        case Call("when", (test, value)):
            return test, value
    return TRUE, expr


def when(test: Expr, value: Expr) -> Expr:
    inner, value = unguarded(value)
    tests = _operands("and", all_of([test, inner]))
    test = all_of(each for each in tests if not _is_implied(each, value))
    return value if test == TRUE or value == NULL else Call("when", (test, value))


def _is_implied(test: Expr, value: Expr) -> bool:
    """Whether the test is for a match without which the value is null in any case."""
    if not isinstance(test, Call) or test.operator != "matches":
        return False
    return is_null_with(
        value,
        lambda it: type(it) is Call and (it.operator, *it.args[:2]) == ("extract", *test.args),
    )


def is_null_with(value: Expr, is_null: Callable[[Expr], bool]) -> bool:
    """Whether the value is sure to be null if the parts that `is_null` picks are."""

    @cache
    def follows(expr: Expr) -> bool:
        match expr:
            case _ if is_null(expr) or expr == NULL:
                return True
            case Call("if", (_, *branches)) | Call("coalesce", branches):
                return all(map(follows, branches))
            case Call("lookup", (key, default, *_)):
                return default == NULL and follows(key)
            case Call("when", (test, then)):
                return any(map(follows, (*_operands("and", test), then)))
        return (
            type(expr) is Call and expr.operator not in _TAKE_NULLS and any(map(follows, expr.args))
        )

    return follows(value)


def all_of(tests: Iterable[Expr]) -> Expr:
    parts = (part for test in tests for half in unguarded(test) for part in _operands("and", half))
    found = tuple(dict.fromkeys(parts))
    return found[0] if len(found) == 1 else Call("and", found)


def any_of(tests: Iterable[Expr]) -> Expr:
    found = tuple(dict.fromkeys(tests))
    return found[0] if len(found) == 1 else Call("or", found)


def negated(test: Expr) -> Expr:
    match test:
        case Call("not", (inner,)):
            return inner
    return op("not", test)


def less(a: Expr, b: Expr) -> Expr:
    """Whether a is below b. A constant comes second, as people write it."""
    is_turned = isinstance(a, Const) or (isinstance(a, Call) and a.operator == "timestamp")
    return negated(op("at_most", b, a) if is_turned else op("at_least", a, b))


def choose(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    """A conditional that is null where its test is."""
    if otherwise == NULL:
        return when(test, then)
    if then == NULL:
        return when(negated(test), otherwise)
    if test == NULL:
        return NULL
    guard, test = unguarded(test)
    known = [op("not_null", part) for part in _causes_of_null(test)]
    # A guard that both branches have moves out too.
    a, b = (_operands("and", unguarded(branch)[0]) for branch in (then, otherwise))
    common = all_of([guard, *known, *(each for each in a if each in b)])
    return without_repeated_guards(when(common, op("if", test, then, otherwise)))


def without_repeated_guards(value: Expr) -> Expr:
    """Drops each guard that is tested again where it is known to hold."""

    @cache
    def pruned(expr: Expr, known: frozenset[Expr]) -> Expr:
        match expr:
            case Call("when", (test, then)):
                tests = _operands("and", test)
                return when(
                    all_of(t for t in tests if t not in known), pruned(then, known | {*tests})
                )
        # Constants are not cached, since 1 would pass for True.
        return with_parts(expr, lambda part: pruned(part, known) if type(part) is Call else part)

    return pruned(value, frozenset()) if isinstance(value, Call) else value


def first_that_holds(cases: Sequence[tuple[Expr, Expr]]) -> Expr:
    """The value beside the first test that holds, or else null."""
    result: Expr = NULL
    for test, value in reversed(cases):
        result = choose(test, value, result)
    return result


def lookup(key: Expr, table: Iterable[tuple[str, Any]], default: Any = NULL) -> Expr:
    guard, key = unguarded(key)
    return when(guard, op("lookup", key, default, *(each for pair in table for each in pair)))


def concat(*pieces: Expr | str) -> Expr:
    guards, parts = list[Expr](), list[Expr]()
    for piece in pieces:
        guard, value = unguarded(Const(piece) if isinstance(piece, str) else piece)
        guards.append(guard)
        for part in _operands("concat", value):
            if parts and isinstance(part, Const) and isinstance(parts[-1], Const):
                parts[-1] = Const(parts[-1].value + part.value)
            elif part != EMPTY:
                parts.append(part)
    return when(all_of(guards), op("concat", *parts) if parts[1:] else parts[0] if parts else EMPTY)


def offset_floor(expr: Expr) -> tuple[Expr, int, int] | None:
    """The date, the step and the offset, if it floors to steps that are offset from midnight."""
    match expr:
        case Call("add_time", (Call("floor_time", (earlier, Const(step))), Const(offset), unit)):
            match earlier:
                case Call("add_time", (date, Const(back), Const("second") as own)):
                    if (own, back) == (unit, -offset) and offset > 0 and 86400 % step == 0:
                        return date, step, offset
    return None


def each_item(body: Expr, name: str = "item") -> Lambda:
    return Lambda((name,), body)


@lru_cache(4096)
def may_be_null(expr: Expr) -> bool:
    """Whether it can be null on a row with no null cell. For a list, whether an item can, too."""
    match expr:
        case Call("not_null" | "and" | "or"):
            return False
        case Call("lookup", (key, default, *pairs)) if default != NULL:
            return any(map(may_be_null, (key, *pairs)))
        case Call("coalesce", args):
            return all(map(may_be_null, args))
    return is_partial(expr) or any(map(may_be_null, parts_of(expr)))


def is_partial(expr: Expr) -> bool:
    """Whether it can be null though none of its arguments is."""
    match expr:
        case Call("field", (_, _, Const(n))):
            return bool(abs(n) != 1)
    return isinstance(expr, Call) and expr.operator in _PARTIAL


def _causes_of_null(test: Expr) -> list[Expr]:
    """The operands of a test that may be null."""
    match test:
        case Call("not", (inner,)):
            return _causes_of_null(inner)
    return list(filter(may_be_null, parts_of(test))) if may_be_null(test) else []


def _operands(name: str, expr: Expr) -> tuple[Expr, ...]:
    return expr.args if isinstance(expr, Call) and expr.operator == name else (expr,)
