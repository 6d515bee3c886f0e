"""What the exports for data frames share: named steps, and the function that adds the column."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from synthmill.domains.text.export.python.naming import (
    Scope,
    StepNames,
    variable_for,
    with_names_reused,
)
from synthmill.domains.text.export.python.recipes import Define, recipe_module, step_functions
from synthmill.domains.text.export.python.syntax import Code, constant, shared, summary
from synthmill.domains.text.recipes import Recipe
from synthmill.search.export.python import FUNCTION
from synthmill.search.program.expression import Call, Const, Expr, Input, free_variables
from synthmill.search.program.program import Program

_LONGEST_STEP = 70  # A longer expression gets a name before it is used in another.


class Steps(ABC):
    """Prints expressions, and gives a name to each that is long or is used twice."""

    def __init__(self, columns: Sequence[str], value: Expr, scope: Scope | None = None) -> None:
        self._columns, self._shared, self._scope = columns, shared(value), scope or Scope()
        self._names = self._scope.names(["frame"])
        self._name_of = StepNames(value, columns)
        self._known: dict[Expr, Code] = {}
        self.lines: list[str] = []
        self.constants: list[str] = []

    @abstractmethod
    def _code(self, expr: Expr) -> str:
        """The code of one operation on a whole column."""

    def expression(self, expr: Expr, is_last: bool = False) -> Code:
        if expr not in self._known:
            code, column = Code(self._code(expr)), self._column_of(expr)
            is_named = column or expr in self._shared or (len(code) > _LONGEST_STEP and not is_last)
            if not is_named or free_variables(expr):
                return code
            self._known[expr] = self._step(column or self._name_of(expr), code)
        return self._known[expr]

    def result(self, value: Expr, column: str) -> Code:
        """The new column's value, which is named after it unless it is short."""
        code = self.expression(value, is_last=True)
        return self._step(variable_for(column), code) if len(code) > _LONGEST_STEP // 2 else code

    def _step(self, name: str, code: str) -> Code:
        own = Code(self._names.new(name))
        self.lines.append(f"{own} = {code}")
        return own

    def _column_of(self, expr: Expr) -> str:
        match expr:
            case Input(place) | Call("cell", (Input(place),)):
                return variable_for(self._columns[place]) or "x"
        return ""

    def _operand(self, expr: Expr) -> Code:
        return constant(expr.value) if isinstance(expr, Const) else self.expression(expr)

    def _table(self, pairs: Iterable[tuple[Expr, Expr]]) -> str:
        """Defines a dict of constants, and returns its name."""
        items = ", ".join(f"{self._operand(key)}: {self._operand(value)}" for key, value in pairs)
        name = self._scope.define("TABLE", f"{{{items}}}", self._names)
        self.constants += {f"{name} = {{{items}}}"}.difference(self.constants)
        return name


def frame_function(
    program: Program, name: str, library: str, lines: Iterable[str], has_summary: bool = True
) -> str:
    """The function that takes a frame of this library, such as `pd`, and gives one."""
    said = summary(program, "Adds a column with")
    body = with_names_reused([f"    {line}" for line in lines])
    return "\n".join([_head(name, library), *said * has_summary, *body])


def frame_recipe(recipe: Recipe, library: str, define: Define) -> str:
    """A module whose `transform` passes a frame through the function of each column."""
    functions, definitions = step_functions(recipe, "add", define)
    piped = "".join(f".pipe({function})" for function in functions)
    said = '    """Returns the frame with all the new columns."""'
    function = [_head(FUNCTION, library), said, f"    return frame{piped}"]
    return recipe_module(recipe, definitions, function)


def _head(name: str, library: str) -> str:
    return f"def {name}(frame: {library}.DataFrame) -> {library}.DataFrame:"
