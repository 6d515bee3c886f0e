"""The functional language: its values, types and costs."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from synthmill.domains.functional.operators import types, values
from synthmill.domains.functional.operators.evaluation import OPERATORS, PRIMITIVES, hoisted, prices
from synthmill.domains.functional.operators.library import MIRRORS, constant_cost
from synthmill.domains.functional.operators.tidying import renamed, tidy
from synthmill.domains.functional.operators.typecheck import FunctionalTypeChecker
from synthmill.domains.functional.ranking import (
    invented_rows,
    shape,
)
from synthmill.search.core.space import Problem
from synthmill.search.core.task import Task
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.evaluate import Evaluator, evaluator
from synthmill.search.program.expression import Const, Expr, Row
from synthmill.search.program.language import Example
from synthmill.search.program.types import Type


class Functional(Enumerated):
    name = "functional"
    operators = OPERATORS
    types = dict.fromkeys(["integer", "boolean", "string", "list", "tree"])
    max_inputs = 50
    variable_cost = 1

    def __init__(self, signature: Sequence[Type] = ()) -> None:
        self._signature = signature  # The types of a task's inputs, and then of its output.

    def __reduce__(self) -> tuple[Any, ...]:
        return Functional, ()

    @classmethod
    def for_task(cls, task: Task) -> "Functional":
        """Returns the language with the types that it infers for a task's columns."""
        labelled, width = [*task.examples, *(task.tests or ())], len(task.examples[0].inputs)
        rows = [*(example.inputs for example in labelled), *(task.inputs or ())]
        columns = {f"input {i + 1}": [r[i] for r in rows if len(r) == width] for i in range(width)}
        columns["the output"] = [example.output for example in labelled]
        found = []
        for name, column in columns.items():
            try:
                found.append(types.infer(column))
            except ValueError as error:
                raise InvalidTask(f"in {name}, {error}") from None
        # Where all of a column's lists are empty, their items get the task's first atomic type.
        parts = (part for type in found for part in type.parts())
        atom = next(
            (part for part in parts if part.is_atom and part != types.UNKNOWN), types.INTEGER
        )
        return cls([t.bound({types.UNKNOWN.kind: atom}) for t in found])

    def signature(self, examples: Sequence[Example]) -> list[str | None]:
        return list(map(str, self._signature))

    def type_name(self, value: Any) -> str | None:
        try:
            return str(types.infer([value]))
        except ValueError:
            return None

    def has_type(self, value: Any, type: str) -> bool:
        return types.has_type(value, types.named(type))

    def check_types(self, body: Expr, columns: Sequence[str]) -> None:
        FunctionalTypeChecker(columns).check(body)

    def read(self, value: Any, type: str) -> Any:
        return values.from_json(value)

    def write(self, value: Any) -> Any:
        return values.to_json(value)

    def evaluator(self, expr: Expr) -> Evaluator:
        return evaluator(hoisted(expr), OPERATORS, prices=prices())

    def cost(self, expr: Expr) -> int:
        if isinstance(expr, Const):
            return constant_cost(expr.value)
        return super().cost(expr)

    def tidy(self, expr: Expr) -> Expr:
        return tidy(expr)

    def swapped(self, operator: str) -> str | None:
        if operator in PRIMITIVES and PRIMITIVES[operator].is_commutative:
            return operator
        return next((name for name, mirror in MIRRORS.items() if mirror.name == operator), None)

    def rules_of(self, grammar: Grammar) -> Iterable[tuple[str, tuple[str, ...], str]]:
        from synthmill.domains.functional.solver.productions import rules

        return rules(tuple(sorted({types.parse(each.type)[0] for each in grammar.productions})))

    def show(self, body: Expr, columns: Sequence[str]) -> str:
        return super().show(renamed(body, columns), columns)

    def shape(self, row: Row) -> Hashable:
        return tuple(map(shape, row))

    def invent_rows(self, rows: Sequence[Row]) -> list[Row]:
        return invented_rows(rows)

    def grammar(self, problem: Problem) -> Grammar:
        from synthmill.domains.functional.solver.grammar import grammar  # NumPy is slow to import.

        return grammar(self._signature, problem)
