"""Runs the conversions on the row's values, and keeps the results that the outputs seem to hold."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import combinations, islice, product
from operator import attrgetter
from typing import Any

from synthmill.domains.text.computed.functions import Function
from synthmill.domains.text.computed.sources import Sources
from synthmill.domains.text.computed.targets import Targets, tokens
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.rewrites import SOURCE_FUNCTIONS
from synthmill.search.program.expression import NO_OUTPUT, Term

_MOST_TEXTS, _MOST_CALLS = 6, 400
_BITS_IN_A_CHARACTER, _BITS_TO_CHOOSE = 4.5, 5


class Applier:
    """A number or a date that one conversion gives may be the source of a second."""

    def __init__(self, functions: Sequence[Function], sources: Sources, targets: Targets) -> None:
        self._functions, self._sources, self._targets = functions, sources, targets
        self._folded = [output.casefold() for output in targets.outputs]

    @cached_property
    def numbers(self) -> list[Term]:
        """Those that are not simply read: the times between dates, and conversions' results."""
        known = {term.values for term in self._sources.numbers}
        found = self._sources.distinct(self._results(Decimal))
        return [term for term in (*self._sources.spans, *found) if term.values not in known]

    @cached_property
    def dates(self) -> list[Term]:
        return self._sources.distinct(self._results(Moment))

    def texts(self) -> list[Term]:
        kept, targets = [], self._targets
        for function in self._functions:
            if function.gives is str and (not function.invents or targets.is_anything_new):
                kept += [term for term in self._calls(function) if self._is_held(function, term)]
        return sorted(kept, key=attrgetter("cost"))[:_MOST_TEXTS]

    def _results(self, type: Any) -> Iterator[Term]:
        return (t for f in self._functions if f.gives is type for t in self._calls(f))

    def _calls(self, function: Function) -> Iterator[Term]:
        """The calls that have a value on every example. Most fail on the first."""
        sources, operator = self._sources, self._sources.language.operators[function.name]
        sources.budget.check()
        for args in islice(self._arguments(function), _MOST_CALLS):
            examples = list(zip(*(arg.values for arg in args), self._targets.outputs, strict=True))
            for constants in function.arguments(examples):
                first = function.run(*examples[0][:-1], *constants)
                if first is not NO_OUTPUT and self._may_be_held(function, first):
                    given = (*constants, *args) if function.is_variadic else (*args, *constants)
                    term = sources.call(operator, *given)
                    if NO_OUTPUT not in term.values and not _changes_nothing(term, args[0]):
                        yield term

    def _arguments(self, function: Function) -> Iterable[Sequence[Term]]:
        if function.is_variadic:
            return self._cells_in_order()
        pools = [self._pool(function, type) for type in function.takes]
        return (args for args in product(*pools) if len(args) == 1 or len(set(args)) == len(args))

    def _pool(self, function: Function, type: Any) -> list[Term]:
        sources, is_last = self._sources, function.gives is str
        if type is str:
            # The search itself cuts a text that stays like the cell, so that takes no field.
            is_whole = not function.invents and not self._targets.is_anything_new
            return sources.columns if is_whole or function.takes[1:] else sources.texts
        if type is Moment:
            return [*sources.dates, *(self.dates if is_last else ())]
        return [*sources.numbers, *(self.numbers if is_last else ())]

    def _cells_in_order(self) -> Iterator[list[Term]]:
        """The columns whose cells the outputs have, if some of those are empty somewhere."""
        sources, outputs = self._sources, self._targets.outputs
        if len(sources.columns) < 2 or all(map(all, (*sources.rows, *sources.sample))):
            return
        held = [
            column
            for column in sources.columns
            if any(column.values)
            and all(map(str.__contains__, outputs, map(str.strip, column.values)))
        ]
        earlier = dict.fromkeys(held, 0)
        for a, b in combinations(held, 2):
            rows = (own for own in zip(outputs, a.values, b.values, strict=True) if all(own))
            is_after = any(text.find(x.strip()) > text.find(y.strip()) for text, x, y in rows)
            earlier[a if is_after else b] += 1
        if len(held) > 1:
            yield sorted(held, key=earlier.__getitem__)

    def _may_be_held(self, function: Function, first: Any) -> bool:
        is_piece = function.gives is str and function.name not in SOURCE_FUNCTIONS
        return not is_piece or first.casefold() in self._folded[0]

    def _is_held(self, function: Function, term: Term) -> bool:
        """Whether the outputs have the texts whole, or else the search may want parts of them."""
        targets = self._targets
        if function.name in SOURCE_FUNCTIONS:
            return True
        texts = [value.casefold() for value in term.values]
        if not all(map(str.__contains__, self._folded, texts)):
            return False
        bits = _BITS_IN_A_CHARACTER * sum(map(len, set(texts)))
        if not function.invents:
            return bits > 0
        pairs = zip(targets.new, map(tokens, texts), strict=True)
        has_new = any(own in word for new, some in pairs for word, own in product(new, some))
        return has_new and bits >= _BITS_TO_CHOOSE + targets.margin


def _changes_nothing(result: Term, source: Term) -> bool:
    """A number's own digits count as no change, as for 7 in base 16."""
    return list(map(str, result.values)) == list(map(str, source.values))
