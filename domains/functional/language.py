"""The functional language, as the engine sees it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from synthmill.domains.functional import types, values
from synthmill.domains.functional.evaluation import OPERATORS, fuelled, hoisted
from synthmill.domains.functional.judging import Likeliest, Sceptic, invented_rows, patience, shape
from synthmill.domains.functional.library import constant_cost
from synthmill.domains.functional.tidying import renamed, tidy
from synthmill.domains.functional.typecheck import type_of
from synthmill.domains.functional.types import Type
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.enumeration.vocabulary import Vocabulary
from synthmill.search.evaluate import Evaluator
from synthmill.search.expression import Const, Expr, Row, Term
from synthmill.search.language import Language
from synthmill.search.policy import Policy
from synthmill.search.ranker import Ranker
from synthmill.search.space import Problem
from synthmill.search.task import Example, InvalidTask, Task

if TYPE_CHECKING:
    from synthmill.search.sketching.sketch import Sketcher

_RIVALS = 4
_LEAST_FOR_RIVALS, _MOST_FOR_RIVALS = 15_000, 500_000  # Work.


class Functional(Enumerated):
    name = "functional"
    operators = OPERATORS
    types = dict.fromkeys(["integer", "boolean", "string", "list", "tree"])
    max_inputs = 50
    variable_cost = 1
    first_examples = 12
    stop = "optimal"
    strategy = "threshold"
    settles = True
    ranker = Likeliest()
    doubter = Sceptic()

    def __init__(self) -> None:
        self._signature: list[Type] = []  # Of the task that it has taken on.

    def __reduce__(self) -> tuple[Any, ...]:
        return Functional, ()

    def take_on(self, task: Task) -> tuple[Language, Task]:
        super().take_on(task)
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
        parts = (part for type in found for part in type.parts())
        atom = next((part for part in parts if part.is_atom), types.INTEGER)
        return self.with_signature([t.bound({types.UNKNOWN.kind: atom}) for t in found]), task

    def with_signature(self, signature: list[Type]) -> "Functional":
        own = Functional()
        own._signature = signature
        return own

    def sketcher(self) -> "Sketcher":
        from synthmill.domains.functional.sketches import FunctionalSketcher

        return FunctionalSketcher(self)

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
        type_of(body, list(map(types.named, columns)))

    def read(self, value: Any, type: str) -> Any:
        return values.from_json(value)

    def write(self, value: Any) -> Any:
        return values.to_json(value)

    def evaluator(self, expr: Expr) -> Evaluator:
        return fuelled(hoisted(expr))

    def cost(self, expr: Expr) -> int:
        if isinstance(expr, Const):
            return constant_cost(expr.value)
        return super().cost(expr)

    def tidy(self, expr: Expr) -> Expr:
        return tidy(expr)

    def show(self, body: Expr, columns: Sequence[str]) -> str:
        return super().show(renamed(body, columns), columns)

    def shape(self, row: Row) -> Hashable:
        return tuple(map(shape, row))

    def invent_rows(self, rows: Sequence[Row]) -> list[Row]:
        return invented_rows(rows)

    def rivals(
        self, problem: Problem, cheapest: list[Term], ranker: Ranker, policy: Policy
    ) -> Iterable[Expr]:
        """A second search, which tells terms apart on the task's other rows too."""
        from synthmill.search.enumeration.space import EnumerativeSpace

        if not any(problem.weights):
            return ()
        cost, wider = cheapest[0].cost, replace(problem, keep=max(problem.keep, _RIVALS))
        work = min(patience(problem, cheapest[0]) / 2 + _LEAST_FOR_RIVALS, _MOST_FOR_RIVALS)
        return (
            term.expr
            for term in EnumerativeSpace(self, wider).browse(cost + Sceptic.margin + 1, work)
        )

    def warm_up(self, policy: Policy) -> None:
        super().warm_up(policy)
        import_module("synthmill.domains.functional.search")

    def vocabulary(self, problem: Problem) -> Vocabulary:
        from synthmill.domains.functional.search import vocabulary  # NumPy is slow to import.

        return vocabulary(self._signature, problem)
