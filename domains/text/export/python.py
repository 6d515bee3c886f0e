"""A lowered program as a Python function for one row, which needs only the standard library."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import starmap
from typing import Any

from synthmill.domains.text.export import python_expressions as expressions
from synthmill.domains.text.export.python_syntax import (
    Code,
    Names,
    constant,
    index,
    literal,
    module,
    shared,
    step_name,
    summary,
    variable_for,
)
from synthmill.domains.text.export.target import Job, Outputs, Target, one_by_one, source_for
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.operations import (
    NULL,
    is_partial,
    may_be_null,
    negated,
    unguarded,
)
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.search.export.python import FUNCTION, formatted
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Input,
    Lambda,
    Var,
    free_variables,
    inputs_of,
    parts_of,
    walk,
)
from synthmill.search.program.program import Program

DIALECT = Dialect(
    Feature.LOOKAROUND
    | Feature.UNICODE_CLASSES
    | Feature.UNICODE_CASE
    | Feature.PARTIAL_DATES
    | Feature.TITLE
    | Feature.CAPITALIZE
    | Feature.SUBSTITUTE
)
_TYPES = dict.fromkeys(("date", "start"), "datetime") | dict.fromkeys(("fits", "holds"), "object")
_TYPES |= dict.fromkeys(("number", "rounded", "whole", "remainder"), "Decimal")
_LONGEST_STEP = 60  # A longer expression gets a name before it is used in another.


class _Module:
    """The constants and the functions of an export."""

    def __init__(self, program: Program) -> None:
        self.names = Names(["item", "item2", "item3", "kept", "match", *expressions.HELPERS])
        self.columns = [self.names.new(variable_for(column.name)) for column in program.columns]
        self.constants: dict[str, str] = {}  # By their code.
        self.functions: list[str] = []
        self._defined: dict[Expr, str] = {}

    def constant(self, name: str, code: str) -> str:
        if code not in self.constants:
            self.constants[code] = self.names.new(name)
        return self.constants[code]

    def function_for(self, expr: Expr, name: str, renamed: Mapping[str, str]) -> Code:
        """Defines a function that gives the value or None, and returns a call of it."""
        given = [*(self.columns[i] for i in inputs_of(expr)), *sorted(free_variables(expr))]
        if expr not in self._defined:
            own = self._defined[expr] = self.names.new(name)
            type = _TYPES.get(step_name(expr), "str")
            head = f"def {own}({', '.join(f'{each}: str' for each in given)}) -> {type} | None:"
            self.functions.append("\n".join([head, *_Body(self, expr).lines]))
        return Code(f"{self._defined[expr]}({', '.join(renamed.get(n, n) for n in given)})")


class _Body:
    """The statements of a function. It returns None as soon as a step has no value."""

    def __init__(self, module: _Module, value: Expr) -> None:
        self._module, self._shared = module, shared(value)
        self._names = Names(module.names.taken)
        self._known: dict[Expr, Code] = {}
        self._depth, self._is_inline = 1, False
        self._function_names: dict[Expr, str] = {}
        self._renamed: dict[str, Code] = {}
        self._extracts = [e for e in walk(value) if isinstance(e, Call) and e.operator == "extract"]
        self.lines: list[str] = []
        parses = {e for e in walk(value) if isinstance(e, Call) and e.operator == "parse_date"}
        self._catches = len(parses) > 1 and step_name(value) == "date"
        if self._catches:
            with self._block("try:"):
                self._return(value)
            self._add("except ValueError:", "    return None")
        else:
            self._return(value)

    def _add(self, *lines: str) -> None:
        self.lines += ["    " * self._depth + line for line in lines]

    @contextmanager
    def _block(self, head: str) -> Iterator[None]:
        self._add(head)
        known, names, self._depth = dict(self._known), Names(self._names.taken), self._depth + 1
        yield
        self._known, self._depth = known, self._depth - 1
        if head != "try:":  # A branch returns, so what follows may use its names again.
            self._names = names

    @contextmanager
    def _inline(self) -> Iterator[None]:
        """For code that runs only sometimes, or many times, and so can't add statements."""
        was, self._is_inline = self._is_inline, True
        yield
        self._is_inline = was

    def _step(self, name: str, code: str) -> Code:
        if code.isidentifier():
            return Code(code)
        own = self._names.new(name)
        self._add(f"{own} = {code}")
        return Code(own)

    def _unless(self, failure: str) -> None:
        """Tests that follow each other share one statement."""
        indent = "    " * self._depth
        if self.lines[-1:] == [f"{indent}    return None"] and self.lines[-2].startswith(
            f"{indent}if "
        ):
            joined = f"{self.lines[-2][:-1]} or {Code(failure):or}:"
            if len(joined) <= 88:
                self.lines[-2] = joined
                return
        self._add(f"if {failure}:", "    return None")

    def _return(self, expr: Expr) -> None:
        match expr:
            case Call("when", (test, value)) if not (self._catches and _is_one_step(expr)):
                self._require(test)
                self._return(value)
            case Call("if" | "when", (test, then, *rest)):
                with self._block(f"if {(condition := self._test(test))}:"):
                    self._known[Call("not_null", (test,))] = condition
                    self._return(then)
                self._return(rest[0] if rest else NULL)
            case Call("coalesce", (first, second)):
                value = self._step(step_name(first), self._maybe(first))
                self._add(f"if {value} is not None:", f"    return {value}")
                self._return(second)
            case Call("lookup", (key, _, *pairs)) if not _is_table(expr):
                name = self._step("key", self._value(key))
                for known, then in zip(pairs[::2], pairs[1::2], strict=True):
                    with self._block(f"if {name} == {self._value(known)}:"):
                        self._return(then)
                self._add("return None")
            case Call("lookup" | "nonempty" | "null" | "extract"):
                self._add(f"return {self._last(expr)}")
            case _:
                self._add(
                    f"return {self._code(expr) if isinstance(expr, Call) and expr not in self._known else self._value(expr)}"
                )

    def _last(self, call: Call) -> str:
        """The value or None, after any statements for the call's arguments."""
        match call:
            case Call("lookup", (key, default, *pairs)):
                items = (
                    f"{constant(literal(a))}: {constant(literal(b))}"
                    for a, b in zip(pairs[::2], pairs[1::2], strict=True)
                )
                name = (
                    "MONTHS"
                    if len(pairs) >= 24 and any(e == Const("12") for e in pairs)
                    else "TABLE"
                )
                table = self._module.constant(name, f"{{{', '.join(items)}}}")
                rest = "" if default == NULL else f", {self._value(default)}"
                return f"{table}.get({self._value(key)}{rest})"
            case Call("nonempty", (text,)):
                return f"{self._value(text):and} or None"
            case Call("extract", (text, pattern, Const(group), _)):
                found = self._match(text, pattern)
                is_sure = Call("not_null", (Call("matches", (text, pattern)),)) in self._known
                return f"{found}[{group}]" + f" if {found} else None" * (not is_sure)
        return "None"

    def _require(self, test: Expr) -> None:
        match test:
            case Call("and", tests):
                for each in tests:
                    self._require(each)
            case Call("not_null", (value,)):
                self._known[value] = self._step(step_name(value), self._value(value))
            case Call("matches", (text, pattern)) if self._is_extracted(test):
                self._sure_match(text, pattern)
            case _:
                self._unless(self._test(negated(test)))

    def _is_extracted(self, test: Call) -> bool:
        calls = (part for part in self._extracts if part.args[:2] == test.args)
        return any(calls) and not self._is_inline

    def _match(self, text: Expr, pattern: Expr) -> Code:
        key = Call("matches", (text, pattern))
        if key not in self._known:
            self._known[key] = self._step("found", expressions.search(self._value(text), pattern))
        return self._known[key]

    def _sure_match(self, text: Expr, pattern: Expr) -> Code:
        found, key = (
            self._match(text, pattern),
            Call("not_null", (Call("matches", (text, pattern)),)),
        )
        if key not in self._known:
            self._unless(f"not {found}")
            self._known[key] = found
        return found

    def _test(self, test: Expr) -> Code:
        """An expression that is true or false, though it need not be a bool."""
        match test:
            case Call("equals", (text, Const(""))):
                return Code(f"not {self._value(text):not}")
            case Call("not", (Call("equals", (text, Const(""))),)):
                return self._value(text)
            case Call("not", (Call("at_least", (Call("size", (items,)), Const(1))),)):
                return Code(f"not {self._value(items):not}")
            case Call("not", (Call(name, args),)) if name in expressions.NEGATIONS:
                return Code(expressions.NEGATIONS[name].format(*map(self._value, args)))
            case Call("not", (inner,)):
                return Code(f"not {self._test(inner):not}")
            case Call("and" | "or" as name, tests):
                with self._inline():
                    return Code(f" {name} ".join(f"{self._maybe(each):not}" for each in tests))
            case Call("not_null", (value,)):
                return Code(f"{self._maybe(value):sum} is not None")
            case Call("matches", (text, pattern)):
                if self._is_extracted(test):
                    return self._match(text, pattern)
                return self._known.get(test) or expressions.search(self._value(text), pattern)
        return self._value(test)

    def _is_one_expression(self, expr: Expr, is_branch: bool = False) -> bool:
        """Whether it takes no statement, given the steps so far. Nested choices read better so."""
        if expr in self._known:
            return True
        match expr:
            case Call("if", parts):
                return not is_branch and all(self._is_one_expression(p, True) for p in parts)
            case Call("lookup", (key, default, *_)):
                return default != NULL and self._is_one_expression(key, is_branch)
            case Call("and" | "or" | "not_null"):
                return True
            case Call("coalesce"):
                return False
        parts = parts_of(expr)
        return not is_partial(expr) and all(self._is_one_expression(p, is_branch) for p in parts)

    def _maybe(self, expr: Expr, name: str = "") -> Code:
        """An expression that gives the value or None, and adds no statement."""
        if self._is_one_expression(expr):
            with self._inline():
                return self._value(expr)
        kind, name = step_name(expr), self._function_names.get(expr, name)
        return self._module.function_for(
            expr, name or f"{'read' if kind in _TYPES else 'choose'}_{kind}", self._renamed
        )

    def _value(self, expr: Expr) -> Code:
        match expr:
            case Const(value):
                return constant(value)
            case Input(place) | Call("cell", (Input(place),)):
                return Code(self._module.columns[place])
            case Var(name):
                return self._renamed.get(name, Code(name))
        assert isinstance(expr, Call)
        if expr in self._known:
            return self._known[expr]
        code = Code(self._code(expr))
        is_test = step_name(expr) in ("fits", "holds")
        if not self._is_inline and (
            expr in self._shared or (len(code) > _LONGEST_STEP and not is_test)
        ):
            code = self._known[expr] = self._step(step_name(expr), code)
        return code

    def _named(self, expr: Expr) -> Code:
        code = self._value(expr)
        if not self._is_inline and isinstance(expr, Call):
            code = self._known[expr] = self._step(step_name(expr), code)
        return code

    def _code(self, call: Call) -> str:
        name, args = call.operator, call.args
        if name in ("not", "and", "or", "not_null", "matches"):
            return self._test(call)
        if name == "cell":
            return self._value(call)
        if name in expressions.WITH_CONSTANTS or name == "last_century":
            is_named = name in expressions.REPEAT_THEIR_ARGUMENT or name == "format_number"
            first = self._named(args[0]) if is_named else self._value(args[0])
            if name == "last_century":
                return expressions.TEMPLATES[name].format(first)
            return expressions.WITH_CONSTANTS[name](first, *map(literal, args[1:]))
        match call:
            case Call("from_unix", (Call("parse_number", (text, _, Const(0))),)):
                return f"datetime.fromtimestamp(int({self._value(text)}), UTC)"
            case Call("substring", (text, start, stop)):
                first = "" if start == Const(0) else self._value(start)
                last = "" if stop == Call("length", (text,)) else self._value(stop)
                return f"{self._value(text):atom}[{first}:{last}]"
        if name == "translate":
            table = f"str.maketrans({self._value(args[1])}, {self._value(args[2])})"
            return (
                f"{self._value(args[0]):atom}.translate({self._module.constant('LETTERS', table)})"
            )
        if name == "parse_number" and isinstance(args[0], Call) and args[0].operator == "if":
            self._function_names[args[0]] = "plain_number"
        if name in expressions.TEMPLATES:
            return expressions.TEMPLATES[name].format(*map(self._value, args))
        if name in expressions.HELPERS:
            self._module.functions += {expressions.HELPERS[name]}.difference(self._module.functions)
            return f"{name}({self._value(args[0])})"
        if name in ("find_all", "replace_pattern"):
            return expressions.with_pattern(call, self._value(args[0])) or ""
        if name == "concat":
            return self._concat(args)
        if name in ("map", "filter", "substitute"):
            return self._loop(call)
        return self._partial(call)

    def _concat(self, args: Sequence[Expr]) -> str:
        pieces: list[Code | str] = []
        # A choice may use the steps of other pieces, so those come first.
        is_choice = [isinstance(arg, Call) and arg.operator == "if" for arg in args]
        for arg, is_late in zip(args, is_choice, strict=True) if any(is_choice) else ():
            if not is_late and isinstance(arg, Call) and not self._is_one_expression(arg):
                self._known[arg] = self._value(arg)
        for arg in args:
            piece = literal(arg) if isinstance(arg, Const) else self._value(arg)
            if len(args) > 2 and expressions.f_string([piece]) is None:
                piece = piece if self._is_inline else self._step(step_name(arg), piece)
            pieces.append(piece)
        codes = (piece if isinstance(piece, Code) else constant(piece) for piece in pieces)
        return expressions.f_string(pieces) or " + ".join(f"{code:sum}" for code in codes)

    def _loop(self, call: Call) -> str:
        source, function = self._value(call.args[0]), call.args[-1]
        assert isinstance(function, Lambda)
        (item,), body = function.params, function.body
        known, self._known = self._known, {}
        with self._inline():
            code = self._test(body) if call.operator == "filter" else self._maybe(body, "convert")
        self._known = known
        if call.operator == "filter":
            return f"[{item} for {item} in {source:or} if {code:or}]"
        if call.operator == "map":
            items = f"[{code} for {item} in {source:or}]"
            if may_be_null(body):
                self._unless(f"None in {(items := self._step('items', items))}")
            return items
        pattern = expressions.pattern(call.args[1])
        if may_be_null(body):
            self._unless(f"any({code:sum} is None for {item} in re.findall({pattern}, {source}))")
        known, self._known = self._known, {}
        self._renamed[item] = Code(f"{item}[0]")
        with self._inline():
            code = self._maybe(body, "convert")
        self._known = known
        del self._renamed[item]
        return f"re.sub({pattern}, lambda {item}: {code}, {source})"

    def _partial(self, call: Call) -> str:
        """The operations that may have no value, and the choices."""
        match call:
            case Call("field", (text, separator, Const(1 | -1 as n))):
                return f"{self._value(text):atom}.split({self._value(separator)})[{index(n)}]"
            case Call("field", (text, separator, Const(n))):
                return self._item(Call("split", (text, separator)), n, "parts")
            case Call("word", (text, Const(n))):
                return self._item(Call("find_all", (text, Const(r"\S+"))), n, "words")
            case Call("item", (items, Const(n))):
                return self._item(items, n, step_name(items))
            case Call("extract", (text, pattern, Const(group), _)):
                return f"{self._sure_match(text, pattern)}[{group}]"
            case Call("parse_date", (text, format)):
                code = f"datetime.strptime({self._value(text)}, {self._value(format)})"
                code += ".replace(tzinfo=UTC)"
                if self._catches:
                    return code
                with self._block("try:"):
                    date = self._step("date", code)
                self._add("except ValueError:", "    return None")
                return date
            case Call("when", (test, value)):
                self._require(test)
                return self._value(value)
            case Call("if", (test, then, otherwise)) if self._is_one_expression(call):
                condition = self._test(test)
                with self._inline():
                    return f"{self._value(then):or} if {condition:or} else {self._value(otherwise)}"
            case Call("lookup", (_, default, *_)) if default != NULL:
                return self._last(call)
        is_short = _is_table(call) or call.operator in ("nonempty", "null")
        value = self._step(step_name(call), self._last(call) if is_short else self._maybe(call))
        if may_be_null(call):
            self._unless(f"{value} is None")
        self._known[call] = value
        return value

    def _item(self, items: Expr, n: int, name: str) -> str:
        if items not in self._known:
            self._known[items] = self._step(name, self._value(items))
        own, least = self._known[items], Call("size", (items, Const(abs(n))))
        if least not in self._known:
            self._unless(f"len({own}) < {abs(n)}" if abs(n) > 1 else f"not {own}")
            self._known |= {
                Call("size", (items, Const(m + 1))): own for m in range(min(abs(n), 20))
            }
        return f"{own}[{index(n)}]"


