"""Samples programs from a grammar, and keeps the shortest that it has met for each behaviour."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from math import inf
from random import Random
from typing import Any, NamedTuple, TypeVar

from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import VARIABLE, Enumerated
from synthmill.search.enumeration.productions import FunctionType, Production
from synthmill.search.library.functions import Function
from synthmill.search.library.grammar import leaf_symbol, production_symbols, with_functions
from synthmill.search.program.expression import NO_OUTPUT, Expr, Row
from synthmill.search.program.fuel import OutOfFuel

T = TypeVar("T")

_MOST_WORK_A_ROW = 2000
_LONGEST_VALUE = 200
_VARIABLES = 0.6  # The chance that a leaf is a variable, where it could be one or another leaf.
_NEVER = 1000  # The least size of a type that has no terms.


class Sample(NamedTuple):
    """A program, or a part of one."""

    run: Callable[[Row], Any]  # It takes the inputs, and then the variables in scope.
    used: tuple[str, ...]  # Its symbols, each as often as it occurs.
    values: tuple[Any, ...] = ()  # On the sampler's rows, unless it is in or is a lambda.
    root: Expr | Production | None = None  # Lambdas and their variables have none.
    args: "Sequence[Sample]" = ()

    def expr(self) -> Expr:
        """The expression of a program that has no lambda."""
        assert self.root is not None
        if isinstance(self.root, Production):
            return self.root.operator.call(*[arg.expr() for arg in self.args])
        return self.root


class _Call(NamedTuple):
    production: Production
    used: tuple[str, ...]


class Pcfg(NamedTuple):
    """The leaves and the calls of each type, with their weights."""

    leaves: dict[str, list[tuple[Sample, float]]]
    calls: dict[str, list[tuple[_Call, float]]]


class Abandoned(Exception):
    """A program can't be finished, has no output, or takes too much work."""


