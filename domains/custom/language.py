"""A user's language: its operators, its types, and the grammar that they make."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, Literal, NewType, TypeVar, cast, get_origin
from warnings import warn

from synthmill.domains.custom.columns import ColumnTypes
from synthmill.domains.custom.formats import Formats, Generator
from synthmill.domains.custom.freezing import Convert, without_noise
from synthmill.domains.custom.functions import Function, UserInverse
from synthmill.domains.custom.instances import instances, may_leave, universe
from synthmill.domains.custom.invention import invent_rows
from synthmill.domains.custom.kinds import BOOLEAN, INTEGER, NUMBER, SCALARS, Kind, kind_of
from synthmill.domains.custom.tolerance import Tolerance, roundings
from synthmill.domains.custom.typecheck import CustomTypeChecker
from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.core.task import Task
from synthmill.search.deduction.spec import Constraint, Near
from synthmill.search.enumeration.grammar import WITH_LAMBDAS, Grammar
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.enumeration.productions import FunctionType, Leaf, Production
from synthmill.search.program.errors import InvalidTask, excerpt
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, Input, Row, Term
from synthmill.search.program.language import Example
from synthmill.search.program.operators import Operator, operator

T = TypeVar("T")
_ROUNDING_ERROR = 2.0**-36  # As much as other floats may differ by.
_UNREADABLE = re.compile(r'[][(),;"`]|^ (=(?![=<>~])|->)|\?\?')


@operator(1, name="if", lazy=True)
def _if(test: Callable[[], bool], then: Callable[[], T], otherwise: Callable[[], T]) -> T:
    holds: Any = test()
    return holds if holds is NO_OUTPUT else then() if holds else otherwise()  # type: ignore[return-value]


class CustomLanguage(Enumerated):
    constant_cost = variable_cost = 1
    lambda_cost = 2  # A loop is slow to try, so programs with none come a little sooner.

    def __init__(
        self,
        name: str,
        constants: Iterable[Any],
        conditional: bool,
        tolerance: float = 0,
        relative_tolerance: float = 0,
    ) -> None:
        self.name = name
        self.operators: dict[str, Operator] = {_if.name: _if} if conditional else {}
        self.formats = Formats()
        is_exact = not (tolerance or relative_tolerance)
        self.tolerance = (
            None if is_exact else Tolerance(tolerance, relative_tolerance, self.formats)
        )
        self.task_types: list[list[Kind]] = []
        self.functions: dict[str, Function] = {}
        self.own_sampler: Callable[..., Any] | None = None  # Of tasks, to train a generator on.
        self._constants: list[tuple[Kind, Any]] = []
        self._open: list[Kind] = []  # Any constant of these types may be used.
        self._kinds: list[Kind] = []  # Those that operators, constants and declarations name.
        self._columns: ColumnTypes | None = None
        self._signature: list[Kind] = []  # The types of the loaded task's inputs and output.
        for constant in constants:
            is_type = any(constant is scalar for scalar in SCALARS) or (
                isinstance(constant, NewType) and kind_of(constant).base.type in SCALARS
            )
            if not (is_type or type(constant) in SCALARS):
                raise TypeError(
                    f"a constant is a bool, int, float or str, or one of those types, unlike "
                    f"{constant!r:.60}: make it an operator with no parameters"
                )
            annotation: Any = constant if is_type else type(constant)
            kind = self._note(kind_of(annotation))
            self._open += [kind] * is_type
            self._constants += [] if is_type else [(kind, kind.freeze(constant))]
        if conditional:
            self._note(BOOLEAN)

    def add(self, function: Function, cost: int, infix: str | None) -> None:
        name = function.name
        *parameters, result = (self._note(kind).type for kind in function.signature)
        types = parameters, result
        self.functions[name] = function
        # A program must read back from its text, so such an operator prints as a call.
        is_taken = any(each.infix == infix for own, each in self.operators.items() if own != name)
        infix = None if is_taken or _UNREADABLE.search(infix or "") else infix
        self.operators[name] = Operator(name, function.guarded(), cost, infix, signature=types)

    def add_inverse(self, function: Function, new: UserInverse) -> None:
        """It replaces any inverse that takes the same arguments."""
        name = function.name
        function.inverses = [*(each for each in function.inverses if each.known != new.known), new]
        variants = roundings if self.tolerance else lambda value: [value]
        chains = tuple(each.chain(variants) for each in function.inverses)
        self.operators[name] = replace(self.operators[name], witnesses=chains)

    def add_type(
        self, kind: Kind, forms: tuple[Convert, Convert] | None, generate: Generator | None
    ) -> None:
        """`forms` are a class's reader and writer."""
        self._note(kind)
        if forms:
            self.formats.readers[kind], self.formats.writers[kind.origin] = forms
        if generate:
            self.formats.generators[kind] = generate

    def add_task_type(self, kinds: Sequence[Kind]) -> None:
        self.task_types.append(list(map(self._note, kinds)))

    def _note(self, kind: Kind) -> Kind:
        known = {
            part.name: part
            for each in (*SCALARS.values(), *self.mentioned())
            for part in each.parts()
        }
        for part in kind.parts():
            if not part.variables and known.setdefault(part.name, part) is not part:
                raise TypeError(
                    f"two types have the name {part.name}: rename one, or if the class was defined "
                    "again, define the language again too"
                )
        self._kinds, self._columns = [*dict.fromkeys([*self._kinds, kind])], None
        return kind

    def mentioned(self) -> list[Kind]:
        """The types that the language names, with those that its lambdas take and give."""
        kinds = self._kinds
        return [*kinds, *(arg for kind in kinds if kind.origin is Callable for arg in kind.args)]

    @property
    def columns(self) -> ColumnTypes:
        if self._columns is None:
            self._columns = ColumnTypes(self.mentioned(), self.formats)
        return self._columns

    @property
    def types(self) -> dict[str, Any]:  # type: ignore[override]
        return {name: kind.type for name, kind in self.columns.named.items()}

    def kind_called(self, name: str) -> Kind:
        if kind := self.columns.called(name):
            return kind
        raise ValueError(f"an input or the output has a type that {self.name} lacks")

    def _taken(self) -> set[Kind]:
        """The types that operators take, or that their lambdas do."""
        kinds = {kind for f in self.functions.values() for kind in f.parameters.values()}
        kinds |= {kind.args[-1] for kind in kinds if kind.origin is Callable}
        return kinds.union(*(variable.options for kind in kinds for variable in kind.variables))

    def _as_used(self, kind: Kind) -> Kind:
        """Whoever writes the constant 2 for operators that take only floats means 2.0."""
        taken = self._taken()
        return NUMBER if kind is INTEGER and kind not in taken and NUMBER in taken else kind

    def _usable_constants(self) -> list[tuple[Kind, Any]]:
        usable = list(self._constants)
        for kind, value in self._constants:
            if (used := self._as_used(kind)) != kind:
                with suppress(ValueError):  # It is too large for a float.
                    usable.append((used, used.freeze(value)))
        literals = (part for kind in self.mentioned() for part in kind.parts())
        return usable + [
            (k, value)
            for k in dict.fromkeys(literals)
            if k.origin is Literal
            for value in k.options
        ]

    def for_task(self, task: Task) -> "CustomLanguage":
        """The language at the types of a task's columns."""
        for cause in self.unfilled_parameters():
            warn(cause, stacklevel=1)
        *inputs, output = self._task_type(task)
        own = self.with_signature(inputs, output, is_open=False)
        if not self.tolerance and any(
            self._hides_floats(output, it.output) for it in task.examples
        ):
            own.tolerance = Tolerance(0, _ROUNDING_ERROR, self.formats)
        return own

    def unfilled_parameters(self) -> Iterator[str]:
        """Describes each parameter that takes a function which no lambda or operator can give."""
        results = {part for each in self.functions.values() for part in each.result.parts()}
        for function in self.functions.values():
            for name, kind in function.parameters.items():
                if (get_origin(kind.type) or kind.type) is Callable and kind not in results:
                    yield (
                        f"{function.name} is never used, since no lambda can be built for {name}: "
                        "write Callable[[A, B], C], with one parameter or more and supported types"
                    )

    def _hides_floats(self, kind: Kind, output: Any) -> bool:
        """The floats in a user's class are compared exactly, unless a tolerance looks inside it."""
        if any(part.base in self.formats.readers for part in kind.parts()):
            with suppress(TypeError, ValueError):  # Reading the task reports it.
                return self.formats.has_floats(self.formats.read(kind, output))
        return False

    def _task_type(self, task: Task) -> list[Kind]:
        labelled, width = [*task.examples, *(task.tests or ())], len(task.examples[0].inputs)
        rows = [*(example.inputs for example in labelled), *(task.inputs or ())]
        columns = [[row[place] for row in rows if len(row) == width] for place in range(width)]
        outputs, first = [example.output for example in labelled], task.examples[0]
        declared = [
            kinds
            for kinds in self.task_types
            if len(kinds) == width + 1
            and all(map(self.formats.fits, kinds, (*first.inputs, first.output)))
        ]

        def misfits(kinds: list[Kind]) -> int:
            pairs = zip(kinds, (*columns, outputs), strict=True)
            return sum(not self.formats.fits(kind, it) for kind, column in pairs for it in column)

        if declared:
            return min(declared, key=misfits)
        taken, given = self._taken(), {function.result for function in self.functions.values()}
        given.update(*(variable.options for kind in [*given] for variable in kind.variables))
        inputs = [self._kind(column, taken) for column in columns]
        return [*inputs, self._kind(outputs, given)]

    def _kind(self, column: Sequence[Any], useful: set[Kind]) -> Kind:
        """The type of most of a column. Whole numbers are integers if an operator uses those."""
        if not (kinds := self.columns.best(column, useful)):
            takes = " or ".join(self.types) or "nothing that JSON has"
            takes += ", or lists of those" * self.columns.is_generic
            causes = "".join(f". {cause}" for cause in self.formats.refusals(column[0]))
            raise InvalidTask(
                f"examples[0]: {self.name} takes {takes}, not {excerpt(column[0])}{causes}"
            )
        if len(kinds) > 1:
            raise InvalidTask(
                f"examples[0]: {excerpt(column[0])} may be {' or '.join(map(str, kinds))}: "
                f"{self.name} must say which, with task_type"
            )
        return kinds[0]

    def with_signature(
        self, inputs: Sequence[Kind], output: Kind, is_open: bool
    ) -> "CustomLanguage":
        """The language at these types. `is_open` allows any constant of the output's type."""
        own = copy(self)
        own._signature = [*inputs, output]
        own._open = [*self._open, *[output] * (is_open and output.base in SCALARS.values())]
        return own

    def has_every(self, kind: Kind) -> bool:
        return kind in self._open

    def swapped(self, operator: str) -> str | None:
        function = self.functions.get(operator)
        return operator if function and function.is_commutative else None

    def signature(self, examples: Sequence[Example]) -> list[str | None]:
        return [kind.name for kind in self._signature]

    def type_name(self, value: Any) -> str | None:
        return next((kind.name for kind in self.columns.best([value], ())), None)

    def has_type(self, value: Any, type: str) -> bool:
        kind = self.columns.called(type)
        return kind is not None and self.formats.fits(kind, value)

    def check_types(self, body: Expr, columns: Sequence[str]) -> None:
        checker = CustomTypeChecker(
            self.operators, self.functions, [*map(self.kind_called, columns)], None
        )
        if not self.formats.is_readable(checker.output_of(body)):
            raise ValueError(f"an input or the output has a type that {self.name} lacks")

    def read(self, value: Any, type: str) -> Any:
        return self.formats.read(self.kind_called(type), value)

    def write(self, value: Any) -> Any:
        return self.formats.write(value)

    def declaration(self, operator: str) -> str:
        if operator not in self.functions:
            return ""
        *parameters, result = self.functions[operator].signature
        return f"({', '.join(kind.name for kind in parameters)}) -> {result.name}"

    def meets(self, value: Any, expected: Any) -> bool:
        return self.tolerance.allows(expected, value) if self.tolerance else bool(value == expected)

    def constraint(self, output: Any) -> Constraint:
        if self.tolerance:
            return Near((output,), partial(self.tolerance.allows, output))
        return super().constraint(output)

    def invent_rows(self, rows: Sequence[Row]) -> list[Row]:
        return invent_rows(self._signature[:-1], rows, self.formats)

    def why_unreachable(self) -> str:
        *inputs, output = (kind.name for kind in self._signature)
        return f"its operators give no such {output} from {', '.join(inputs)}"

    def grammar(self, problem: Problem) -> Grammar:
        from synthmill.search.enumeration.coding import Interned  # NumPy is slow to import.

        def literal(kind: Kind, value: Any) -> Term:
            plain = float(value) if isinstance(value, float) else value
            return Term(Const(plain), self.constant_cost, (value,) * len(problem.rows))

        def deduced(kind: Kind, value: Any) -> Term:
            return literal(kind, without_noise(value))

        *inputs, output = self._signature
        leaves = [Leaf(k.name, self.term(Input(i), problem.rows)) for i, k in enumerate(inputs)]
        leaves += [
            Leaf(kind.name, literal(kind, value)) for kind, value in self._usable_constants()
        ]
        signatures = [function.signature for function in self.functions.values()]
        kinds = universe(signatures, self._signature, self._kinds)
        results = {part for *_, result in signatures for part in result.parts()}
        productions = []
        for name, function in self.functions.items():
            own = self.operators[name]
            for *params, result in instances(function.signature, kinds):
                if not params:
                    leaves.append(Leaf(result.name, self.term(own.call(), problem.rows)))
                    continue
                for args in product(*(_argument_types(kind, results) for kind in params)):
                    productions.append(Production(result.name, own, args, function.is_commutative))
        if _if.name in self.operators:
            names = [k.name for k in kinds if k.origin is not Callable or k in results]
            productions += [Production(t, _if, ("boolean", t, t), test=bool) for t in names]
        open_kinds = *self._open, *map(self._as_used, self._open)
        literals = {kind.name: partial(deduced, kind) for kind in open_kinds}
        coding = partial(Interned, work_of_a_call=2)
        # A value of any other type takes a call with its arguments, and then a call that uses it.
        detours = [
            cast(int, self.operators[name].cost) + max(len(function.parameters), 1) + 1
            for name, function in self.functions.items()
            if may_leave(function.signature, kinds)
        ]
        grammar = Grammar(output.name, leaves, productions, literals, coding=coding)
        grammar = grammar._replace(cheapest_unsearched=min(detours, default=INFINITY))
        return (
            grammar._replace(shares=WITH_LAMBDAS, lambda_cost=self.lambda_cost)
            if grammar.function_types
            else grammar
        )


def _argument_types(kind: Kind, results: set[Kind]) -> Iterator[str]:
    """A function is a lambda, or else a value that one of these results has."""
    if kind.origin is not Callable or any(own.match(kind, {}) for own in results):
        yield kind.name
    if kind.origin is Callable:
        yield FunctionType([arg.name for arg in kind.args[:-1]], kind.args[-1].name)
