"""Copies a function's source into an export, with the imports, constants and helpers it needs."""

import ast
import builtins
import inspect
import symtable
import textwrap
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from synthmill.domains.text.computed.functions import FAILURES, Function
from synthmill.domains.text.computed.library import FUNCTIONS
from synthmill.search.core.domain import CannotExport

_DEFINITIONS = ast.FunctionDef, ast.ClassDef
# What the built-in conversions raise for a cell that they can't convert.
_RAISED: dict[str, tuple[type[Exception], ...]] = {
    **dict.fromkeys(("url_decode", "url_encode", "to_base64", "html_escape", "digest"), ()),
    **dict.fromkeys(("to_base", "to_roman", "to_words", "minutes_to_utc", "mask"), ()),
    **dict.fromkeys(("bare_name", "name_title", "name_suffix"), ()),
    **dict.fromkeys(("from_base64", "from_base", "from_words"), (ValueError,)),
    **dict.fromkeys(("read_fraction", "sum_in", "read_bytes", "format_bytes"), (ArithmeticError,)),
    **dict.fromkeys(("read_duration", "format_duration", "scientific"), (ArithmeticError,)),
    "from_roman": (KeyError,),
    "json_field": (LookupError, RecursionError, ValueError),
}


class Copy(NamedTuple):
    """One statement of a function's module."""

    name: str  # It defines or changes what has this name.
    code: str
    is_import: bool = False


def failures(conversion: Function) -> tuple[type[Exception], ...]:
    """The errors that mean that it has no result. Nothing is known of a plug-in's."""
    return _RAISED.get(conversion.name, FAILURES) if conversion in FUNCTIONS else FAILURES


@lru_cache(256)
def copied(function: Callable[..., Any]) -> list[Copy]:
    """The statements, in their module's order. Raises CannotExport if they can't stand alone."""
    refusal = f"the source of `{function.__name__}` can't be copied, since"
    try:
        own = textwrap.dedent(inspect.getsource(inspect.unwrap(function)))
        source = inspect.getsource(inspect.getmodule(function) or function)
        definition = ast.parse(own).body[0]
    except (OSError, SyntaxError, TypeError):
        raise CannotExport(f"{refusal} it is in no file of Python") from None
    if inspect.unwrap(function).__closure__ or not isinstance(definition, ast.FunctionDef):
        raise CannotExport(f"{refusal} it uses another function's variables, or has no `def`")
    scope = inspect.unwrap(function).__globals__
    root = Copy(definition.name, _code(own, definition, scope))
    statements = [
        (statement.lineno, copy)
        for statement in ast.parse(source).body
        for copy in _copies(source, statement, scope)
        if copy.name != root.name
    ]
    kept, waiting, known = list[tuple[int, Copy]](), _globals_in(root.code), {root.name}
    while waiting:
        known.add(name := waiting.pop())
        found = [(line, copy) for line, copy in statements if copy.name == name]
        if not found and not hasattr(builtins, name):
            raise CannotExport(f"{refusal} its module doesn't plainly define `{name}`")
        for _, copy in found:
            if copy.is_import and copy.code.split()[1].partition(".")[0] in ("", "synthmill"):
                raise CannotExport(f"{refusal} it needs `{copy.code}`")
            waiting |= _globals_in(copy.code) - known
        kept += found
    kept.append((inspect.unwrap(function).__code__.co_firstlineno, root))
    return [copy for _, copy in sorted(kept)]


def _copies(source: str, statement: ast.stmt, scope: dict[str, Any]) -> Iterator[Copy]:
    match statement:
        case ast.Import(names):
            for each in names:
                name = each.asname or each.name.partition(".")[0]
                yield Copy(name, ast.unparse(ast.Import([each])), True)
        case ast.ImportFrom(module, names, level):
            for each in names:
                line = ast.unparse(ast.ImportFrom(module, [each], level))
                yield Copy(each.asname or each.name, line, True)
        case ast.FunctionDef(name) | ast.ClassDef(name):
            yield Copy(name, _code(source, statement, scope))
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Expr() | ast.For():
            for name in dict.fromkeys(_changed(statement)):
                yield Copy(name, _code(source, statement, scope))


def _changed(statement: ast.stmt) -> Iterator[str]:
    """The names that it assigns to, sets a part of, or calls a method of for its effect."""
    for node in ast.walk(statement):
        match node:
            case ast.Assign(targets):
                parts = targets
            case (
                ast.AnnAssign(part) | ast.AugAssign(part) | ast.Expr(ast.Call(ast.Attribute(part)))
            ):
                parts = [part]
            case _:
                continue
        while parts:
            part, *parts = parts
            parts += [part.value] if isinstance(part, ast.Attribute | ast.Subscript) else []
            parts += part.elts if isinstance(part, ast.Tuple) else []
            if isinstance(part, ast.Name):
                yield part.id


def _code(source: str, statement: ast.stmt, scope: dict[str, Any]) -> str:
    """A statement's lines, without the decorator that makes a conversion of a function."""
    decorators = statement.decorator_list if isinstance(statement, _DEFINITIONS) else []
    if decorators:
        called = getattr(decorators[0], "func", decorators[0])
        is_named = getattr(called, "attr", getattr(called, "id", "")) == "conversion"
        is_conversion = is_named or isinstance(scope.get(getattr(statement, "name", "")), Function)
        decorators = decorators[is_conversion:]
    first = decorators[0].lineno if decorators else statement.lineno
    return "\n".join(source.split("\n")[first - 1 : statement.end_lineno])


def _globals_in(code: str) -> set[str]:
    """The names that a statement reads from its module."""
    tables, names = [symtable.symtable(code, "copy", "exec")], set[str]()
    for table in tables:
        names |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return names
