"""Python expressions that know when they need brackets, and the modules that hold them."""

import ast
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import groupby
from typing import Any

from synthmill.domains.text.operators.choices.branching import is_choice
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import escaped, identifier, string
from synthmill.search.program.expression import Call, Const, Expr, Lambda, parts_of, walk
from synthmill.search.program.program import Program

_LEVELS = "if", "or", "and", "not", "compare", "|", "&", "sum", "product", "sign", "atom"
_OPERATORS = {
    ast.Or: "or",
    ast.And: "and",
    ast.Not: "not",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.Add: "sum",
    ast.Sub: "sum",
    ast.USub: "sign",
    ast.Invert: "sign",
}
# By the name that code uses, its import. These names are kept from being those of variables.
IMPORTS = {
    **{name: f"import {name}" for name in ("re", "unicodedata")},
    **dict.fromkeys(("UTC", "datetime", "timedelta"), "from datetime import"),
    **dict.fromkeys(
        ("ROUND_CEILING", "ROUND_DOWN", "ROUND_FLOOR", "ROUND_HALF_UP"),
        "from decimal import",
    ),
    **dict.fromkeys(("Context", "Decimal", "localcontext"), "from decimal import"),
    "isfinite": "from math import",
    "ZoneInfo": "from zoneinfo import",
    "name2codepoint": "from html.entities import",
    "pd": "import pandas as pd",
    "pl": "import polars as pl",
}
WIDTH = 88
_LONGEST_SUMMARY = 2 * WIDTH - 30
# What a step is called, by its operation. Any other is a text.
_STEPS = {
    **dict.fromkeys(("parse_date", "last_century", "from_unix", "add_time"), "date"),
    **dict.fromkeys(("timestamp", "shift", "with_time", "to_zone"), "date"),
    **dict.fromkeys(("as_number", "nonzero", "ratio", "significant"), "number"),
    "date_number": "number",
    "days_between": "days",
    "seconds_between": "seconds",
    **dict.fromkeys(("floor_time", "floor_month"), "start"),
    **dict.fromkeys(("parse_number", "add", "subtract", "multiply", "divide", "abs"), "number"),
    **dict.fromkeys(("round", "floor", "ceil", "trunc"), "rounded"),
    **dict.fromkeys(("map", "filter", "sublist", "reverse", "sort", "unique"), "items"),
    **dict.fromkeys(
        ("contains", "starts_with", "ends_with", "matches", "and", "or", "not"), "fits"
    ),
    **dict.fromkeys(("equals", "at_least", "at_most"), "holds"),
    **dict.fromkeys(("length", "size", "count"), "size"),
    **dict.fromkeys(("slice", "substring", "extract", "nonempty"), "piece"),
    "modulo": "remainder",
    "split": "parts",
    "find_all": "matches",
    "format_number": "digits",
    "field": "part",
    "word": "word",
    "item": "match",
    "lookup": "label",
    "join": "joined",
}
_NTH = {1: "first_", 2: "second_", 3: "third_", -1: "last_"}


class Code(str):
    """An expression. As a format, the loosest kind of expression that may stand there bare."""

    __slots__ = ("__dict__",)

    @cached_property
    def level(self) -> int:
        node = ast.parse(f"({self})", mode="eval").body
        if self.isdecimal():
            return _LEVELS.index("sign")
        match node:
            case ast.BoolOp(op=op) | ast.BinOp(op=op) | ast.UnaryOp(op=op):
                return _LEVELS.index(_OPERATORS.get(type(op), "product"))
            case ast.IfExp() | ast.Lambda() | ast.Compare():
                return _LEVELS.index("compare" if isinstance(node, ast.Compare) else "if")
        return _LEVELS.index("atom")

    def __format__(self, loosest: str) -> str:
        is_bare = not loosest or self.level >= _LEVELS.index(loosest)
        return str(self) if is_bare else "(" + self + ")"


class Copied(str):
    """A statement that is copied from a module. It brings its own imports."""

    __slots__ = ()


def constant(value: Any) -> Code:
    if isinstance(value, Decimal):
        return Code(f'Decimal("{value:f}")')
    if isinstance(value, int) and abs(value) >= 10**7:
        return Code(f"{value:_}")
    return Code(string(value) if isinstance(value, str) else repr(value))


def literal(expr: Expr) -> Any:
    assert isinstance(expr, Const)
    return expr.value


def index(n: int) -> int:
    """The index of the nth item."""
    return n - (n > 0)


def step_name(expr: Expr) -> str:
    """What to call a variable that holds this value."""
    match expr:
        case Call("when" | "if", (_, value, *_)) | Call("coalesce", (value, *_)):
            return step_name(value)
        case Call("field" | "word" | "item" as name, (*_, Const(n))):
            return _NTH.get(n, "") + _STEPS[name]
        case Call("lower" | "upper" | "title" | "capitalize" | "trim" | "pad", (text, *_)):
            return step_name(text)
        case Call("call", (Const(function), *_)):
            return {str: "text", Decimal: "number"}.get(function.gives, "date")
        case Call("add" | "subtract", (Call("length"), _)):
            return "offset"
        case Call("date_number", (_, Const("%Y"))):
            return "year"
        case Call("add_time", (Call("floor_time"), *_)):
            return "start"
        case Call("multiply", (Call("floor" | "ceil" | "round"), *_)):
            return "rounded"
        case Call("floor" | "trunc", (Call("divide"),)):
            return "whole"
    return _STEPS.get(expr.operator, "text") if isinstance(expr, Call) else "text"


