"""The verifier's side of CEGIS (Solar-Lezama et al. 2006) for a problem's logical constraints.

A point gives a value to each declared variable, and a row gives one to each of the function's
parameters. A counterexample is a point. Where a constraint calls the function on only one row,
a point turns into a constraint on that row's output, which the search can deduce from. A
relational constraint calls it on several rows, so whole programs can only be tested against it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from synthmill.domains.sygus.operators.sorts import write_literal
from synthmill.domains.sygus.parsing.reader import Assertion, Reader
from synthmill.domains.sygus.parsing.syntax import call
from synthmill.domains.sygus.proofs.formulas import FUNCTION, Writer, applied, read_values
from synthmill.domains.sygus.proofs.points import sample_points
from synthmill.search.deduction.spec import UNASKED, Constraint, OneOf
from synthmill.search.pipeline.cegis import Impossible, Undecided
from synthmill.search.program.evaluate import Evaluator, evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr, Input, Row, walk
from synthmill.search.program.operators import Operator
from synthmill.search.skeletons.constraints import Passes, all_of
from synthmill.search.smt.z3 import Z3, Verdict

_FIRST_POINTS = 12
_GROWTH = 2  # A round adds at most this many counterexamples for each row so far.
_SAMPLE_ROWS, _RELATIONAL_POINTS = 24, 60
# An optional query gets this much work. After this many have failed, no more are made.
_QUICK_WORK, _QUICK_FAILURES = 100_000, 3


class _Group(NamedTuple):
    """The constraints that call the function on the same arguments, or all the relational ones."""

    constraints: list[Assertion]
    runs: list[Evaluator]  # Each takes a point, followed by the function.
    calls: list[list[Evaluator]]  # The arguments of each call of the function.
    is_nested: bool  # True if a call of the function is inside another's arguments.

    @property
    def is_relational(self) -> bool:
        return len(self.calls) != 1

    def holds(self, point: Row, function: Callable[[Row], Any]) -> Any:
        """Returns NO_OUTPUT if the answer rests on a value that is unspecified or past a limit."""
        holds: Any = True
        for run in self.runs:
            if (own := run((*point, function))) is NO_OUTPUT:
                return own
            if (holds := holds & own) is False:
                break
        return holds


class SygusSpec:
    def __init__(self, read: Reader, z3: Z3) -> None:
        assert read.function
        self._read, self._function, self._z3 = read, read.function, z3
        self._sorts = [variable.sort for variable in read.variables.values()]
        self._writer = Writer(read.symbols, read.unknown)
        self._groups = list(self._grouped())
        self._samples = sample_points(self._sorts, read.constants)
        self._examples = dict(read.examples)
        self._points: list[tuple[_Group, Row]] = []
        self._constraints: dict[Row, Constraint] = {}
        self._failures_left = _QUICK_FAILURES
        z3.tell(*self._writer.definitions())

    def constraints(self) -> dict[Row, Constraint]:
        if self._constraints:
            return self._constraints
        for row, output in islice(self._examples.items(), _FIRST_POINTS):
            self._constraints[row] = OneOf((output,))
        for point in self._samples[:_FIRST_POINTS]:
            for group in self._groups:
                if not group.is_relational:
                    self._learn(group, point, None)
        if not self._constraints:
            self._constraints[self._some_rows[0]] = UNASKED
        return self._constraints

    def holds(self, program: Expr) -> bool:
        run = evaluator(program, self._read.symbols.operators)
        shown = (row for row in self._constraints if row in self._examples)
        return all(run(row) == self._examples[row] for row in shown) and all(
            self._passes(group, point, run) for group, point in reversed(self._points)
        )

    def prove(self, program: Expr) -> bool:
        """Checks relational constraints last, because the search can deduce nothing from them."""
        run, most = evaluator(program, self._read.symbols.operators), self._most_new
        if wrong := [row for row, output in self._examples.items() if run(row) != output][:most]:
            for row in wrong:
                self._ask(row, OneOf((self._examples[row],)))
            return False
        for group in self._groups:
            failing = (point for point in self._samples if not self._passes(group, point, run))
            if list(islice((p for p in failing if self._learn(group, p, run)), most)):
                return False
            if (point := self._counterexample(group, program)) is not None:
                if self._passes(group, point, run) or not self._learn(group, point, run):
                    raise Undecided(
                        "the constraints rest on a division by zero, or on a value past a limit"
                        + self._named(point)
                    )
                return False
        return True

    def facts(self) -> list[str]:
        """Returns assertions for Z3 of the constraints at the counterexamples so far."""
        return [f"(assert {self._at(group, point)})" for group, point in self._points]

    def _passes(self, group: _Group, point: Row, run: Evaluator) -> bool:
        self._z3.budget.check()
        return _is_true(group.holds(point, run))

    @property
    def _most_new(self) -> int:
        return max(1, int(_GROWTH * len(self._constraints)))

    def _counterexample(self, group: _Group, program: Expr) -> Row | None:
        names = [f"x{place}" for place in range(len(self._sorts))]
        commands = [
            self._defined_as(program),
            *(f"(declare-const {n} {sort})" for n, sort in zip(names, self._sorts, strict=True)),
            f"(assert (not {self._formula(group)}))",
        ]
        verdict = self._z3.check("\n".join(commands), names, hard=True)
        if verdict.is_satisfiable is None:
            raise Undecided("Z3 gave up on the proof")
        point = read_values(verdict.values) if verdict.is_satisfiable else None
        if verdict.is_satisfiable and point is None:
            raise Undecided("the counterexample has a value past a limit")
        return point

    def _learn(self, group: _Group, point: Row, run: Evaluator | None) -> bool:
        """Adds a counterexample. Returns False if the constraints can't be evaluated there."""
        self._z3.budget.check()
        if group.is_relational:
            assert run
            return self._learn_relational(group, point, run)
        row = tuple(arg(point) for arg in group.calls[0])
        if NO_OUTPUT in row or (constraint := self._constraint(group, point)) is None:
            return False
        if constraint is not UNASKED:
            self._ask(row, constraint)
        self._points.append((group, point))
        return True

    def _learn_relational(self, group: _Group, point: Row, run: Evaluator) -> bool:
        """Adds every row that the function is called on, for observational equivalence to use."""
        rows = [tuple(arg((*point, run)) for arg in args) for args in group.calls]
        rows = [row for row in rows if NO_OUTPUT not in row]
        if group.holds(point, run) is NO_OUTPUT and NO_OUTPUT not in map(run, rows):
            return False
        rows += self._some_rows if group.is_nested else []
        self._constraints |= {row: self._constraints.get(row, UNASKED) for row in rows}
        if not any(own is group for own, _ in self._points):
            self._check_satisfiable(group)
        self._points.append((group, point))
        return True

    def _check_satisfiable(self, group: _Group) -> None:
        args = " ".join(map(str, self._function.parameters.values()))
        facts = (
            f"(assert {self._at(group, point)})" for point in self._samples[:_RELATIONAL_POINTS]
        )
        posed = f"(declare-fun {FUNCTION} ({args}) {self._function.sort}) {' '.join(facts)}"
        if self._quick_check(posed).is_satisfiable is False:
            raise self._impossible(group)

    def _constraint(self, group: _Group, point: Row) -> Constraint | None:
        def verdict_on(value: Any) -> Any:
            return group.holds(point, lambda _: value)

        def test(value: Any) -> Any:
            return False if (holds := verdict_on(value)) is NO_OUTPUT else holds

        if _is_true(verdict_on(NO_OUTPUT)):
            return UNASKED
        sort, result = self._function.sort, f"(declare-const r {self._function.sort})"
        posed = f"{result} {self._defined_as('r')} (assert {self._at(group, point)})"
        verdict = self._quick_check(posed, "r")
        if verdict.is_satisfiable is False:
            raise self._impossible(group, self._named(point))
        if not (values := read_values(verdict.values)) or not test(values[0]):
            is_open = all(verdict_on(value) is NO_OUTPUT for value in self._some_results)
            return None if is_open else Passes(test)
        other = f"(assert (distinct r {write_literal(values[0], sort)}))"
        is_alone = self._quick_check(posed + other).is_satisfiable is False
        return OneOf(values) if is_alone else Passes(test)

    def _quick_check(self, commands: str, *names: str) -> Verdict:
        """Makes a query that only speeds the search up, and so may be given up."""
        verdict = (
            self._z3.check(commands, names, _QUICK_WORK) if self._failures_left else Verdict(None)
        )
        self._failures_left -= bool(self._failures_left and verdict.is_satisfiable is None)
        return verdict

    @cached_property
    def _some_rows(self) -> list[Row]:
        sorts = list(self._function.parameters.values())
        return sample_points(sorts, self._read.constants)[:_SAMPLE_ROWS]

    @cached_property
    def _some_results(self) -> list[Any]:
        points = sample_points([self._function.sort], self._read.constants)
        return [value for (value,) in points[:_FIRST_POINTS]]

    def _ask(self, row: Row, constraint: Constraint) -> None:
        given = OneOf((self._examples[row],)) if row in self._examples else UNASKED
        if (merged := all_of([constraint, given, self._constraints.get(row, UNASKED)])) is None:
            shown = applied(self._function.name, row, self._function.parameters.values())
            raise Impossible(f"the constraints leave no value for {shown}")
        self._constraints[row] = merged

    def _impossible(self, group: _Group, at: str = "") -> Impossible:
        lines = list(dict.fromkeys(str(each.line) for each in group.constraints))
        where = f"line{'s' * (len(lines) > 1)} {', '.join(lines[:10])}"
        return Impossible(f"no function meets the constraints of {where}{at}")

    def _named(self, point: Row) -> str:
        values = map(write_literal, point, self._sorts)
        pairs = zip(self._read.variables, values, strict=True)
        return " at " * bool(point) + ", ".join(f"{name} = {value:.100}" for name, value in pairs)

    def _defined_as(self, body: Expr | str) -> str:
        sorts = self._function.parameters.values()
        return self._writer.define(FUNCTION, list(sorts), self._function.sort, body)

    def _formula(self, group: _Group) -> str:
        return call("and true", (self._writer.term(each.expr) for each in group.constraints))

    def _at(self, group: _Group, point: Row) -> str:
        values = map(write_literal, point, self._sorts)
        bindings = " ".join(f"(x{place} {value})" for place, value in enumerate(values))
        return f"(let ({bindings}) {self._formula(group)})" if point else self._formula(group)

    def _grouped(self) -> Iterator[_Group]:
        read, operators = self._read, _operators(self._read)
        groups: dict[tuple[Expr, ...] | None, list[Assertion]] = {}

        def calls_in(exprs: Iterable[Expr]) -> list[tuple[Expr, ...]]:
            parts = (part for expr in exprs for part in walk(expr) if isinstance(part, Call))
            return list({part.args: None for part in parts if part.operator == read.unknown})

        for constraint in read.constraints:
            calls = calls_in([constraint.expr])
            groups.setdefault(calls[0] if len(calls) == 1 else None, []).append(constraint)

        def passing(expr: Expr) -> Expr:
            """Passes the function to its calls, as the input that follows the point."""
            if not isinstance(expr, Call):
                return expr
            first = [Input(len(self._sorts))] * (expr.operator == read.unknown)
            return Call(expr.operator, (*first, *map(passing, expr.args)))

        def compiled(exprs: Iterable[Expr]) -> list[Evaluator]:
            return [evaluator(passing(expr), operators) for expr in exprs]

        for _, own in sorted(groups.items(), key=lambda pair: pair[0] is None):
            runs, calls = compiled(each.expr for each in own), calls_in(each.expr for each in own)
            is_nested = any(map(calls_in, calls))
            yield _Group(own, runs, list(map(compiled, calls)), is_nested)


def _operators(read: Reader) -> dict[str, Operator]:
    """Returns the operators, with three-valued connectives that may ignore an undefined operand."""
    operators = dict(read.symbols.operators)
    for name, symbol in read.symbols.by_operator.items():
        if symbol.name in ("and", "or", "=>"):
            lenient = _lenient(symbol.operator.function, symbol.name == "=>")
            operators[name] = replace(symbol.operator, function=lenient, lazy=True)
    operators[read.unknown] = Operator(read.unknown, lambda function, *args: function(args), 1)
    return operators


def _lenient(strict: Callable[..., Any], is_implication: bool) -> Callable[..., Any]:
    def connective(*args: Callable[[], Any]) -> Any:
        values: Sequence[Any] = [arg() for arg in args]
        if not any(value is NO_OUTPUT for value in values):
            return strict(*values)
        premises = (len(values) - 1) * is_implication
        least, most = (
            strict(*(end ^ (i < premises) if v is NO_OUTPUT else v for i, v in enumerate(values)))
            for end in (False, True)
        )
        return least if least == most else NO_OUTPUT

    return connective


def _is_true(value: Any) -> bool:
    return value is not NO_OUTPUT and bool(value)