class Sampler:
    def __init__(
        self,
        language: Enumerated,
        grammar: Grammar,
        functions: Sequence[Function],
        rows: Sequence[Row],
        random: Random,
    ) -> None:
        """Programs that agree on the `rows` have the same behaviour."""
        self.work, self._limit = 0.0, inf  # They count the calls of operators.
        self._language, self._rows, self._random = language, rows, random
        self.grammar = with_functions(language, grammar, functions, self._spend)
        self._least = _least_sizes(self.grammar)
        self._leaves: list[tuple[str, Sample]] = []
        for leaf in self.grammar.leaves:
            run, name = (
                language.evaluator(leaf.term.expr),
                leaf_symbol(language, self.grammar, leaf),
            )
            own = Sample(run, (name,), tuple(map(run, rows)), leaf.term.expr)
            self._leaves.append((leaf.type, own))
        self._shortest: dict[tuple[str, tuple[Any, ...]], Sample] = {
            (type, leaf.values): leaf for type, leaf in reversed(self._leaves)
        }

    def pcfg(self, weigh: Callable[[str], float]) -> Pcfg:
        """`weigh` gives each symbol's weight. Those with none are left out."""
        pcfg = Pcfg(defaultdict(list), defaultdict(list))
        for type, leaf in self._leaves:
            if weight := weigh(leaf.used[0]):
                pcfg.leaves[type].append((leaf, weight))
        calls = [
            _Call(each, tuple(production_symbols(self._language, each)))
            for each in self.grammar.productions
        ]
        sharers = Counter((each.production.type, each.used) for each in calls)
        for each in calls:
            type = each.production.type
            if weight := min(map(weigh, each.used), default=1):
                pcfg.calls[type].append((each, weight / sharers[type, each.used]))
        return pcfg

    def sample(self, pcfg: Pcfg, size: int) -> Sample:
        """A program of about this many symbols, or a shorter equivalent. Raises Abandoned."""
        return self._sample(pcfg, self.grammar.start, size, ())

    def shortest(self, program: Sample) -> Sample:
        return self._shortest[self.grammar.start, program.values]

    def values(self, run: Callable[[Row], Any], rows: Iterable[Row]) -> tuple[Any, ...]:
        """Raises Abandoned if a row takes too much work."""
        values = []
        try:
            for row in rows:
                self._limit = self.work + _MOST_WORK_A_ROW
                values.append(run(row))
        except OutOfFuel:
            raise Abandoned from None
        finally:
            self._limit = inf
        return tuple(values)

    def _sample(self, pcfg: Pcfg, type: str, size: int, scope: tuple[str, ...]) -> Sample:
        """`scope` has the types of the variables."""
        self.work += 1
        if isinstance(type, FunctionType):
            body = self._sample(pcfg, type.result, size, (*scope, *type.params))
            return Sample(lambda row: lambda *args: body.run(row + args), body.used)
        leaves, least, random = pcfg.leaves[type], self._least, self._random
        places = [place - len(scope) for place, own in enumerate(scope) if own == type]
        size = size if leaves or places else max(size, least.get(type, 0))
        calls = pcfg.calls[type] if size > 1 else ()
        if fitting := [each for each in calls if _size(each[0].production, least) <= size]:
            call = _draw(random, fitting)
            types, sizes = call.production.args, self._shared_out(pcfg, call, size)
            args = [self._sample(pcfg, *each, scope) for each in zip(types, sizes, strict=True)]
            return self._applied(call, args, is_closed=not scope)
        if places and (not leaves or random.random() < _VARIABLES):
            place = random.choice(places)
            return Sample(lambda row: row[place], (VARIABLE,))
        if not leaves:
            raise Abandoned
        return _draw(random, leaves)

    def _shared_out(self, pcfg: Pcfg, call: _Call, size: int) -> list[int]:
        """A size for each argument. What is spare goes to those that can be more than a leaf."""
        types = call.production.args
        sizes = [self._least[type] for type in types]
        spare = max(size - len(call.used) - sum(sizes), 0)
        growing = [i for i, type in enumerate(types) if pcfg.calls[getattr(type, "result", type)]]
        cuts = sorted(self._random.randint(0, spare) for _ in growing[1:])
        for place, (low, high) in zip(growing, pairwise([0, *cuts, spare]), strict=False):
            sizes[place] += high - low
        return sizes

    def _applied(self, call: _Call, args: Sequence[Sample], is_closed: bool) -> Sample:
        apply, runs = partial(self._value, call.production), [arg.run for arg in args]
        used = sum((arg.used for arg in args), call.used)
        own = Sample(lambda row: apply([run(row) for run in runs]), used, (), call.production, args)
        if not is_closed:
            return own
        columns = (arg.values or map(arg.run, self._rows) for arg in args)
        values = self.values(apply, zip(*columns, strict=True))
        if values.count(NO_OUTPUT) > len(values) // 2:
            raise Abandoned
        known = self._shortest.get(key := (call.production.type, values))
        if known is None or len(used) < len(known.used):
            known = self._shortest[key] = own._replace(values=values)
        return known

    def _value(self, production: Production, args: Sequence[Any]) -> Any:
        self._spend(1)
        value = production.value(*args)
        is_long = isinstance(value, str | tuple) and len(value) > _LONGEST_VALUE
        return NO_OUTPUT if is_long else value

    def _spend(self, work: float) -> None:
        self.work += work
        if self.work > self._limit:
            raise Abandoned


def _draw(random: Random, options: Sequence[tuple[T, float]]) -> T:
    return random.choices(options, [weight for _, weight in options])[0][0]


def _size(production: Production, least: Mapping[str, int]) -> int:
    return 1 + sum([least[type] for type in production.args])


def _least_sizes(grammar: Grammar) -> dict[str, int]:
    """The size of each type's smallest term."""
    least = defaultdict(lambda: _NEVER, {type: 1 for type, _ in grammar.leaves})
    before: dict[str, int] = {}
    while before != least:
        before = dict(least)
        for type in grammar.function_types:
            least[type] = 1 if type.result in type.params else least[type.result]
        for each in grammar.productions:
            least[each.type] = min(least[each.type], _size(each, least))
    return least
