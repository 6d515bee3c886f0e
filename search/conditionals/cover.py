"""Covers the examples with a few programs, and orders those into a decision list.

The greedy merging of examples follows FlashFill's partitioning (Gulwani 2011).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from typing import Generic, NamedTuple, TypeVar

from synthmill.search.core.budget import Budget
from synthmill.search.core.space import INFINITY
from synthmill.search.program.expression import Term

Examples = frozenset[int]  # A set of examples, by their indexes.
Test = TypeVar("Test")

# A program for two groups may cost this much more than their two programs together. One that costs
# still more is likely to fit them by chance.
_SLACK = 40
FALLBACK_COST = 8  # The cost of the test whether a program has an output.


class BranchProgram(NamedTuple):
    """A program for one branch, with how it behaves on all the examples."""

    term: Term
    fits: Examples  # It gives the right output on these.
    defined_on: Examples  # It gives some output on these.
    # It fits by chance, so it is no branch. Its examples may still have one together with others.
    is_chance: bool = False


@dataclass(frozen=True)
class Split(Generic[Test]):
    """A predicate, with the examples on which it holds."""

    test: Test
    cost: int
    holds: Examples


Steps = tuple[tuple[BranchProgram, Examples], ...]


def cover(
    count: int,
    fit: Callable[[Examples, int], BranchProgram | None],
    likeness: Callable[[int, int], float],
    ceiling: int,
) -> list[BranchProgram]:
    """Finds a program for each example, and then for ever larger groups, the most alike first.

    `fit` takes some examples and a ceiling on cost. It is never called with all the examples.
    `likeness` compares two examples. `ceiling` limits what two programs may cost together. The
    result is empty if some example has no program within that.
    """
    groups: dict[Examples, BranchProgram] = {}
    for example in range(count):
        if not any(example in group for group in groups):
            least = min((branch.term.cost for branch in groups.values()), default=0)
            if (branch := fit(frozenset([example]), ceiling - least)) is None:
                return []
            groups[branch.fits.difference(*groups)] = branch
    branches = list(groups.values())
    ceiling -= min(branch.term.cost for branch in branches)
    refuted: list[Examples] = []
    likeness = cache(likeness)
    while pairs := [
        (a, b)
        for a, b in combinations(groups, 2)
        if len(a | b) < count and not any(a | b >= some for some in refuted)
    ]:
        a, b = max(pairs, key=lambda pair: max(likeness(i, j) for i, j in product(*pair)))
        if branch := fit(a | b, min(groups[a].term.cost + groups[b].term.cost + _SLACK, ceiling)):
            merged = [group for group in groups if group <= branch.fits]
            for group in merged:
                del groups[group]
            groups[a.union(*merged)] = branch
            branches.append(branch)
        else:
            refuted.append(a | b)
    kept = [branch for branch in branches if not branch.is_chance]
    return kept if len(frozenset().union(*(branch.fits for branch in kept))) == count else []


def decision_list(
    branches: Sequence[BranchProgram],
    splits: Sequence[Split[Test]],
    price: int,
    longest: int,
    budget: Budget,
) -> Steps:
    """The cheapest decision list: programs in order, each with the examples that it takes.

    A step takes the remaining examples that pass some predicate, or those on which its program has
    an output. The last step takes the rest, and each other step costs `price`. The result has at
    most `longest` steps, and is empty if there is no such list.
    """
    costs: dict[Examples, int] = {}
    for split in sorted(splits, key=lambda split: split.cost):
        costs.setdefault(split.holds, split.cost)

    @cache
    def moves(left: Examples) -> list[tuple[BranchProgram, Examples, int]]:
        """The possible next steps, but none that a step with more examples matches in cost."""
        budget.check()
        parts = {holds & left: cost for holds, cost in reversed(costs.items())}
        found = []
        for branch in branches:
            own = [*parts.items(), (branch.defined_on & left, FALLBACK_COST)]
            fitting = [(taken, cost) for taken, cost in own if taken and taken <= branch.fits]
            kept: list[Examples] = []
            for taken, cost in sorted(fitting, key=lambda move: (move[1], -len(move[0]))):
                if not any(taken <= other for other in kept):
                    kept.append(taken)
                    found.append((branch, taken, price + cost + branch.term.cost))
        return found

    @cache
    def best(left: Examples, room: int) -> tuple[int, Steps]:
        found = [(each.term.cost, ((each, left),)) for each in branches if each.fits >= left]
        plans: list[tuple[int, Steps]] = [*found, (INFINITY, ())]
        if not found and room * max(len(each.fits & left) for each in branches) >= len(left):
            for branch, taken, cost in moves(left) if room > 1 else ():
                rest, steps = best(left - taken, room - 1)
                plans.append((cost + rest, ((branch, taken), *steps)))
        return min(plans, key=lambda plan: plan[0])

    every = frozenset().union(*(branch.fits for branch in branches))
    return best(every, longest)[1] if branches else ()
