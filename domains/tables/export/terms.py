"""Expressions in which every type is known, and every conversion is written out."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, Frame, Type, as_text, common_type
from synthmill.domains.tables.operators.functions import FUNCTIONS, parameters, value_of
from synthmill.domains.tables.operators.reductions import aggregated
from synthmill.domains.tables.saved import Schema
from synthmill.search.core.domain import CannotExport

# These functions are exported only if their arguments after the first are constants.
_TAKE_CONSTANTS = "round", "date", "part", "replace", "lookup", "in", "contains", "starts_with"
_TAKE_DAYS = "year", "quarter", "month", "day", "year_month", "date_of", "days_between"
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
COUNTS = "size", "count", "count_distinct"
_NEED_NUMBERS = "sum", "mean", "median", "std", "running_sum"


class Term(NamedTuple):
    """A call of one of `FUNCTIONS`, or of one of these.

    - `column`, `literal` and `formula` have their name, cell or Formula as `value`.
    - `integer_text` and `number_text` write a number, and `as_day` reads an ISO date.
    - `as_integer` reads a column of texts, which is sound only if it has no value.
    """

    function: str
    args: "tuple[Term, ...]"
    type: Type
    value: Any = None

    @property
    def is_literal(self) -> bool:
        return self.function == "literal"

    def walk(self) -> Iterator["Term"]:
        yield self
        for arg in self.args:
            yield from arg.walk()


class Measure(NamedTuple):
    """An aggregate of a term."""

    function: str
    value: Term | None
    type: Type
    by: Term | None = None
    separator: str = ""
    # A pivot's cell may have 0 in place of null, or null in place of a count of 0.
    fills_zero: bool = False
    hides_zero: bool = False


def empty_frame(schema: Schema) -> Frame:
    """On this, the plain evaluator checks a step and gives its types."""
    return Frame({name: Column(type, list) for name, type in schema.items()}, 0)


def column(name: str, schema: Schema) -> Term:
    return Term("column", (), schema[name], name)


def literal(value: s.Cell | bool, type: Type) -> Term:
    return Term("literal", (), type, value)


def text_of(term: Term) -> Term:
    if term.is_literal:
        return literal(as_text(term.value), "text")
    return term if term.type == "text" else Term(f"{term.type}_text", (term,), "text")


def number_of(term: Term, use: str) -> Term:
    return Term("as_integer", (term,), "integer", use) if term.type == "text" else term


def operand(name: str, function: str, schema: Schema) -> Term:
    """A column, as a reduction or a window's function reads it."""
    term = column(name, schema)
    if function in _NEED_NUMBERS:
        return number_of(term, function)
    return text_of(term) if function == "join" else term


def measure(aggregate: s.Aggregate, schema: Schema) -> Measure:
    function, name, by = aggregate.function, aggregate.column, aggregate.by
    type = aggregated(empty_frame(schema), [], aggregate).type
    if name is None:
        return Measure("size", None, type)
    if by is None:
        return Measure(function, operand(name, function, schema), type, None, aggregate.separator)
    if function not in ("min", "max"):
        raise CannotExport(f"{function} can't go by another column")
    return Measure(f"{function}_by", column(name, schema), type, column(by, schema))


def typed(expr: s.Expr, schema: Schema) -> Term:
    """Raises TableError if the plain evaluator would on any table."""
    read = s.names_in(expr)
    type = value_of(expr, empty_frame({n: schema[n] for n in schema if n in read})).type
    match expr:
        case s.Col(name):
            return column(name, schema)
        case s.Lit(value):
            if isinstance(value, int | float) and not abs(value) < 2**63:
                raise CannotExport("a constant is too large")
            return literal(value, type)
        case s.Formula(_, names, is_number):
            texts = tuple(text_of(column(name, schema)) for name in names)
            output = Term("formula", texts, "text", expr)
            return Term("number", (output,), type) if is_number else output
    name, args = expr.function, _arguments(expr, schema)
    if not read:
        value = value_of(expr, Frame({}, 1)).values[0]
        return typed(s.Lit(value), schema)._replace(type=type)
    if not FUNCTIONS[name].takes_null and any(a.is_literal and a.value is None for a in args):
        return literal(None, type)
    if all(arg.is_literal for arg in args):
        return literal(FUNCTIONS[name].run(*(arg.value for arg in args)), type)
    constants = args[1:] if name in _TAKE_CONSTANTS else args[:1] * (name == "unite")
    if not all(arg.is_literal for arg in constants):
        raise CannotExport(f"the function {name} needs constants for its settings")
    if name in _TAKE_DAYS:
        args = [Term("as_day", (arg,), "text") for arg in args]
    return _simplified(Term(name, tuple(args), type))


def _arguments(call: s.Op, schema: Schema) -> list[Term]:
    pairs = list(zip((typed(arg, schema) for arg in call.args), parameters(call), strict=True))
    null = literal(None, "text")
    alike = {
        term.type
        for (term, letter), arg in zip(pairs, call.args, strict=True)
        if letter == "s" and arg != s.Lit(None)
    }
    common = common_type(alike)
    is_mixed = FUNCTIONS[call.function].gives == "boolean" and common == "text" and len(alike) > 1

    def converted(term: Term, letter: str) -> Term:
        if letter == "s" and term == null:
            return literal(None, common)
        if letter == "n" or (letter == "s" and is_mixed):
            return number_of(term, call.function)
        return text_of(term) if letter == "t" or (letter, common) == ("s", "text") else term

    return [converted(term, letter) for term, letter in pairs]


def _simplified(term: Term) -> Term:
    """Takes out the odd cases, so that no target has to know of them."""
    first, *rest = term.args
    match term.function, [arg.value for arg in rest]:
        case "and" | "or" | "coalesce" | "sum_of" | "min_of" | "max_of", []:
            return first
        case name, _ if name in _MIRRORED and first.is_literal:
            return Term(_MIRRORED[name], (*rest, first), term.type)
        case "in", []:
            raise CannotExport("the function in needs values")
        case "round", [places] if not isinstance(places, int) or abs(places) > 15:
            raise CannotExport("the function round needs a whole number of places, up to 15")
        case "round", [places] if places < 0:
            unit = literal(10**-places, "integer")
            share = Term("/", (first, unit), "number")
            whole = Term("round", (share, literal(0, "integer")), "number")
            return Term("*", (whole, unit), "number")
        case "part", [separator, number] if not (separator and number and type(number) is int):
            raise CannotExport("the function part needs a separator, and a whole number but 0")
        case "replace", ["", _]:
            raise CannotExport("the function replace needs a text to look for")
        case "lookup", values:
            pairs = dict(zip(values[::2], values[1::2], strict=False))
            return Term("lookup", (first,), "text", pairs) if pairs else literal(None, "text")
        case "unite", _:
            parts = [arg for arg in rest if not arg.is_literal or arg.value]
            whole = term._replace(args=(literal(first.value or "", "text"), *parts))
            return whole if parts[1:] else parts[0]
        case "/", [0] if rest[0].is_literal:
            return literal(None, "number")
    return term
