"""The few list primitives from which DreamCoder starts (Ellis et al. 2021).

It has no filter, sum or sort. A library has to build those from `fold`.
"""

from collections.abc import Callable
from math import isqrt
from typing import TypeVar

import synthmill

T, U = TypeVar("T"), TypeVar("U")
# Past these limits a call has no output, which keeps every call quick.
LONGEST_RANGE, LONGEST_UNFOLD, LONGEST_CONS = 99, 50, 200
LARGEST_PRODUCT, LARGEST_PRIME = 10**9, 10**4

lisp = synthmill.Language("lisp", constants=[0, 1], conditional=True)


@lisp.operator(name="map")
def map_(change: Callable[[T], U], items: list[T]) -> list[U]:
    return [change(item) for item in items]


@lisp.operator
def fold(items: list[T], start: U, step: Callable[[T, U], U]) -> U:
    """From the right: `step` takes an item, and the result for the items after it."""
    for item in reversed(items):
        start = step(item, start)
    return start


@lisp.operator
def unfold(
    state: T, is_done: Callable[[T], bool], item: Callable[[T], U], step: Callable[[T], T]
) -> list[U] | None:
    """Most calls in a search never end, so it makes the items only once it knows the states."""
    states: list[T] = []
    while not is_done(state):
        states.append(state)
        state = step(state)
        if len(states) == LONGEST_UNFOLD or state in states:
            return None
    return [item(each) for each in states]


@lisp.operator(name="range")
def range_(end: int) -> list[int] | None:
    return list(range(end)) if end <= LONGEST_RANGE else None


@lisp.operator
def index(place: int, items: list[T]) -> T | None:
    return items[place] if 0 <= place < len(items) else None


@lisp.operator
def length(items: list[T]) -> int:
    return len(items)


@lisp.operator
def empty() -> list[T]:
    return []


@lisp.operator
def cons(first: T, rest: list[T]) -> list[T] | None:
    return [first, *rest] if len(rest) < LONGEST_CONS else None


@lisp.operator
def car(items: list[T]) -> T:
    return items[0]


@lisp.operator
def cdr(items: list[T]) -> list[T]:
    return items[1:]


@lisp.operator
def is_empty(items: list[T]) -> bool:
    return not items


@lisp.operator(infix="+", commutative=True)
def add(a: int, b: int) -> int:
    return a + b


@lisp.operator(infix="-")
def subtract(a: int, b: int) -> int:
    return a - b


@lisp.operator(infix="*", commutative=True)
def multiply(a: int, b: int) -> int | None:
    return a * b if abs(a * b) <= LARGEST_PRODUCT else None


@lisp.operator
def mod(a: int, b: int) -> int:
    return a % b


@lisp.operator(infix=">")
def is_greater(a: int, b: int) -> bool:
    return a > b


@lisp.operator(infix="==", commutative=True)
def is_equal(a: int, b: int) -> bool:
    return a == b


@lisp.operator
def is_prime(n: int) -> bool | None:
    if n > LARGEST_PRIME:
        return None
    return n > 1 and all(n % divisor for divisor in range(2, isqrt(n) + 1))


@lisp.operator
def is_square(n: int) -> bool:
    return n >= 0 and isqrt(n) ** 2 == n
