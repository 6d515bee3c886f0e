"""A program over lists as an ordinary Python function, from a format for each of its calls."""

import ast
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from inspect import getsource
from string import Formatter
from typing import Any, NamedTuple

from synthmill.search import VERSION
from synthmill.search.export.python import FUNCTION, formatted, identifier, string
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Input,
    Lambda,
    Let,
    Var,
    free_variables,
    fresh_names,
    walk,
)
from synthmill.search.program.printing import is_closed, operands
from synthmill.search.program.program import Program

_IMPORTS = {
    "functools": ("cache", "reduce"),
    "itertools": ("accumulate", "dropwhile", "takewhile"),
    "json": ("dumps",),
    "math": ("prod",),
}
# What a step is called, by its operator.
_STEPS = {"map": "mapped", "filter": "kept", "zip_with": "combined", "scan": "running"}
_STEPS |= {"count": "count", "sort": "ordered", "sort_by": "ordered", "sum": "total"}
_LONGEST_STEP = 50  # A longer expression gets a name before it is used in another.
_COMMENT_WIDTH = 80

Scope = Mapping[str, str]  # For each variable, the code that reads it.


class Syntax(NamedTuple):
    """How a language's operators are written in Python."""

    # It gives a format whose fields are the call's arguments. If the first of them is a lambda,
    # `{params}` and `{body}` are that lambda's.
    form: Callable[[Call], str]
    errors: Mapping[str, type[Exception]]  # By operator, what its code raises for no output.
    helpers: Iterable[Callable[..., Any]]  # The source of each is copied if the code calls it.


def to_python(program: Program, syntax: Syntax) -> str:
    helpers = {helper.__name__: _untyped(getsource(helper)) for helper in syntax.helpers}
    definitions = {FUNCTION: _Function(program, syntax, helpers).source()}
    while called := (_names(definitions.values()) & set(helpers)) - set(definitions):
        definitions |= {name: helpers[name] for name in sorted(called)}
    used = _names(definitions.values())
    imports = [
        f"from {module} import {', '.join(sorted(some))}"
        for module, names in _IMPORTS.items()
        if (some := used.intersection(names))
    ]
    head = f'"""Exported by Synthmill {VERSION}. It needs only Python 3.11 or later."""'
    return formatted("\n".join([head, *imports, *definitions.values()]))


def _names(sources: Iterable[str]) -> set[str]:
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _untyped(source: str) -> str:
    return source.replace(": Any", "").replace(" -> Any", "")


