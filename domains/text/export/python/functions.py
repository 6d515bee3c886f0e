"""Compiles a lowered program to Python functions, in which a null becomes an early return."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from synthmill.domains.text.computed.functions import Function
from synthmill.domains.text.export.python import expressions
from synthmill.domains.text.export.python.copying import copied, failures
from synthmill.domains.text.export.python.lines import Lines
from synthmill.domains.text.export.python.naming import (
    Scope,
    StepNames,
    is_test,
    step_name,
    table_name,
    variable_for,
)
from synthmill.domains.text.export.python.syntax import (
    IMPORTS,
    Code,
    Copied,
    constant,
    dictionary,
    index,
    literal,
    shared,
    summary,
)
from synthmill.domains.text.lowering.digits import most_digits
from synthmill.domains.text.lowering.operations import (
    NULL,
    is_partial,
    may_be_null,
    negated,
    offset_floor,
)
from synthmill.domains.text.operators.dates.arithmetic import months_later, workdays_later
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import FUNCTION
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

_TYPES = dict.fromkeys(("date", "start"), "datetime")
_TYPES |= dict.fromkeys(("number", "rounded", "whole", "remainder", "magnitude"), "Decimal")
_TESTS = "not", "and", "or", "not_null", "matches"
_LONGEST_STEP = 60  # A longer expression gets a name before it is used in another.
_LONGEST_F_STRING = 72  # Black can't break one.
_USUAL_DIGITS = 28  # Python's decimals have this many, unless a program asks for more.
_SHIFTERS: dict[str, Callable[..., Any]] = {"month": months_later, "workday": workdays_later}
# By the type that a conversion takes or gives, the code that makes or unmakes it.
_TO_TYPE = {int: "int({0})", float: "float({0})", date: "{0:atom}.date()"}
_TO_TYPE[datetime] = "{0:atom}.replace(tzinfo=None)"
_FROM_TYPE = {
    float: "Decimal(repr({0}))",
    date: "datetime({0}.year, {0}.month, {0}.day, tzinfo=UTC)",
    datetime: "{0}.replace(microsecond=0, tzinfo=UTC)",
}


def row_function(program: Program, value: Expr, scope: Scope) -> list[str]:
    """The definitions of a function for one row, and of all that it uses."""
    module = _Module(program, value, scope)
    lines, used = Lines(module.names), [module.columns[place] for place in inputs_of(value)]
    blank, missing = (program(*[cell] * len(program.columns)) for cell in ("", None))
    if len(used) == 1 and blank is None:
        lines.give_up_if(f"not {used[0]}")
    else:
        # The guards turn an empty row away only if it would give some text.
        if is_checked := bool(used) and blank == "" and missing is None:
            lines.give_up_if(" and ".join(f"{column} is None" for column in used))
        if not is_checked or len(used) > 1:
            lines.add(*(f'{column} = {column} or ""' for column in used))
    parameters = ", ".join(f"{column}: str | None" for column in module.columns)
    head = f"def {scope.function}({parameters}) -> str | None:"
    function = "\n".join([head, *summary(program), *_Body(module, lines, value).finished()])
    constants = [f"{name} = {code}" for code, name in module.constants.items()]
    return ["", *constants, *module.copies, *module.functions, function]


class _Module:
    """The constants of an export, and its functions other than the main one."""

    def __init__(self, program: Program, value: Expr, scope: Scope) -> None:
        own = ["item", "item2", "item3", "kept", "match", *expressions.HELPERS]
        functions = dict.fromkeys(filter(None, map(_function_for, walk(value))))
        by_name = dict[str, list[str]]()
        for copies in map(copied, functions):
            for name in {copy.name for copy in copies}:
                codes = [copy.code for copy in copies if copy.name == name]
                is_taken = name in (*own, FUNCTION, scope.function, *scope.defined.values()) or (
                    name in IMPORTS and "import " not in codes[0]
                )
                if by_name.setdefault(name, codes) != codes or is_taken:
                    raise CannotExport(f"a conversion's module has another meaning for `{name}`")
        self.copies = [*dict.fromkeys(Copied(c.code) for each in functions for c in copied(each))]
        scope.taken.update(by_name)
        self.names, self._scope = scope.names(own), scope
        self.columns = [self.names.new(variable_for(column.name)) for column in program.columns]
        self.constants: dict[str, str] = {}  # Their names, by their code.
        self.functions: list[str] = []
        self._defined: dict[Expr, str] = {}
        self.name_of = StepNames(value, self.columns)
        calls = (e for e in walk(value) if isinstance(e, Call))
        sought = {literal(e.args[1]) for e in calls if e.operator in ("matches", "extract")}
        long = list(filter(expressions.is_worth_a_name, sought))
        counts = Counter(map(expressions.pattern_name, long))
        # Patterns that only a number would tell apart are clearer where they are used.
        self.compiled = {each for each in long if counts[expressions.pattern_name(each)] == 1}

    def constant(self, name: str, code: str) -> str:
        self.constants[code] = self._scope.define(name, code, self.names)
        return self.constants[code]

    def call_of(self, expr: Expr, name: str, items: Mapping[str, str]) -> Code:
        """Defines a function that gives the value or None. `items` is the code for variables."""
        given = [*(self.columns[place] for place in inputs_of(expr)), *sorted(free_variables(expr))]
        if expr not in self._defined:
            parameters = ", ".join(f"{each}: str" for each in given)
            result = "object" if is_test(expr) else _TYPES.get(step_name(expr), "str")
            result += " | None" * may_be_null(expr)
            body = _Body(self, Lines(self.names), expr).finished()
            code = "\n".join([f"({parameters}) -> {result}:", *body])
            own = self._defined[expr] = self._scope.define(name, code, self.names)
            self.functions += {f"def {own}{code}"}.difference(self.functions)
        return Code(f"{self._defined[expr]}({', '.join(items.get(name, name) for name in given)})")


class _Body:
    """The statements of one function."""

    def __init__(self, module: _Module, lines: Lines, value: Expr) -> None:
        self._module, self._lines, self._result = module, lines, value
        self._shared, calls = shared(value), [e for e in walk(value) if isinstance(e, Call)]
        self._extracted = {call.args[:2] for call in calls if call.operator == "extract"}
        # What the statements so far have worked out, and which of their tests are sure to hold.
        self._known: dict[Expr, Code] = {}
        self._holding: set[Expr] = set()
        self._items: dict[str, Code] = {}  # The code for a loop's variable, if it isn't its name.
        self._is_inline = False
        # A function that only tries several layouts of a date has one handler for them all.
        parses = {call for call in calls if call.operator == "parse_date"}
        self._is_caught = len(parses) > 1 and step_name(value) == "date"

    def finished(self) -> list[str]:
        digits = most_digits(self._result, has_exponents=True)
        wider = self._lines.block(f"with localcontext(prec={digits}):")
        with (
            wider if digits > _USUAL_DIGITS else nullcontext(),
            self._lines.catching() if self._is_caught else nullcontext(),
        ):
            self._return(self._result)
        return self._lines.finished()

    @contextmanager
    def _scope(self, is_inline: bool) -> Iterator[None]:
        """For code that runs only sometimes, or many times. If inline, it adds no statements."""
        before = dict(self._known), set(self._holding), dict(self._items), self._is_inline
        self._is_inline = is_inline
        yield
        self._known, self._holding, self._items, self._is_inline = before

    def _return(self, expr: Expr) -> None:
        match expr:
            case Call("when", (test, value)) if not self._is_caught or may_be_null(test):
                self._require(test)
                self._return(value)
            case Call("if" | "when", (test, then, *rest)):
                self._branch(self._test(test), then, test)
                self._return(rest[0] if rest else NULL)
            case Call("coalesce", (first, second)):
                own = self._lines.step(self._module.name_of(first), self._maybe(first))
                self._lines.add(f"if {own} is not None:", f"    return {own}")
                self._return(second)
            case Call("lookup", (key, _, *pairs)) if not _is_table(expr):
                own = self._lines.step("key", self._value(key))
                for known, then in zip(pairs[::2], pairs[1::2], strict=True):
                    self._branch(f"{own} == {self._value(known)}", then)
                self._return(NULL)
            case Call("call", (Const(function), *args)) if function.result is str:
                code = self._call(function, args)
                with self._lines.catching(failures(function)):
                    self._lines.add(f"return {code}")
            case Call("lookup" | "nonempty" | "null" | "extract"):
                self._lines.add(f"return {self._value_or_none(expr)}")
            case _:
                self._lines.add(f"return {self._value(expr)}")

    def _branch(self, test: str, then: Expr, *holding: Expr) -> None:
        with self._lines.branch(test), self._scope(False):
            self._holding.update(holding)
            self._return(then)

    def _value_or_none(self, call: Call) -> str:
        """The code for a call that needs no statement of its own, though its arguments may."""
        match call:
            case Call("lookup", (key, default, *pairs)):
                table = self._module.constant(table_name(call), dictionary(pairs))
                rest = "" if default == NULL else f", {self._value(default)}"
                return f"{table}.get({self._value(key)}{rest})"
            case Call("nonempty", (text,)):
                return f"{self._value(text):and} or None"
            case Call("extract", (text, pattern, Const(group), _)):
                found = self._found(test := Call("matches", (text, pattern)))
                return f"{found}[{group}]" + f" if {found} else None" * (test not in self._holding)
        return "None"

    def _require(self, test: Expr) -> None:
        """Adds the statements that return None unless the test holds."""
        match test:
            case _ if test in self._holding:
                return
            case Call("and", tests):
                for each in tests:
                    self._require(each)
            case Call("not_null", (value,)):
                self._named(value)
            case _:
                self._lines.give_up_if(self._test(negated(test)))
        self._holding.add(test)

    def _found(self, test: Call) -> Code:
        """A pattern's match, which has a name if its groups are read."""
        if test not in self._known:
            source = literal(test.args[1])
            define = self._module.constant if source in self._module.compiled else None
            code = expressions.search(self._value(test.args[0]), source, define)
            if self._is_inline or test.args not in self._extracted:
                return code
            self._known[test] = self._lines.step("found", code)
        return self._known[test]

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
                return Code(f" {name} ".join(f"{self._maybe(each):not}" for each in tests))
            case Call("not_null", (value,)):
                return Code(f"{self._maybe(value):sum} is not None")
            case Call("matches"):
                return self._found(test)
        return self._value(test)

    def _is_one_expression(self, expr: Expr, is_branch: bool = False) -> bool:
        """Whether it takes no statement, given the steps so far. Nested choices read better so."""
        match expr:
            case _ if expr in self._known:
                return True
            case Call("if", parts):
                return not is_branch and all(self._is_one_expression(p, True) for p in parts)
            case Call("lookup", (key, default, *_)):
                return default != NULL and self._is_one_expression(key, is_branch)
            case Call("and" | "or" | "not_null" | "coalesce" as name):
                return name != "coalesce"
        parts = parts_of(expr)
        return not is_partial(expr) and all(self._is_one_expression(p, is_branch) for p in parts)

    def _maybe(self, expr: Expr, name: str = "") -> Code:
        """An expression that gives the value or None, and adds no statement."""
        if self._is_one_expression(expr):
            with self._scope(True):
                return self._value(expr)
        kind = step_name(expr)
        name = name or (
            kind if is_test(expr) else f"{'read' if kind in _TYPES else 'choose'}_{kind}"
        )
        return self._module.call_of(expr, name, self._items)

    def _value(self, expr: Expr) -> Code:
        """An expression for the value, after the statements that return if there is none."""
        match expr:
            case Const(value):
                return constant(value)
            case Input(place) | Call("cell", (Input(place),)):
                return Code(self._module.columns[place])
            case Var(name):
                return self._items.get(name, Code(name))
        assert isinstance(expr, Call)
        if expr.operator in _TESTS:
            return self._test(expr)
        code = self._known.get(expr) or Code(self._code(expr))
        is_long = len(code) > _LONGEST_STEP and not is_test(expr)
        return self._keep(expr, code) if is_long or expr in self._shared else code

    def _named(self, expr: Expr, name: str = "") -> Code:
        return (
            self._keep(expr, self._value(expr), name)
            if isinstance(expr, Call)
            else self._value(expr)
        )

    def _keep(self, expr: Expr, code: Code, name: str = "") -> Code:
        if not self._is_inline:
            code = self._known[expr] = self._lines.step(name or self._module.name_of(expr), code)
        return code

    def _code(self, call: Call) -> str:
        match call:
            case Call("from_unix", (Call("parse_number", (text, _, Const(0))),)):
                return f"datetime.fromtimestamp(int({self._value(text)}), UTC)"
            case Call("parse_number", (Call("if") as text, *_)) if not self._is_one_expression(
                text
            ):
                self._optional(text, self._maybe(text, "plain_number"))
                return f"Decimal({self._value(text)})"
            case Call("format_number", (Call("as_number", (count, _)), Const(0), Const(False))):
                return f"str({self._value(count)})"
            case Call(
                "pad", (Call("format_number", (number, places, Const(False))), width, Const("0"))
            ):
                return self._formatted(number, literal(places), False, literal(width))
            case Call("format_number", (number, Const(places), Const(is_grouped))):
                return self._formatted(number, places, is_grouped)
            case Call("timestamp", (Const(iso),)):
                code = expressions.timestamp(iso, "tzinfo=UTC")
                return self._module.constant("DATE", code)
            case Call("add_time") if floor := offset_floor(call):
                return expressions.floor_time(self._named(floor[0]), *floor[1:])
            case Call("add_time" | "shift", (start, count, Const(unit))) if (
                function := _function_for(call)
            ) or call.operator == "shift":
                steps = self._value(count) if isinstance(count, Const) else self._integer(count)
                if function:
                    return f"{function.__name__}({self._value(start)}, {steps})"
                return f"{self._value(start):sum} + timedelta({unit}s={steps})"
            case Call("call", (Const(function), *args)):
                return self._keep(call, Code(self._conversion(function, args)))
            case Call("nonzero", (number,)):
                self._lines.give_up_if(f"not {(own := self._named(number))}")
                self._known[call] = own
                return own
            case Call("join_filled", (separator, *texts)):
                filled = f"filter(None, [{', '.join(map(self._value, texts))}])"
                return f"{self._value(separator)}.join({filled})"
            case Call("substring", (text, start, stop)):
                first = "" if start == Const(0) else self._value(start)
                last = "" if stop == Call("length", (text,)) else self._value(stop)
                return f"{self._value(text):atom}[{first}:{last}]"
            case Call("translate", (text, old, new)):
                table = f"str.maketrans({self._value(old)}, {self._value(new)})"
                return (
                    f"{self._value(text):atom}.translate({self._module.constant('LETTERS', table)})"
                )
            case Call("round", (number, Const(places))):
                unit = f'Decimal("0.{"1".zfill(places)}")' if places else "Decimal(1)"
                unit = self._module.constant("STEP", unit) if places else unit
                return f"{self._value(number):atom}.quantize({unit}, ROUND_HALF_UP)"
            case Call("concat", pieces):
                return self._concat(pieces)
            case Call("map" | "filter" | "substitute", (source, *_, Lambda((item,), body))):
                return self._loop(call, self._value(source), item, body)
            case Call(name, (first, *rest)) if name in expressions.WITH_CONSTANTS:
                own = self._named(first) if name in expressions.TAKE_A_NAME else self._value(first)
                return expressions.WITH_CONSTANTS[name](own, *map(literal, rest))
            case Call(name, args) if name in expressions.TEMPLATES:
                helper = expressions.HELPERS.get(name)
                self._module.functions += (
                    [helper] if helper and helper not in self._module.functions else []
                )
                return expressions.TEMPLATES[name].format(*map(self._value, args))
        return self._partial(call)

    def _formatted(self, number: Expr, places: int, is_grouped: bool, width: int = 0) -> str:
        code = self._value(number)
        code = code if expressions.fits_in_f_string(code) else self._keep(number, code)
        return expressions.format_number(code, places, is_grouped, width)

    def _integer(self, number: Expr) -> str:
        match number:
            case Call("as_number", (count, _)):
                return self._value(count)
        return f"int({self._value(number)})"

    def _call(self, function: Function, args: Sequence[Expr]) -> str:
        count = len(args) - len(function.constants)
        types = function.sources * count if function.is_variadic else function.sources
        codes = [self._source(arg, type) for arg, type in zip(args[:count], types, strict=True)]
        for parameter, arg in zip(function.constants, args[count:], strict=True):
            is_keyword = parameter.kind is not parameter.POSITIONAL_ONLY
            codes.append(f"{parameter.name}=" * is_keyword + self._value(arg))
        return f"{function.name}({', '.join(codes)})"

    def _conversion(self, function: Function, args: Sequence[Expr]) -> str:
        code = self._call(function, args)
        with self._lines.catching(failures(function)):
            own = self._lines.step(step_name(Call("call", (Const(function),))), code)
        if function.may_give_none:
            self._lines.give_up_if(f"{own} is None")
        if function.result is float:
            self._lines.give_up_if(f"not isfinite({own})")
        return _FROM_TYPE.get(function.result, "{0}").format(own)

    def _source(self, value: Expr, type: Any) -> str:
        if type is int:
            return self._integer(value)
        if type is Decimal and not _is_as_read(value):
            # A function may look at the zeros at the end, which the engine's arithmetic drops.
            return f"+{self._value(value):atom}.normalize()"
        return _TO_TYPE.get(type, "{0}").format(self._value(value))

    def _concat(self, args: Sequence[Expr]) -> str:
        if any(isinstance(arg, Call) and arg.operator == "if" for arg in args):
            # A choice may use the steps of the other pieces, so those come first.
            for arg in args:
                if (
                    isinstance(arg, Call)
                    and arg.operator != "if"
                    and not self._is_one_expression(arg)
                ):
                    self._known[arg] = self._value(arg)
        pieces = [literal(arg) if isinstance(arg, Const) else self._value(arg) for arg in args]
        for place, arg in enumerate(args if len(args) > 2 else ()):
            if expressions.f_string([pieces[place]]) is None:
                pieces[place] = self._keep(arg, pieces[place])
        whole = expressions.f_string(pieces)
        if whole and len(whole) > _LONGEST_F_STRING:
            pieces = [
                self._keep(arg, piece) if isinstance(arg, Call) and '"' in piece else piece
                for arg, piece in zip(args, pieces, strict=True)
            ]
            whole = expressions.f_string(pieces)
        codes = (piece if isinstance(piece, Code) else constant(piece) for piece in pieces)
        is_short = whole and len(whole) <= _LONGEST_F_STRING
        return whole if whole and is_short else " + ".join(f"{code:sum}" for code in codes)

    def _loop(self, call: Call, source: Code, item: str, body: Expr) -> str:
        def for_item(code: str) -> Code:
            with self._scope(True):
                self._known, self._items[item] = {}, Code(code)
                return self._maybe(body, "convert")

        if call.operator == "filter":
            return f"[{item} for {item} in {source:or} if {for_item(item):or}]"
        if call.operator == "map":
            items = f"[{for_item(item)} for {item} in {source:or}]"
            if may_be_null(body):
                self._lines.give_up_if(f"None in {(items := self._lines.step('items', items))}")
            return items
        pattern = expressions.pattern(literal(call.args[1]))
        if may_be_null(body):
            matches = f"re.findall({pattern}, {source})"
            self._lines.give_up_if(f"any({for_item(item):sum} is None for {item} in {matches})")
        return f"re.sub({pattern}, lambda {item}: {for_item(f'{item}[0]')}, {source})"

    def _partial(self, call: Call) -> str:
        """The operations that may have no value, and the choices."""
        match call:
            case Call("field", (text, separator, Const(1 | -1 as n))):
                return f"{self._value(text):atom}.split({self._value(separator)})[{index(n)}]"
            case Call("field", (text, separator, Const(n))):
                return self._item(Call("split", (text, separator)), n)
            case Call("word", (text, Const(n))):
                return self._item(Call("find_all", (text, Const(r"\S+"))), n, "words")
            case Call("item", (items, Const(n))):
                return self._item(items, n)
            case Call("extract", (text, pattern, *_)):
                self._require(Call("matches", (text, pattern)))
                return self._value_or_none(call)
            case Call("parse_date", args):
                code = Code(expressions.STRPTIME.format(*map(self._value, args)))
                with nullcontext() if self._is_caught else self._lines.catching():
                    return code if self._is_caught else self._keep(call, code)
            case Call("when", (test, value)):
                self._require(test)
                return self._value(value)
            case Call("if", (test, then, otherwise)) if self._is_one_expression(call):
                condition = self._test(test)
                with self._scope(True):
                    return f"{self._value(then):or} if {condition:or} else {self._value(otherwise)}"
            case Call("lookup", (_, default, *_)) if default != NULL:
                return self._value_or_none(call)
            case Call("nonempty", (text,)):
                self._lines.give_up_if(f"not {(own := self._named(text))}")
                self._known[call] = own
                return own
        is_short = _is_table(call) or call.operator == "null"
        return self._optional(call, self._value_or_none(call) if is_short else self._maybe(call))

    def _optional(self, expr: Expr, code: str) -> Code:
        own = self._known[expr] = self._lines.step(self._module.name_of(expr), code)
        if may_be_null(expr):
            self._lines.give_up_if(f"{own} is None")
        return own

    def _item(self, items: Expr, n: int, name: str = "") -> str:
        own, size = self._named(items, name), Call("size", (items,))
        self._require(Call("at_least", (size, Const(abs(n)))))
        self._holding.update(Call("at_least", (size, Const(m))) for m in range(1, min(abs(n), 20)))
        return f"{own}[{index(n)}]"


def _function_for(expr: Expr) -> Callable[..., Any] | None:
    """The function whose source an operation calls, if any."""
    match expr:
        case Call("call", (Const(conversion), *_)):
            function: Callable[..., Any] = conversion.function
            return function
        case Call("add_time", (Call("floor_month"), Const(1 | 3 | 12), _)):
            return None
        case Call("add_time" | "shift", (_, _, Const(unit))):
            return _SHIFTERS.get(unit)
    return None


def _is_as_read(number: Expr) -> bool:
    return isinstance(number, Call) and number.operator in ("parse_number", "as_number", "abs")


def _is_table(call: Call) -> bool:
    return call.operator == "lookup" and all(isinstance(arg, Const) for arg in call.args[2:])
