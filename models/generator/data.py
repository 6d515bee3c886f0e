"""Turns a language's random tasks into batches: examples, and the tokens to write for them."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from synthmill.models.generator.tasks import Drawn
from synthmill.search.decoding.encoding import Encoded, encode, items, row_items
from synthmill.search.decoding.vocabulary import HISTORY, Syntax, contexts

EXAMPLES = 3  # Of each task. The network pools them, so it also takes more or fewer.


class Lesson(NamedTuple):
    """One piece of a program, or a whole program that has no pieces."""

    inputs: list[str]
    outputs: list[str]  # What is left of each before this piece.
    written: list[tuple[int, int]]  # Each token, with its slot.
    syntax: Syntax


class Batch(NamedTuple):
    encoded: Encoded
    # Each of these has a row for every token.
    contexts: Any
    allowed: Any
    tokens: Any
    places: Any  # The number of its lesson times `steps`, plus its own.
    steps: int


def batches(tasks: Iterator[Drawn], write: Callable[[Any], Any], size: int) -> Iterator[Batch]:
    """`write` makes JSON of the language's values."""
    lessons = (lesson for task in tasks for lesson in _lessons(task, write))
    while True:
        yield _batch(list(islice(lessons, size)))


def _batch(lessons: list[Lesson]) -> Batch:
    size, vocabulary = len(lessons), len(lessons[0].syntax.arities)
    steps = max(len(each.written) for each in lessons)
    places = np.array(
        [i * steps + j for i, it in enumerate(lessons) for j in range(len(it.written))]
    )
    tokens, slots = np.array([pair for each in lessons for pair in each.written]).T
    padded = np.full((size, HISTORY + steps), vocabulary)
    lesson, step = np.divmod(places, steps)
    padded[lesson, HISTORY + step] = tokens
    history = padded[lesson[:, None], step[:, None] + np.arange(HISTORY)]
    told = np.empty((len(tokens), HISTORY + 2), np.int64)
    allowed = np.empty((len(tokens), vocabulary), bool)
    for syntax in {id(each.syntax): each.syntax for each in lessons}.values():
        own = np.array([each.syntax is syntax for each in lessons])[lesson]
        told[own], allowed[own] = (
            contexts(syntax, history[own], slots[own]),
            syntax.allowed[slots[own]],
        )
    encoded = encode([each.inputs for each in lessons], [each.outputs for each in lessons])
    return Batch(encoded, told, allowed, tokens.copy(), places, steps)


def _lessons(task: Drawn, write: Callable[[Any], Any]) -> Iterator[Lesson]:
    shown = [place % len(task.rows) for place in range(EXAMPLES)]
    inputs, left = [row_items(write(task.rows[place])) for place in shown], [""] * EXAMPLES
    for written, values in reversed(task.pieces):
        left = [items(write(values[place])) + rest for place, rest in zip(shown, left, strict=True)]
        yield Lesson(inputs, left, written, task.vocabulary.syntax)
