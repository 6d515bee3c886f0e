"""What the SQL targets share: names, constants, choices, and the functions that all three have."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import starmap
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from synthmill.domains.text.export.python.naming import StepNames
from synthmill.domains.text.export.sql.simplifying import conjuncts, simplified
from synthmill.domains.text.export.sql.syntax import WIDTH, Sql
from synthmill.domains.text.export.target import source_for
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.operations import (
    NULL,
    any_of,
    concat,
    may_be_null,
    negated,
    op,
)
from synthmill.domains.text.lowering.state import Dialect
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Input,
    Lambda,
    Var,
    free_variables,
    fresh_names,
    walk,
    with_parts,
)
from synthmill.search.program.program import Program

# A template takes the code of each argument. `not x` is the template for the negation of `x`.
TEMPLATES = {
    "null": "NULL",
    "cell": "coalesce({0}, '')",
    "substring": "substr({0}, {1:sum} + 1, {2:sum} - {1:product})",
    "replace": "replace({0}, {1}, {2})",
    "translate": "translate({0}, {1}, {2})",
    "lower": "lower({0})",
    "upper": "upper({0})",
    "trim": "trim({0}, {1})",
    "trim_end": "rtrim({0}, {1})",
    "pad": "lpad({0}, greatest(length({0}), {1}), {2})",  # On its own, lpad cuts a longer text.
    "pad_end": "rpad({0}, greatest(length({0}), {1}), {2})",
    "cover": "repeat({1}, length({0}))",
    "backwards": "reverse({0})",
    "nonempty": "nullif({0}, '')",
    "length": "length({0})",
    "contains": "contains({0}, {1})",
    "starts_with": "starts_with({0}, {1})",
    "ends_with": "ends_with({0}, {1})",
    "equals": "{0:concat} = {1:concat}",
    "not equals": "{0:concat} <> {1:concat}",
    "at_least": "{0:sum} >= {1:sum}",
    "not at_least": "{0:sum} < {1:sum}",
    "at_most": "{0:sum} <= {1:sum}",
    "not at_most": "{0:sum} > {1:sum}",
    "nonzero": "nullif({0}, 0)",
    "with_time": "{0:atom}::date + {1:atom}::time",
    "days_between": "{1:atom}::date - {0:atom}::date",
    "not": "NOT {0:atom}",
    "not_null": "{0:concat} IS NOT NULL",
    "not not_null": "{0:concat} IS NULL",
    "add": "{0:sum} + {1:product}",
    "subtract": "{0:sum} - {1:product}",
    "multiply": "{0:product} * {1:atom}",
    "modulo": "{0:product} % {1:atom}",
    "abs": "abs({0})",
    "round": "round({0}, {1})",
    "floor": "floor({0})",
    "ceil": "ceil({0})",
    "trunc": "trunc({0})",
    "last_century": (
        "CASE WHEN {0:sum} >= DATE '2050-01-01' THEN {0:sum} - INTERVAL '100 years' ELSE {0} END"
    ),
}
UNITS = {"week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}
PERIODS = {1: "month", 3: "quarter", 12: "year"}
FIELDS = {"%Y": "year", "%m": "month", "%d": "day", "%u": "isodow"}
_TAKE_PATTERNS = {"rough_extract", "find_all", "matches"}
# sqlglot lists DuckDB's reserved words. These can't stand bare either, in one dialect or another.
_RESERVED = DuckDB.Generator.RESERVED_KEYWORDS | set(
    """anti asof at authorization binary by collation columns concurrently cross current_schema
    describe freeze full generated glob ilike inner is isnull join lambda left like map natural
    notnull outer overlaps pivot pivot_longer pivot_wider positional qualify right semi show
    similar struct summarize system_user tablesample try_cast unpack unpivot verbose""".split()  # noqa: SIM905
)
_MOST_CASES = 40


class Printer(ABC):
    """Prints one program. A dialect has its own templates, and its own cases."""

    name: ClassVar[str]  # As sqlglot knows it.
    dialect: ClassVar[Dialect]
    templates: ClassVar[Mapping[str, str]]
    # An expression that gives the name {name} to {value} within {body}.
    binding: ClassVar[str]
    # A repeated step gets a name if that saves so many characters. Where `binding` is a trick, it
    # is plainer to repeat a short one.
    worth_a_name: ClassVar[int] = 140
    sql: ClassVar[type[Sql]] = Sql
    bare_name: ClassVar[str] = "[A-Za-z_][A-Za-z0-9_]*"

    def __init__(self, value: Expr, columns: Sequence[str]) -> None:
        self.value, self.columns, self._known = value, columns, dict[Expr, Sql]()
        self._taken = {*_RESERVED, *(column.lower() for column in columns)}
        self._variables: dict[str, str] = {}
        self._name_of, self._step_names = StepNames(value, columns), set[str]()

    @classmethod
    def write(cls, program: Program, facts: Collection[Fact]) -> str:
        note, code = cls.noted(program, facts)
        return "\n".join([comment(note), *code.lines()]) + "\n"

    @classmethod
    def noted(cls, program: Program, facts: Collection[Fact]) -> tuple[str, Sql]:
        """What the program's expression assumes, and the expression."""
        value, note = source_for(program, cls.dialect, facts)
        printer = cls(simplified(value), [column.name for column in program.columns])
        code = printer(printer.value)
        return " ".join([note, *printer.remarks(code)]), code

    def other_columns(self, names: Sequence[str]) -> str:
        """Selects a table's columns, which should not be among these new ones."""
        return "*"  # If one is, the database refuses the ambiguous name.

    def remarks(self, code: str) -> Iterator[str]:
        """Sentences on what the export assumes of the database, and on any trick in its code."""
        if self._step_names:
            yield "A list of one item gives a name to a step that is used more than once."

    @cached_property
    def calls(self) -> list[Call]:
        return [part for part in walk(self.value) if isinstance(part, Call)]

    def uses(self, *operations: str) -> bool:
        return any(call.operator in operations for call in self.calls)

    def __call__(self, expr: Expr) -> Sql:
        if expr not in self._known:
            self._known[expr] = self.sql(self._with_named_step(expr, self.code(expr)))
        return self._known[expr]

    def code(self, expr: Expr) -> str:
        if own := self.text(expr) or self.items(expr) or self.number(expr) or self.date(expr):
            return own
        match expr:
            case Const(value):
                return self.string(value) if isinstance(value, str) else f"{Decimal(value):f}"
            case Input(place):
                return self.column(self.columns[place])
            case Var(name) | Call("named", (_, Var(name))):
                return self.variable(name)
            case Call("concat", pieces):
                return " || ".join(f"{self(piece):concat}" for piece in pieces)
            case Call("and" | "or" as name, tests):
                return f" {name.upper()} ".join(f"{self(test):not}" for test in tests) or "TRUE"
            case Call("not", (Call("and" | "or", tests) as test,)) if any(map(may_be_null, tests)):
                return f"{self(test):atom} IS NOT TRUE"
            case Call("not", (Call(name, args),)) if f"not {name}" in self.templates:
                return self.templates[f"not {name}"].format(*self.arguments(name, args))
            case Call("coalesce", values):
                return f"coalesce({', '.join(map(self, _alternatives(values)))})"
            case Call("when" | "if"):
                return f"CASE{self._cases(expr)} END"
            case Call("lookup", (key, _, *pairs)) if (
                _is_long_table(expr) and "table" in self.templates
            ):
                cases = zip(map(self, pairs[::2]), map(self, pairs[1::2]), strict=True)
                entries = ", ".join(starmap(self.templates["entry"].format, cases))
                return self.templates["table"].format(entries, self(key))
            case Call("lookup", (key, default, *pairs)):
                cases = zip(map(self, pairs[::2]), map(self, pairs[1::2]), strict=True)
                rest = f" ELSE {self(default)}" * (default != NULL)
                return (
                    f"CASE {self(key)}{''.join(f' WHEN {a} THEN {b}' for a, b in cases)}{rest} END"
                )
            case Call("slice", (text, Const(start), Const(stop))):
                return self._slice(text, start, stop)
            case Call("substring", (text, Const(0), stop)):
                return f"left({self(text)}, {self(stop)})"
            case Call("substring", (text, start, Call("length", (whole,)))) if whole == text:
                return f"substr({self(text)}, {self(start):sum} + 1)"
            case Call("field", (text, separator, Const(1 | -1) as n)):
                return f"split_part({self(text)}, {self(separator)}, {self(n)})"
            case Call("nonempty", (Call("extract", (*args, _)),)) if (
                "rough_extract" in self.templates
            ):
                return self(op("extract", *args, False))
            case Call("replace_pattern", (text, Const(pattern), Const(new))):
                plain = self.string(new.replace("\\", "\\\\"))
                return f"regexp_replace({self(text)}, {self.pattern(pattern)}, {plain}, 'g')"
            case Call("replace_between", (text, Const(pattern), Const(new))):
                return rf"regexp_replace({self(text)}, {self.pattern(pattern)}, '\1{new}\2', 'g')"
            case Call("round", (number, Const(0))):
                return f"round({self(number)})"
            case Call("floor_time", (date, Const(seconds))):
                unit = next(name for name, size in UNITS.items() if size == seconds)
                return f"date_trunc('{unit}', {self(date)})"
            case Call("floor_month", (date, Const(months))):
                return f"date_trunc('{PERIODS[months]}', {self(date)})"
            case Call("timestamp", (Const(iso),)):
                return f"TIMESTAMP '{iso}'"
            case Call("to_zone", (date, Const(old), Const(new))):
                return self._to_zone(date, old, new)
            case Call("join_filled", (separator, *texts)):
                filled = (self(Call("nonempty", (_or_null(text),))) for text in texts)
                return f"concat_ws({self(separator)}, {', '.join(filled)})"
            case Call("trim", (text, Const(" "))):
                return f"trim({self(text)})"
            case Call("pad", (Call("format_number", (_, _, _)) as text, width, character)) if (
                short := self.padded_number(text, width, character)
            ):
                return short
            case Call("count", (text, Const(part))):
                rest = f"length({self(text)}) - length({self(op('replace', text, part, ''))})"
                return f"({rest}) {self.templates['div']} {len(part)}" if part[1:] else rest
            case Call(name, args) if name in self.templates:
                return self.templates[name].format(*self.arguments(name, args))
            case Call("field", (text, separator, n)):
                return self(op("item", op("split", text, separator), n))
            case Call("word", (text, Const(1))):
                return self(op("extract", text, r"\S+", 0, False))
            case Call("word", (text, n)):
                return self(op("item", op("find_all", text, r"\S+"), n))
            case Call("squeeze", (text,)):
                return self(op("trim", op("replace_pattern", text, r"\s+", " "), " "))
        assert isinstance(expr, Call)
        raise CannotExport(f"it has no function for `{expr.operator}`")

    def arguments(self, operation: str, args: Sequence[Expr]) -> Iterator[Sql]:
        for place, arg in enumerate(args):
            if operation in _TAKE_PATTERNS and place == 1:
                yield self.pattern(value_of(arg))
            else:
                yield self(arg)

    # A dialect's own code for an operation on each kind of value, or None for the usual code.
    @abstractmethod
    def text(self, expr: Expr) -> str | None: ...

    @abstractmethod
    def items(self, expr: Expr) -> str | None: ...

    @abstractmethod
    def number(self, expr: Expr) -> str | None: ...

    @abstractmethod
    def date(self, expr: Expr) -> str | None: ...

    @abstractmethod
    def pattern(self, pattern: str) -> Sql:
        """A regular expression as a constant."""

    @abstractmethod
    def padded_number(self, text: Call, width: Expr, character: Expr) -> str | None:
        """A formatted number with its padding, if one function does both."""

    def to_parse(self, text: Expr) -> Sql:
        """No number or date is read from an empty text, so that will do where nothing matches."""
        return self(_roughly(text))

    def string(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.name)

    def variable(self, name: str) -> str:
        """A variable's name in the export, which hides no column and no other variable."""
        if name not in self._variables:
            wanted = name if re.fullmatch("[a-z_]+", name) else "item"
            (self._variables[name],) = fresh_names([wanted], self._taken | self._step_names)
            self._taken.add(self._variables[name])
        return self._variables[name]

    def identifier(self, name: str) -> str:
        is_bare = re.fullmatch(self.bare_name, name) and name.lower() not in _RESERVED
        return exp.to_identifier(name, quoted=not is_bare).sql(self.name)

    def folded(self, name: str) -> str:
        """What the database compares, to tell one name from another."""
        return name.lower()

    def column(self, name: str) -> str:
        if not name or "\0" in name:
            raise CannotExport(f"it can't have a column called {name!r:.80}")
        if sum(self.folded(other) == self.folded(name) for other in self.columns) > 1:
            raise CannotExport(f"it can't tell the column {name!r:.80} from another by its name")
        return self.identifier(name)

    def _to_zone(self, date: Expr, old: str, new: str) -> str:
        own, zone = self(date), f"AT TIME ZONE {self.string(old)}"
        instant = f"{own:atom} {zone}"
        if old != "UTC":
            # Where clocks go back, SQL takes the second of two times. The day before has the first.
            first = f"({own:sum} - INTERVAL '24 hours') {zone} + INTERVAL '24 hours'"
            instant = f"CASE WHEN ({first}) {zone} = {own:sum} THEN {first} ELSE {instant} END"
        return f"{instant} AT TIME ZONE {self.string(new)}"

    def _slice(self, text: Expr, start: int, stop: int | None) -> str:
        if stop is None:
            own = "substr({}, {})" if start >= 0 else "right({}, {})"
            return own.format(self(text), start + 1 if start >= 0 else -start)
        if start == 0:
            return f"left({self(text)}, {stop})"
        if stop < 0:
            return self(op("slice", op("slice", text, start, None), 0, stop))
        assert start > 0, "the lowering counts a slice's stop from the end if its start is"
        return f"substr({self(text)}, {start + 1}, {max(stop - start, 0)})"

    def _cases(self, expr: Expr) -> str:
        """The branches of one CASE, for a whole chain of choices."""
        match expr:
            case Call("when", (test, Call("if" | "when") as rest)) if failed := _failure(test):
                return f" WHEN {self(failed)} THEN NULL{self._cases(rest)}"
            case Call("when" | "if", (test, then, *others)):
                return f" WHEN {self(test)} THEN {self(then)}{''.join(map(self._cases, others))}"
        return f" ELSE {self(expr)}" * (expr != NULL)

    def _with_named_step(self, expr: Expr, code: str) -> str:
        """Names the step that saves most, of those that are evaluated whatever the row."""
        if len(code) < self.worth_a_name or not isinstance(expr, Call):
            return code
        steps = {
            step: (code.count(own) - 1) * len(own)
            for step in _always_evaluated(expr)
            if isinstance(step, Call) and (own := self._known.get(step)) and not _is_test(step)
        }
        step = max(steps, key=steps.__getitem__, default=None)
        if step is None or steps[step] < self.worth_a_name:
            return code
        wanted = self._name_of(step)
        wanted = wanted if re.fullmatch("[a-z][a-z0-9_]{,40}", wanted) else "step"
        # Steps may share a name, unless one is in reach of the other.
        near = self._step_names.intersection(re.findall(r"\w+", code))
        name = Var(f"{wanted} {len(self._variables)}")
        (self._variables[name.name],) = fresh_names([wanted], self._taken | near)
        self._step_names.add(self(name))
        # The call keeps the step at hand, for those who ask about its digits.
        body = self(replaced(expr, step, Call("named", (step, name))))
        return self.bound(self(name), step, body)

    def bound(self, name: str, step: Expr, body: str) -> str:
        return self.binding.format(name=name, value=self(step), body=body)


