"""A limit on one row's work, for a sketch. Its loops and variables could fill any memory."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from synthmill.domains.text.patterns import unmatched
from synthmill.search.evaluate import Evaluator, evaluator
from synthmill.search.expression import Call, Expr, Row, walk
from synthmill.search.operators import Operator
from synthmill.search.task import InvalidTask

FUEL, FUEL_FOR_A_CHARACTER = 10_000_000, 1000
_CALL = 50
# What these write besides what they read.
_COPIES: dict[str, Callable[..., int]] = {
    "replace": lambda text, old, new: len(new) * len(unmatched(text, old)) if old else 0,
    "join": lambda items, separator, _: len(separator) * len(items),
}


def fuelled(expr: Expr, operators: Mapping[str, Operator], scope: tuple[str, ...]) -> Evaluator:
    """A call pays for the texts that it is given. Raises InvalidTask on a row past the limit."""
    left = FUEL  # Calls on constants alone are worked out before any row.

    def pay(amount: int) -> None:
        nonlocal left
        if (left := left - amount) < 0:
            raise InvalidTask(
                f"on one row the sketch goes through more than {FUEL:,} characters: "
                "use fewer loops in loops, or copies of copies"
            )

    def paying_for_results(body: Callable[[str], Any], item: str) -> Any:
        pay(_CALL + _size(result := body(item)))
        return result

    def paying(name: str, function: Callable[..., Any], *args: Any) -> Any:
        pay(_CALL + sum(map(_size, args)))
        if name in _COPIES:
            pay(_COPIES[name](*args))
        if name in ("join", "rewrite"):
            args = *args[:-1], partial(paying_for_results, args[-1])
        return function(*args)

    def on(row: Row) -> Any:
        nonlocal left
        left = FUEL + FUEL_FOR_A_CHARACTER * sum(map(_size, row[: len(row) - len(scope)]))
        return run(row)

    used = (operators[part.operator] for part in walk(expr) if isinstance(part, Call))
    own = {op.name: replace(op, function=partial(paying, op.name, op.function)) for op in used}
    run = evaluator(expr, own, scope)
    return on


def _size(value: Any) -> int:
    if type(value) is tuple:
        return len(value) + sum(map(len, value))
    return len(value) if type(value) is str else 0
