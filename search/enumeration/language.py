"""What the languages that are searched by enumeration have in common."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice, pairwise
from typing import Any

from synthmill.search.core.space import Problem
from synthmill.search.deduction.spec import Constraint, OneOf
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.program.expression import Call, Const, Expr, Lambda, Row, Var, walk
from synthmill.search.program.language import Language
from synthmill.search.program.operators import Operator, Template
from synthmill.search.program.printing import show

VARIABLE = "a variable"  # The symbol of any lambda's parameter.
_LARGEST = 2000  # An answer's parts. Only calls of a library's functions grow so large.


class Enumerated(Language):
    input_cost = 1
    defined_by_task = False  # True if each task brings its own operators.

    @abstractmethod
    def grammar(self, problem: Problem) -> Grammar:
        """The leaves and productions for the problem's programs."""

    def tidy(self, expr: Expr) -> Expr:
        """Rewrites a program that was found into the form that users get."""
        return expr

    def constraint(self, output: Any) -> Constraint:
        """Accepts each value that `meets` an example's output."""
        return OneOf((output,))

    def add_literal(self, name: str) -> None:
        """For a language whose literals are operators, and are made as a search needs them."""

    def is_literal(self, expr: Expr, type: str) -> bool:
        """Whether it is a constant of a non-terminal that allows any."""
        return isinstance(expr, Const) and self.has_type(expr.value, type)

    def rules_of(self, grammar: Grammar) -> Iterable[tuple[str, tuple[str, ...], str]]:
        """The calls that programs may make: an operator's name, and its types there."""
        plain = (each for each in grammar.productions if not isinstance(each.operator, Template))
        return ((each.operator.name, each.args, each.type) for each in plain)

    def swapped(self, operator: str) -> str | None:
        """The operator of the grammar that does the same with its two arguments swapped, if any."""
        return None

    def show_term(self, expr: Expr, columns: Sequence[str]) -> str:
        """Prints any expression, even one that calls a library's functions."""
        names = (part.operator for part in walk(expr) if isinstance(part, Call))
        others = {name: Operator(name, Call, 0) for name in names}
        return show(expr, {**others, **self.operators}, columns)

    def declaration(self, operator: str) -> str:
        """The operator's type as text, if users may change it. A library keeps it, to compare."""
        return ""

    def joined(self, others: "Sequence[Enumerated]") -> "Enumerated":
        """A language that can price and name the programs of all these tasks' languages."""
        return self

    def symbol(self, expr: Expr) -> str:
        """The name of an expression's root in a PCFG. A lambda has that of its body."""
        if isinstance(expr, Call):
            return expr.operator
        if isinstance(expr, Lambda | Var):
            return self.symbol(expr.body) if isinstance(expr, Lambda) else VARIABLE
        return kind_of_constant(expr.value) if isinstance(expr, Const) else "an input"

    def shape(self, row: Row) -> Hashable:
        return tuple(len(value) if isinstance(value, str | tuple) else None for value in row)

    def invent_rows(self, rows: Sequence[Row]) -> list[Row]:
        """Each row's values, mixed with the next one's or changed a little."""
        mixed = [(*row[:1], *after[1:]) for row, after in pairwise(rows)]
        near = [tuple(changed(value, way) for value in row) for way in (0, 1) for row in rows]
        return [row for row in dict.fromkeys(near + mixed) if row not in rows]


def adopt(language: Language, expr: Expr) -> Expr:
    """Makes usable here a program that another process found for the task, or raises ValueError."""
    for part in walk(expr):
        if isinstance(part, Call) and part.operator not in language.operators:
            if isinstance(language, Enumerated) and not part.args:
                language.add_literal(part.operator)
            if part.operator not in language.operators:
                raise ValueError("the program has an unknown operator")
    return expr


def is_too_large(expr: Expr, size: int = _LARGEST) -> bool:
    """Whether it has more parts than this. It looks at no more, however many there are."""
    return next(islice(walk(expr), size, None), None) is not None


def kind_of_constant(value: Any) -> str:
    """A constant's symbol in a PCFG. Only those common to all problems have their own."""
    if isinstance(value, str):
        if value in ("", " "):
            return f'"{value}"'
        kind = "digits" if value.isdigit() else "letters" if value.isalpha() else "marks"
        return f"a string of {kind}" if len(value) > 1 else f"one of the {kind}"
    return str(value) if value in (-1, 0, 1, 2) else "a number"


def changed(value: Any, way: int) -> Any:
    """A slightly different boolean, string or number, which stays within its type's range."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return value[::-1] if way else value[1:]
    if isinstance(value, int):
        return value // 2 if way else value ^ 1
    return type(value)(value / 2 if way else value + 1)
