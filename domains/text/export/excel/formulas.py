"""Formulas as expression trees, whose calls have the names of Excel's functions and operators.

An error value stands for null. So does a guard that fails, and guards move outwards as they do in
the lowering.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from synthmill.domains.text.lowering.operations import NULL, TRUE, all_of, unguarded, when
from synthmill.search.program.expression import Call, Const, Expr, Input, Lambda, Var, parts_of

NA = Call("NA")
# These may give an error even though no argument is one.
_FALLIBLE = {"FIND", "VALUE", "DATEVALUE", "TIMEVALUE", "MATCH", "LOOKUP", "NA", "INDIRECT"}
_FALLIBLE |= {"SWITCH", "IFS", "AGGREGATE", "UNICODE", "REPT", "DATE", "TIME", "--"}
_SWALLOW_ERRORS = {"ISNUMBER", "ISERROR", "COUNT"}
CHOICES = {"IF", "IFS", "IFERROR", "SWITCH"}


def fn(name: str, *given: Any) -> Expr:
    """Builds a call. A tuple is an array constant."""
    args = [a if isinstance(a, Call | Const | Input | Lambda | Var) else Const(a) for a in given]
    if NULL in args:
        return NULL
    halves = list(map(unguarded, args))
    return when(all_of(test for test, _ in halves), Call(name, tuple(v for _, v in halves)))


def plus(*terms: Expr | int, less: Iterable[Expr | int] = ()) -> Expr:
    """A sum, in which constants are added up and opposite terms cancel."""
    counts, guards, constant = Counter[Expr](), list[Expr](), 0
    pending = [(term, 1) for term in terms] + [(term, -1) for term in less]
    while pending:
        term, sign = pending.pop(0)
        guard, term = unguarded(Const(term) if isinstance(term, int) else term)
        guards.append(guard)
        match term:
            case Const(value):
                constant += sign * value
            case Call("+" | "-" as symbol, args):
                pending[:0] = [(arg, sign if symbol == "+" else -sign) for arg in args]
            case _:
                counts[term] += sign
    kept = [*counts.elements(), *[Const(constant)] * (constant > 0)]
    kept += [fn("-", t) for t in (*(-counts).elements(), *[Const(-constant)] * (constant < 0))]
    if not +counts and not -counts:
        kept = [Const(constant)]
    return when(all_of(guards), fn("+", *kept) if kept[1:] else kept[0])


def minus(a: Expr | int, b: Expr | int) -> Expr:
    return plus(a, less=[b])


def times(*factors: Any) -> Expr:
    kept = [factor for factor in factors if factor not in (1, Const(1), TRUE)] or [1]
    return fn("*", *kept) if kept[1:] else plus(kept[0])


def joined(*pieces: Expr | str) -> Expr:
    kept = list[Expr]()
    for piece in (Const(each) if isinstance(each, str) else each for each in pieces):
        if isinstance(piece, Const) and kept and isinstance(kept[-1], Const):
            piece = Const(f"{kept.pop().value}{piece.value}")  # type: ignore[union-attr]
        kept += [piece] * (piece != Const(""))
    return fn("&", *kept) if kept[1:] else kept[0] if kept else Const("")


def negation(test: Expr) -> Expr:
    guard, test = unguarded(test)
    opposites = {"=": "<>", "<>": "=", ">=": "<", "<": ">=", ">": "<=", "<=": ">"}
    match test:
        case Call("NOT", (inner,)):
            return when(guard, inner)
        case Call("ISNUMBER", (Call("FIND") as found,)):
            return when(guard, fn("ISERROR", found))
        case Call(symbol, args) if symbol in opposites:
            return when(guard, fn(opposites[symbol], *args))
    return when(guard, fn("NOT", test))


def checked(value: Expr) -> Expr:
    """The value with a guard against its being an error, for functions that would hide one."""
    bare = unguarded(value)[1]
    return when(fn("NOT", fn("ISERROR", bare)), value) if may_fail(bare) else value


def nullable(value: Expr) -> Expr:
    """The value in a form that shows the lowering that it may be null."""
    guard, bare = unguarded(value)
    return when(guard, Call("if", (TRUE, bare, NULL))) if may_fail(bare) else value


@lru_cache(4096)
def may_fail(formula: Expr) -> bool:
    match formula:
        case Call("IFERROR", (_, fallback)):
            return may_fail(fallback)
        case Call("SWITCH", args) if len(args) % 2 == 0:
            return any(map(may_fail, args))
        case Call(name, args) if name not in _SWALLOW_ERRORS:
            return name in _FALLIBLE or any(map(may_fail, args))
    return False


@lru_cache(1 << 14)
def _fails_with(formula: Expr, part: Expr) -> bool:
    """Whether the formula is an error whenever this part is."""
    match formula:
        case _ if formula == part:
            return True
        case Call(name, args) if name in CHOICES:
            return name != "IFERROR" and _fails_with(args[0], part)
        case Call(name, _) if name in _SWALLOW_ERRORS:
            return False
    return any(_fails_with(each, part) for each in parts_of(formula))


def conditions(guard: Expr, value: Expr) -> list[Expr]:
    """A guard's tests, less those against errors that would show without them."""
    tests = guard.args if isinstance(guard, Call) and guard.operator == "and" else (guard,)

    def is_needed(test: Expr) -> bool:
        match test:
            case Call("NOT", (Call("ISERROR", (part,)),)):
                return not any(_fails_with(each, part) for each in (value, *tests))
        return True

    return list(filter(is_needed, tests))


def conjunction(tests: list[Expr]) -> Expr:
    return Call("AND", tuple(tests)) if tests[1:] else tests[0] if tests else Const(True)


def closed(formula: Expr) -> Expr:
    """The formula with an error where its guard fails, so that the guard moves no further."""
    guard, value = unguarded(formula)
    if value == NULL:
        return NA
    tests = conditions(guard, value)
    return fn("IF", conjunction(tests), value, NA) if tests else value


def holds(test: Expr) -> Expr:
    """The test with false in place of null."""
    guard, test = unguarded(test)
    both = all_of([guard, Const(False) if test == NULL else test])
    whole = conjunction(conditions(both, TRUE))
    return fn("IFERROR", whole, False) if may_fail(whole) else whole


def first_of(values: Iterable[Expr]) -> Expr:
    """The first value that isn't null."""
    *others, result = [value for value in dict.fromkeys(values) if value != NULL] or [NULL]
    for value in reversed(others):
        guard, bare = unguarded(value)
        if guard != TRUE and not may_fail(guard) and not may_fail(bare):
            result = fn("IF", conjunction(conditions(guard, bare)), bare, closed(result))
        else:
            result = fn("IFERROR", closed(value), closed(result))
    return result
