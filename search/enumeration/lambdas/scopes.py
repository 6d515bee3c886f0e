"""The variables inside a lambda, and a sample of the values that they take."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count, islice, zip_longest
from random import Random
from typing import Any, NamedTuple

from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.productions import FunctionType, Leaf
from synthmill.search.program.expression import NO_OUTPUT, Row, Term, Var

_SAMPLED_CALLS = 24
_SAMPLED_ROWS, _SAMPLING_ROUNDS = 12, 3
# A longer loop is stopped. Each call may give the whole input, so its time would be quadratic.
_MOST_CALLS_OF_A_LAMBDA = 250


class Scope(NamedTuple):
    """A row here is the index of one of the problem's rows, and then each variable's value."""

    variables: tuple[tuple[str, str], ...]  # Each with its type.
    rows: Sequence[Row]
    depth: int = 0


def leaves_in(grammar: Grammar, scope: Scope) -> Sequence[Leaf]:
    if not scope.variables:
        return grammar.leaves
    indexes, *columns = zip(*scope.rows, strict=True)
    leaves = [
        Leaf(type, Term(term.expr, term.cost, tuple([term.values[i] for i in indexes])))
        for type, term in grammar.leaves
    ]
    for (name, type), values in zip(scope.variables, columns, strict=True):
        leaves.append(Leaf(type, Term(Var(name), grammar.variable_cost(type), values)))
    return leaves


def sample_calls(
    grammar: Grammar, scope: Scope, counter: WorkCounter
) -> dict[tuple[str, ...], list[Row]]:
    """By the types of a lambda's parameters, the rows for its body, from many rows of the scope."""
    random, found, leaves = Random(0), defaultdict(list), leaves_in(grammar, scope)
    for index, row in enumerate(scope.rows[:_SAMPLED_ROWS]):
        recorder = _Recorder(random)
        for type, term in leaves:
            recorder.note(type, term.values[index])
        for _ in range(_SAMPLING_ROUNDS):
            for each in grammar.productions:
                recorder.note(each.type, each.value(*map(recorder.draw, each.args)))
                counter.spend(0)  # An operator may be slow, so the clock is checked after each.
            counter.spend(4 * len(grammar.productions))
        for params, calls in recorder.calls.items():
            found[params].append(random.sample([row + values for values in calls], len(calls)))
    return {
        params: list(islice(filter(None, chain(*zip_longest(*rows))), _SAMPLED_CALLS))
        for params, rows in found.items()
    }


class _Recorder:
    """Gives operators the values of small terms, and lambdas that note their arguments."""

    def __init__(self, random: Random) -> None:
        self.calls: dict[tuple[str, ...], dict[Row, None]] = defaultdict(dict)
        self._values: dict[str, list[Any]] = defaultdict(list)
        self._seen: set[tuple[str, Any]] = set()
        self._random = random

    def note(self, type: str, value: Any) -> None:
        if value is not NO_OUTPUT and (type, value) not in self._seen:
            self._seen.add((type, value))
            self._values[type].append(value)

    def draw(self, type: str) -> Any:
        if isinstance(type, FunctionType):
            return partial(self._called, type, count())
        # The first values are those of the leaves, which programs use most.
        known = self._values[type]
        return known[int(len(known) * self._random.random() ** 2)] if known else NO_OUTPUT

    def _called(self, type: FunctionType, calls: Iterator[int], *args: Any) -> Any:
        """Its result may come back as an argument, as in a fold, and so should vary."""
        if next(calls) >= _MOST_CALLS_OF_A_LAMBDA:
            return NO_OUTPUT
        self.calls[type.params][args] = None
        for own, arg in zip(type.params, args, strict=True):
            self.note(own, arg)
        return self._random.choice(self._values[type.result] or [NO_OUTPUT])