def _is_table(expr: Expr) -> bool:
    is_lookup = isinstance(expr, Call) and expr.operator == "lookup"
    return is_lookup and all(isinstance(arg, Const) for arg in expr.args[2:])  # type: ignore[union-attr]


def _is_one_step(guarded: Expr) -> bool:
    return not may_be_null(unguarded(guarded)[0])


def row_function(program: Program, value: Expr, name: str) -> list[str]:
    """The definitions of a function for one row, and of all that it uses."""
    own = _Module(program)
    lines = _Body(own, value).lines
    used = [own.columns[place] for place in inputs_of(value)]
    if len(used) == 1 and not _gives_on_blank(program):
        head = f"    if not {used[0]}:"
        is_merged = lines[0].startswith("    if ") and lines[1].strip() == "return None"
        joined = f"    if not {used[0]} or {Code(lines[0][7:-1]):or}:" if is_merged else ""
        lines = (
            [joined, *lines[1:]] if 0 < len(joined) <= 88 else [head, "        return None", *lines]
        )
    else:
        lines = [*(f'    {column} = {column} or ""' for column in used), *lines]
    parameters = ", ".join(f"{column}: str | None" for column in own.columns)
    function = [f"def {name}({parameters}) -> str | None:", *summary(program), *lines]
    constants = [f"{name} = {code}" for code, name in own.constants.items()]
    return ["", *constants, *own.functions, "\n".join(function)]


def _gives_on_blank(program: Program) -> bool:
    return program(*[""] * len(program.columns)) is not None


def _write(program: Program, facts: Collection[Fact]) -> str:
    value, note = source_for(program, DIALECT, facts)
    return formatted(module(note.replace("null", "None"), row_function(program, value, FUNCTION)))


def loaded(code: str) -> Any:
    """The function that an exported module defines."""
    names: dict[str, Any] = {}
    exec(code, names)
    return names[FUNCTION]


def _run(job: Job) -> Outputs:
    return list(starmap(loaded(job.code), job.rows))


TARGET = Target(_write, one_by_one(_run), lambda: True)
