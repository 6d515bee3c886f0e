"""Shorter forms that SQL has. Most drop a default that its own handling of null makes needless."""

import re
from decimal import Decimal

import regex

from synthmill.domains.text.lowering.operations import EMPTY, all_of, may_be_null, negated, op, when
from synthmill.search.program.expression import Call, Const, Expr, with_parts


def conjuncts(test: Expr) -> tuple[Expr, ...]:
    return test.args if isinstance(test, Call) and test.operator == "and" else (test,)


def simplified(expr: Expr, filled: frozenset[Expr] = frozenset()) -> Expr:
    """`filled` are the columns that a test on the way here has shown not to be null."""
    match expr:
        case Call("cell", (column,)) if column in filled:
            return column
        case Call("when", (test, value)):
            tests = conjuncts(test)
            filled = filled.union(*map(_filled_if, tests))
            # Where one of those columns is null, the test that needs it is too.
            return when(
                all_of(simplified(each, filled) for each in tests), simplified(value, filled)
            )
        case Call("if", (test, then, otherwise)) if _is_null_only_unless(test, then):
            return Call("coalesce", (simplified(then, filled), simplified(otherwise, filled)))
        case Call("if", (test, then, otherwise)):
            holds = filled.union(*map(_filled_if, conjuncts(test)))
            fails = filled | _filled_if(negated(test))
            return Call(
                "if",
                (simplified(test, holds), simplified(then, holds), simplified(otherwise, fails)),
            )
        case Call(
            "multiply", (Call("round", (Call("divide", (number, step, _)), Const(0))), factor, _)
        ) if step == factor and isinstance(step, Const) and re.fullmatch("10+", str(step.value)):
            return op("round", simplified(number, filled), 1 - len(str(step.value)))
        case Call("divide", (number, Const(divisor), Const(0))):  # `/` would add decimals.
            return op("multiply", simplified(number, filled), int(1 / Decimal(divisor)), 0)
        case Call("lookup", (key, default, *pairs)) if EMPTY not in pairs[::2]:
            rest = (simplified(part, filled) for part in (default, *pairs))
            return Call("lookup", (simplified(key, filled | _blank_with(key)), *rest))
    return with_parts(expr, lambda part: simplified(part, filled | _null_when_blank(expr)))


def _is_null_only_unless(test: Expr, value: Expr) -> bool:
    """Whether the value is null just where the test fails."""
    match test, value:
        case Call("matches", sought), Call("extract", args):
            return sought == args[:2]
        case Call("matches"), Call("concat" | "replace", args):
            nullable = list(filter(may_be_null, args))
            return bool(nullable) and all(_is_null_only_unless(test, arg) for arg in nullable)
    return False


def _filled_if(test: Expr) -> set[Expr]:
    """The column, if the test can't hold for an empty cell."""
    match test:
        case Call("matches", (text, Const(pattern))) if not regex.search(pattern, ""):
            return _blank_with(text)
        case Call("contains" | "starts_with" | "ends_with" | "equals", (text, Const(str(part)))):
            return _blank_with(text) if part else set()
        case Call("not", (Call("equals", (text, other)),)) if other == EMPTY:
            return _blank_with(text)
        case Call("at_least", (Call("length" | "count" | "size", (whole, *_)), Const(n))) if n > 0:
            return _blank_with(whole)
    return set()


def _null_when_blank(expr: Expr) -> set[Expr]:
    """The column, if an empty cell there makes the expression null."""
    match expr:
        case Call("field", (text, Const(), Const(n))) if abs(n) > 1:
            return _blank_with(text)
        case Call("extract", (text, Const(pattern), *_)) if not regex.search(pattern, ""):
            return _blank_with(text)
        case Call("word" | "nonempty" | "item", (whole, *_)):
            return _blank_with(whole)
    return set()


def _blank_with(text: Expr) -> set[Expr]:
    """The column, if an empty cell there makes the text or the list empty."""
    match text:
        case Call("cell", (column,)):
            return {column}
        case Call("trim" | "lower" | "upper" | "slice" | "find_all" | "filter", (inner, *_)):
            return _blank_with(inner)
        case Call("field", (inner, Const(), _)):
            return _blank_with(inner)
    return set()