def value_of(expr: Expr) -> Any:
    assert isinstance(expr, Const)
    return expr.value


def interval(count: int, unit: str) -> tuple[int, str]:
    """A length of time, in the largest unit up to a day that it is a whole number of."""
    if unit != "second":
        return count, unit
    unit = next(name for name, size in UNITS.items() if name != "week" and count % size == 0)
    return count // UNITS[unit], unit


def in_parts(date: Expr, format: str, cuts: str) -> Expr | None:
    """A date written in pieces, if the pattern cuts its format."""
    parts = list(filter(None, re.split(cuts, format)))
    pieces = (op("format_date", date, part) if "%" in part else part for part in parts)
    return concat(*pieces) if parts[1:] else None


def has_null_items(items: Expr) -> bool:
    match items:
        case Call("map", (inner, Lambda(_, body))):
            return may_be_null(body) or has_null_items(inner)
        case Call("filter" | "sublist" | "reverse" | "sort" | "unique" | "named", (inner, *_)):
            return has_null_items(inner)
    return False


def comment(text: str, indent: str = "") -> str:
    # These would end the comment or nest another in it, and Spark would put a value for the last.
    text = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\$)(?=\{)", " ", text)
    lines = textwrap.wrap(text, WIDTH - 6 - len(indent), break_long_words=False)
    return f"{indent}/* " + f"\n{indent}   ".join(lines) + " */"


def _is_long_table(lookup: Call) -> bool:
    """Some databases would work out its key again for each case."""
    _, default, *pairs = lookup.args
    is_plain = default == NULL and all(isinstance(each, Const) for each in pairs)
    return is_plain and len(pairs) > 2 * _MOST_CASES


def _or_null(text: Expr) -> Expr:
    """The text, where null does as well as an empty one."""
    match text:
        case Call("trim", (Call("cell", (column,)), spaces)):
            return Call("trim", (column, spaces))
    return text


def _roughly(text: Expr) -> Expr:
    match text:
        case Call("extract", (*args, _)):
            return Call("rough_extract", tuple(args))
        case Call("replace", (inner, old, new)):
            return Call("replace", (_roughly(inner), old, new))
    return text


def _alternatives(values: Sequence[Expr]) -> Iterator[Expr]:
    for value in values:
        is_nested = isinstance(value, Call) and value.operator == "coalesce"
        yield from _alternatives(value.args) if isinstance(value, Call) and is_nested else [value]


def _failure(test: Expr) -> Expr | None:
    """A test that holds just where this one doesn't, if SQL has a plain one."""
    tests = conjuncts(test)
    if any(map(may_be_null, tests)):
        return None
    columns = (part for part in _always_evaluated(test, skips="cell") if isinstance(part, Input))
    return any_of(map(negated, (*(op("not_null", column) for column in columns), *tests)))


def _is_test(step: Expr) -> bool:
    return isinstance(step, Call) and step.operator in ("and", "or", "not", "named")


def _always_evaluated(expr: Expr, skips: str = "named") -> Iterator[Expr]:
    """Its parts, but for those in a loop's body or in a branch that a row may not take."""
    if isinstance(expr, Call) and expr.operator not in (skips, "named"):
        is_choice = expr.operator in ("when", "if", "coalesce", "lookup")
        for part in expr.args[:1] if is_choice else expr.args:
            yield part
            yield from _always_evaluated(part, skips)


def replaced(expr: Expr, old: Expr, new: Expr) -> Expr:
    if expr == old:
        return new
    is_named = isinstance(expr, Call) and expr.operator == "named"
    is_hidden = isinstance(expr, Lambda) and not free_variables(old).isdisjoint(expr.params)
    return expr if is_named or is_hidden else with_parts(expr, lambda it: replaced(it, old, new))
