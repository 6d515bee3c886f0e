"""A functional program as an ordinary Python function."""

from synthmill.domains.functional.export import list_helpers
from synthmill.domains.functional.operators.evaluation import PRIMITIVES
from synthmill.search.export.comprehensions import Syntax, to_python
from synthmill.search.program.program import Program

_ERRORS: dict[str, type[Exception]] = {
    **dict.fromkeys(("head", "last", "at"), IndexError),
    **dict.fromkeys(("minimum", "maximum", "index", "power"), ValueError),
    **dict.fromkeys(("divide", "modulo"), ZeroDivisionError),
    "value": TypeError,
}
_SYNTAX = Syntax(
    lambda call: PRIMITIVES[call.operator].python,
    _ERRORS,
    [getattr(list_helpers, name) for name in list_helpers.__all__],
)


def to_comprehensions(program: Program) -> str:
    return to_python(program, _SYNTAX)
