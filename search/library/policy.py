"""The policy that makes an enumeration use a library."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from synthmill.search.core.policy import Policy
from synthmill.search.core.space import Problem, Space
from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.library.functions import Function
from synthmill.search.library.grammar import repriced, with_functions, with_functions_repriced

# It gives the cost of each symbol of a grammar that has the library's functions.
Costs = Callable[[Enumerated, Problem, Grammar], Mapping[str, int]]


class LibraryPolicy(Policy):
    def __init__(self, functions: Sequence[Function], costs: Costs) -> None:
        self._functions, self._costs = functions, costs

    def steer(self, space: Space[Any], problem: Problem) -> Space[Any]:
        from synthmill.search.enumeration.space import EnumerativeSpace  # NumPy is slow to import.

        def weigh(language: Enumerated, grammar: Grammar, counter: WorkCounter) -> Grammar:
            grammar = with_functions(language, grammar, self._functions, counter.spend)
            if not grammar.skeletons:
                return repriced(language, grammar, self._costs(language, problem, grammar))
            costs = self._costs(language, problem, grammar) if grammar.has_functions else {}
            return with_functions_repriced(grammar, costs)

        assert isinstance(space, EnumerativeSpace)
        return space.with_costs(weigh)