class _Function:
    """Writes `transform`. Code that is sure to run exactly once may put steps before itself."""

    def __init__(self, program: Program, syntax: Syntax, helpers: Iterable[str]) -> None:
        self._program, self._syntax = program, syntax
        self._taken = {*helpers, *(name for names in _IMPORTS.values() for name in names)}
        self._inputs = [self._new_name(column.name) for column in program.columns]
        self._steps: list[str] = []

    def source(self) -> str:
        result = self._write(self._program.body, {}, runs_once=True)
        lines = [*self._steps, f"return {result}"]
        if errors := self._errors(self._program.body):
            caught = f"({', '.join(errors)})" if errors[1:] else errors[0]
            tried = (f"    {line}" for line in lines)
            lines = ["try:", *tried, f"except {caught}:", "    return None"]
        otherwise = ", or None if the program doesn't fit it" * bool(errors)
        comment = textwrap.wrap(repr(self._program), _COMMENT_WIDTH, break_on_hyphens=False)
        lines = [f'"""The output for one row{otherwise}."""', *map("# ".__add__, comment), *lines]
        return "\n    ".join([f"def {FUNCTION}({', '.join(self._inputs)}):", *lines])

    def _errors(self, expr: Expr) -> list[str]:
        called = {part.operator for part in walk(expr) if isinstance(part, Call)}
        return sorted({e.__name__ for name, e in self._syntax.errors.items() if name in called})

    def _new_name(self, wanted: str, others: Iterable[str] = ()) -> str:
        (name,) = fresh_names([identifier(wanted, ())], {*self._taken, *others})
        self._taken.add(name)
        return name

    def _step(self, wanted: str, code: str) -> str:
        self._steps.append(f"{(name := self._new_name(wanted))} = {code}")
        return name

    def _write(self, expr: Expr, scope: Scope, runs_once: bool = False) -> str:
        match expr:
            case Const(value):
                return string(value) if isinstance(value, str) else repr(value)
            case Input(index):
                return self._inputs[index]
            case Var(name):
                return scope[name]
            case Let():
                return self._let(expr, scope, runs_once)
        assert isinstance(expr, Call)
        return self._call(expr, scope, runs_once and not self._is_lazy(expr))

    def _call(self, call: Call, scope: Scope, runs_once: bool) -> str:
        form, text = self._syntax.form(call), ""
        lambdas = [arg for arg in call.args[:1] if isinstance(arg, Lambda)]
        fields = self._lambda(call, lambdas[0], scope) if lambdas else {}
        places = iter(enumerate(operands(form)))
        for literal, key, _, _ in Formatter().parse(form):
            text += literal
            if key is not None:
                place, is_operand = next(places)
                key = key or str(place)
                text += fields.get(key) or self._argument(
                    call.args[int(key)], scope, runs_once, is_operand
                )
        return text

    def _argument(self, expr: Expr, scope: Scope, runs_once: bool, is_operand: bool) -> str:
        code = self._write(expr, scope, runs_once)
        while isinstance(expr, Let):
            expr = expr.body
        if not isinstance(expr, Call) or not expr.args:
            return f"({code})" if is_operand and code.startswith("-") else code
        if runs_once and (isinstance(expr.args[0], Lambda) or len(code) > _LONGEST_STEP):
            return self._step(_STEPS.get(expr.operator, "step"), code)
        return f"({code})" if is_operand and not is_closed(self._syntax.form(expr)) else code

    def _lambda(self, call: Call, function: Lambda, scope: Scope) -> dict[str, str]:
        """The fields of a format that stand for a lambda or its parts."""
        inner = dict(scope)
        for name in function.params:
            inner[name] = identifier(name, {*self._taken, *inner.values()})
        params, body = ", ".join(inner[name] for name in function.params), function.body
        code = self._write(body, inner)
        direct = re.fullmatch(rf"(\w+)\({params}\)", code)
        is_choice = isinstance(body, Call) and body.operator == "if"
        return {
            "0": direct[1] if direct else f"lambda {params}: {code}",
            "params": params,
            "body": f"({code})" if is_choice and call.operator == "filter" else code,
        }

    def _let(self, let: Let, scope: Scope, runs_once: bool) -> str:
        """A value with no output fails the program only where it is read, so it may be delayed."""
        if let.name not in free_variables(let.body):
            return self._write(let.body, scope, runs_once)
        reads_delayed = any(scope[name].endswith("()") for name in free_variables(let.value))
        may_fail = reads_delayed or bool(self._errors(let.value))
        is_delayed = may_fail and let.name not in self._always_read(let.body)
        value = self._write(let.value, scope, runs_once and not is_delayed)
        if is_delayed:  # Linters warn of a closure over a loop's variable.
            read = sorted(scope[name].removesuffix("()") for name in free_variables(let.value))
            bound = "" if runs_once else ", ".join(f"{name}={name}" for name in read)
            value = f"cache(lambda {bound}: {value})"
        if runs_once:
            name = self._step(let.name, value)
        else:
            name = self._new_name(let.name, scope.values())
        body = self._write(let.body, {**scope, let.name: name + "()" * is_delayed}, runs_once)
        return body if runs_once else f"(lambda {name}: {body})({value})"

    def _always_read(self, expr: Expr) -> set[str]:
        match expr:
            case Var(name):
                return {name}
            case Let(name, value, body):
                read = self._always_read(body)
                return read - {name} | (self._always_read(value) if name in read else set())
            case Call(_, args) if not self._is_lazy(expr):
                return set().union(*map(self._always_read, args))
        return set()

    def _is_lazy(self, call: Call) -> bool:
        return self._program.language.operators[call.operator].lazy
