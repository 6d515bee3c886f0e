"""Translates a whole program, operator by operator."""

from collections.abc import Callable, Mapping

from synthmill.domains.text.export.sql import date_reading, date_writing, decimals, numbers, strings
from synthmill.domains.text.export.sql.syntax import (
    CannotExpress,
    Scope,
    case,
    concat,
    identifier,
    literal,
    with_names,
)
from synthmill.domains.text.export.sql.unicode import ANY_MARK, MARKS
from synthmill.search.program.evaluate import compiled
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Const,
    Expr,
    Input,
    Lambda,
    Var,
    inputs_of,
)
from synthmill.search.program.fuel import FUEL, TANK, OutOfFuel, burn, size
from synthmill.search.program.program import Program


def _lookup(key: str = "NULL", *pairs: str) -> str:
    branches = [f"WHEN {k} THEN {v}" for k, v in zip(pairs[::2], pairs[1::2], strict=False)]
    return f"CASE {key} {' '.join(branches)} END" if branches else "NULL::VARCHAR"


_STRINGS = """match split substring trim squeeze upper lower title strip_marks unaccent normalize
    replace matches items after_each chunks having drop reverse unique sort join rewrite
    zero_pad unescape empty count contains starts_with ends_with length"""
# Each takes SQL for its first argument, which is never NULL, and the values of the others.
_OPERATORS: dict[str, Callable[..., str]] = {
    **{name: getattr(strings, name) for name in _STRINGS.split()},
    **{name: getattr(decimals, name) for name in ("multiply", "divide", "quotient", "remainder")},
    **{name: getattr(numbers, name) for name in ("read_number", "format_number", "number_range")},
    **{name: getattr(date_writing, name) for name in ("format_date", "round_date", "date_range")},
    "round": decimals.round_to,
    "abs": decimals.absolute,
    "read_date": date_reading.read_date,
}
# These take SQL for every argument.
_FORMS: dict[str, Callable[..., str]] = {
    "constant": str,
    "concat": lambda *parts: concat(*parts) if parts else "''",
    "spaced": lambda *parts: "(" + (" || ' ' || ".join(parts) or "''") + ")",
    "nothing": lambda: "NULL::VARCHAR",
    "if": "CASE {} WHEN true THEN {} WHEN false THEN {} END".format,
    "or": "coalesce({}, {})".format,
    "not": "(NOT {})".format,
    "at_least": "({} >= {})".format,
    "equals": "({} = {})".format,
    "lookup": _lookup,
}
_FUEL = 2 * FUEL  # For a whole program: the constants that are worked out, and the SQL written.
_SETTING_WEIGHT = 100  # A character of a pattern may come to this much SQL.
_RESERVED = "Synthmill's SQL can't read a text with one of the noncharacters U+FDD0 to U+FDEF"


def to_duckdb(program: Program) -> str:
    """Raises CannotExpress, which names the operator, or OutOfFuel."""
    names = [column.name for column in program.columns]
    used = inputs_of(program.body)
    if len({names[index].lower() for index in used}) < len(used):
        raise CannotExpress("columns whose names differ only in case")
    scope = Scope()
    cells = {i: scope.let(f"coalesce({identifier(names[i])}::VARCHAR, '')") for i in used}

    def write(expr: Expr, variables: Mapping[str, str]) -> str:
        burn(len(sql := translate(expr, variables)))
        return sql

    def translate(expr: Expr, variables: Mapping[str, str]) -> str:
        match expr:
            case Const(value):
                return literal(_unreserved(value)) if isinstance(value, str) else str(value)
            case Input(index):
                return cells[index]
            case Var(name):
                return variables[name]
            case Call(name, args) if name in _FORMS:
                return _FORMS[name](*(write(arg, variables) for arg in args))
            case Call(name, (first, *rest)) if name in _OPERATORS:
                inner, values = Scope(), [setting(name, arg, variables) for arg in rest]
                subject = inner.let(write(first, variables))
                is_known = NO_OUTPUT not in values
                body = _OPERATORS[name](subject, *values) if is_known else "NULL"
                return inner.gives(case(f"{subject} IS NOT NULL", body))
        raise CannotExpress(
            expr.operator if isinstance(expr, Call) else type(expr).__name__.lower()
        )

    def setting(operator: str, expr: Expr, variables: Mapping[str, str]) -> object:
        if isinstance(expr, Lambda):
            return lambda item: write(expr.body, {**variables, expr.params[0]: item})
        if not _is_constant(expr):
            raise CannotExpress(f"{operator} with an argument that depends on the row")
        # The argument's fuel is weighted, so that a server which exports spends little time here.
        TANK.left //= _SETTING_WEIGHT
        value = compiled(expr, program.language.operators)(())
        burn(size(value))
        TANK.left *= _SETTING_WEIGHT
        return value

    TANK.left = _FUEL
    try:
        body = write(program.body, {})
    except OutOfFuel:
        raise OutOfFuel(
            "the program is too large to export to DuckDB: its constants, or the texts that it "
            "makes of them, are too long"
        ) from None
    if cells:
        is_reserved = f"regexp_matches({concat(*cells.values())}, '{ANY_MARK}')"
        body = case(is_reserved, f"error({literal(_RESERVED)})", body)
    return with_names(scope.gives(body), names)


def _unreserved(text: str) -> str:
    if not set(text).isdisjoint(MARKS):
        raise CannotExpress("a constant with one of the noncharacters U+FDD0 to U+FDEF")
    return text


def _is_constant(expr: Expr) -> bool:
    if isinstance(expr, Const):
        return not isinstance(expr.value, str) or _unreserved(expr.value) == expr.value
    return isinstance(expr, Call) and all(map(_is_constant, expr.args))
