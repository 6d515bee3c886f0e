"""What a language's programs mean: its operators, types, values and costs."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from synthmill.search.program.evaluate import Evaluator, evaluator
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Const,
    Expr,
    Hole,
    Input,
    Lambda,
    Let,
    Row,
    Term,
)
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.operators import Operator
from synthmill.search.program.printing import show
from synthmill.search.program.typecheck import ParameterNames, Place, TypeChecker

Cells = Annotated[tuple[Any, ...], Meta(min_length=1)]


class Example(Struct, forbid_unknown_fields=True, gc=False):
    inputs: Cells
    output: Any


class Language(ABC):
    """The syntax and meaning of programs. How they are found is left to a domain's solvers."""

    name: str
    operators: Mapping[str, Operator]
    types: Mapping[str, Any]  # The types of inputs and outputs, by the names that users see.
    max_inputs = 1_000
    input_cost = constant_cost = variable_cost = lambda_cost = 0
    cells_are_text = False  # True if programs take every cell of a table as text, and give text.
    output_type: str | None = None  # What `write` makes of such a text, if it is no text.

    @abstractmethod
    def type_name(self, value: Any) -> str | None:
        """Returns the name of a JSON value's type, or None if the language has no such type."""

    @abstractmethod
    def shape(self, row: Row) -> Hashable:
        """Returns a key that is equal for rows that most programs would treat alike."""

    @abstractmethod
    def invent_rows(self, rows: Sequence[Row]) -> list[Row]:
        """Returns rows like these, to tell programs apart when a task has no other inputs."""

    def source(self, body: Expr) -> str | None:
        """Returns the definitions to save with a program, if its task defined operators."""
        return None

    def signature(self, examples: Sequence[Example]) -> list[str | None]:
        """Returns the name of each input's type, and then that of the output's."""
        return [self.type_name(value) for value in (*examples[0].inputs, examples[0].output)]

    def has_type(self, value: Any, type: str) -> bool:
        return self.type_name(value) == type

    def check_types(self, body: Expr, columns: Sequence[str]) -> None:
        """Raises ValueError unless a saved program is well typed, for inputs of these types."""
        inputs = list(map(self.types.get, columns))
        output = TypeChecker(self.operators, inputs).check(body)
        if not {*inputs, output} <= set(self.types.values()):
            raise ValueError(f"an input or the output has a type that {self.name} lacks")

    def check_sketch(
        self, sketch: Expr, types: Sequence[str], names: ParameterNames | None = None
    ) -> tuple[Expr, dict[Hole, Place]]:
        """Runs `TypeChecker.check_sketch`, for these types of the inputs and the output."""
        *inputs, output = map(self.types.__getitem__, types)
        return TypeChecker(self.operators, inputs, names).check_sketch(sketch, output)

    def read(self, value: Any, type: str) -> Any:
        """Converts a JSON value of this type for programs. Raises ValueError past a limit."""
        return value

    def write(self, value: Any) -> Any:
        """Converts a program's output to JSON."""
        return value

    def show(self, body: Expr, columns: Sequence[str]) -> str:
        return show(body, self.operators, columns)

    def meets(self, value: Any, expected: Any) -> bool:
        """True if a program's value on a row counts as the expected output."""
        return bool(value == expected)

    def is_blank(self, row: Row) -> bool:
        """True if a row has nothing in it that could tell programs apart."""
        return False

    def needed_inputs(self, program: Any) -> Sequence[int]:
        """A `Program` has no output for a row in which all of these inputs are missing."""
        return ()

    def in_words(self, program: Expr, columns: Sequence[str]) -> str:
        """Describes a program for people who read no code, or returns "" if the language can't."""
        return ""

    def run_columns(self, program: Any, columns: Sequence[Any]) -> Any:
        """Runs a `Program` on lists or Series at once, and returns an Arrow array of its outputs.

        Returns None to have it run row by row.
        """
        return None

    def cost(self, expr: Expr) -> int:
        # Searches ask this very often, and `match` takes several times as long as these tests.
        if type(expr) is Const:
            return self.constant_cost
        if type(expr) is Call:
            return self.operators[expr.operator].price(expr.args) + sum(map(self.cost, expr.args))
        if type(expr) is Input:
            return self.input_cost
        if type(expr) is Let:
            return self.cost(expr.value) + self.cost(expr.body)
        if type(expr) is Lambda:
            return self.lambda_cost + self.cost(expr.body)
        return self.variable_cost

    def term(self, expr: Expr, rows: Iterable[Row]) -> Term:
        """Runs the expression on the rows. It has no output where it runs out of fuel."""
        run, values = self.evaluator(expr), []
        for row in rows:
            try:
                values.append(run(row))
            except OutOfFuel:
                values.append(NO_OUTPUT)
        return Term(expr, self.cost(expr), tuple(values))

    def evaluator(self, expr: Expr) -> Evaluator:
        return evaluator(expr, self.operators)
