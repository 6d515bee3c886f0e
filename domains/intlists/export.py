"""An integer-list program as an ordinary Python function."""

from typing import Any

from synthmill.search.export.comprehensions import Syntax, to_python
from synthmill.search.program.expression import Call, Lambda, Var
from synthmill.search.program.program import Program

_FORMS = {
    "head": "{}[0]",
    "last": "{}[-1]",
    "take": "{1}[:{0}]",
    "drop": "{1}[{0}:]",
    "access": "item_at({1}, {0})",
    "minimum": "min({})",
    "maximum": "max({})",
    "reverse": "{}[::-1]",
    "sort": "sorted({})",
    "sum": "sum({})",
    "map": "[{body} for {params} in {1}]",
    "filter": "[{params} for {params} in {1} if {body}]",
    "count": "sum({body} for {params} in {1})",
    "zip_with": "[{body} for {params} in zip({1}, {2}, strict=False)]",
    "scan": "list(accumulate({1}, {0}))",
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} // {}",
    "min": "min({}, {})",
    "max": "max({}, {})",
    "greater": "{} > {}",
    "less": "{} < {}",
    "even": "{} % 2 == 0",
    "odd": "{} % 2 == 1",
}
_ERRORS: dict[str, type[Exception]] = {
    **dict.fromkeys(("head", "last", "access"), IndexError),
    **dict.fromkeys(("minimum", "maximum"), ValueError),
    "divide": ZeroDivisionError,
}


def item_at(items: Any, index: Any) -> Any:
    if index < 0:
        raise IndexError("the index is negative")
    return items[index]


def _form(call: Call) -> str:
    match call:
        case Call("scan", (Lambda(params, Call("add", args)), _)) if args == (*map(Var, params),):
            return "list(accumulate({1}))"
    return _FORMS[call.operator]


def to_comprehensions(program: Program) -> str:
    return to_python(program, Syntax(_form, _ERRORS, [item_at]))