def table_name(lookup: Call) -> str:
    """What to call the constant that holds a lookup's table."""
    values = {part.value for part in lookup.args[3::2] if isinstance(part, Const)}
    if values == {"st", "nd", "rd"}:
        return "SUFFIXES"
    return "MONTHS" if len(values) == 12 and Const("12") in lookup.args else "TABLE"


def dictionary(keys_and_values: Sequence[Expr]) -> str:
    codes = [constant(literal(part)) for part in keys_and_values]
    return "{" + ", ".join(map("{}: {}".format, codes[::2], codes[1::2])) + "}"


def shared(value: Expr) -> set[Expr]:
    """The calls whose value is used in more than one place."""
    uses, waiting = Counter[Expr](), [value]
    while waiting:
        uses[expr := waiting.pop()] += 1
        if uses[expr] == 1 and not isinstance(expr, Lambda):
            waiting += parts_of(expr)
    return {e for e, count in uses.items() if count > 1 and isinstance(e, Call) and e.args}


class Names:
    """Hands out names, none of them twice."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = {*IMPORTS, *taken}

    def new(self, wanted: str) -> str:
        base = name = identifier(wanted, IMPORTS)
        number = 1
        while name in self.taken:
            name = f"{base}_{(number := number + 1)}"
        self.taken.add(name)
        return name


def variable_for(column: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", column).lower()


def docstring(text: str, indent: str = "") -> str:
    # No line ends inside a quoted text, whose spaces count.
    plain = re.sub(r'"[^"]*"', lambda quoted: quoted[0].replace(" ", "\0"), text)
    width = WIDTH - 4 - len(indent)
    lines = textwrap.wrap(plain, width, break_long_words=False, break_on_hyphens=False)
    lines = [escaped(line.replace("\0", " ").replace('"', "'")) for line in lines]
    is_long = len(lines) > 1 or len(lines[0]) > width - 2
    return f'{indent}"""' + f"\n{indent}".join(lines) + f"\n{indent}" * is_long + '"""'


def summary(program: Program, opening: str = "Returns") -> list[str]:
    """A function's docstring that says what the program gives, if that can be said briefly."""
    body = program.body
    match body:
        case Call("if", (Call("empty"), Call("nothing"), guarded)):
            body = guarded
    words = program.language.in_words(body, [column.name for column in program.columns])
    # A choice or a loop is easier to read as code.
    is_plain = not any(isinstance(part, Lambda) or is_choice(part) for part in walk(body))
    # Linters object to signs that look like those of ASCII, such as a dash.
    is_brief = len(words) <= _LONGEST_SUMMARY and not re.search(r"[^\w -~]|\\", words)
    sentence = f"{opening} {words[0].lower()}{words[1:].rstrip('.')}."
    return [docstring(sentence, "    ")] if is_plain and is_brief else []


def module(note: str, definitions: Sequence[str]) -> str:
    """A whole file, with the imports that its definitions need."""
    own = ast.parse("\n".join(each for each in definitions if not isinstance(each, Copied)))
    used = {node.id for node in ast.walk(own) if isinstance(node, ast.Name)} & IMPORTS.keys()
    imports = {IMPORTS[name] + f" {name}" * IMPORTS[name].startswith("from") for name in used}
    imports |= {each for each in definitions if each.startswith(("import ", "from "))}
    for name, count in Counter(line.split()[-1] for line in imports).items():
        if count > 1:
            raise CannotExport(f"a conversion's module has another meaning for `{name}`")
    code = (each for each in definitions if each not in imports)
    return "\n".join([docstring(note), *_import_lines(imports), *code]) + "\n"


def _import_lines(imports: Iterable[str]) -> Iterator[str]:
    """Statements that import one name each, merged and sorted as isort has them."""

    def place(line: str) -> tuple[bool, bool, str, bool, bool, str]:
        keyword, source, *rest = line.split()
        is_foreign, name = (
            source.partition(".")[0] not in sys.stdlib_module_names,
            "".join(rest[1:2]),
        )
        return (
            is_foreign,
            keyword == "from",
            source.lower(),
            not name.isupper(),
            name[:1].islower(),
            name,
        )

    for is_foreign, section in groupby(sorted(imports, key=place), lambda line: place(line)[0]):
        yield from [""] * is_foreign
        for start, run in groupby(section, lambda line: line.partition(" import ")[0]):
            names = ", ".join(line.partition(" import ")[2] for line in run)
            yield start + f" import {names}" * bool(names)
