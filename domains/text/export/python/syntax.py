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
from synthmill.search.export.python import escaped, string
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
    while isinstance(body, Call) and _is_guard(body):
        body = body.args[2]
    words = program.language.in_words(body, [column.name for column in program.columns])
    # A choice or a loop is easier to read as code.
    is_plain = not any(isinstance(part, Lambda) or is_choice(part) for part in walk(body))
    # Linters object to signs that look like those of ASCII, such as a dash.
    is_brief = len(words) <= _LONGEST_SUMMARY and not re.search(r"[^\w -~]|\\", words)
    sentence = f"{opening} {words[0].lower()}{words[1:].rstrip('.')}."
    return [docstring(sentence, "    ")] if is_plain and is_brief else []


def _is_guard(call: Call) -> bool:
    match call:
        case Call("if", (Call("empty"), Call("nothing"), _)):
            return True
    return False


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
