"""NGDS's controllers, which use the predicted regrets to order or to prune a search."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from synthmill.domains.text.guidance.encoding import Incumbent
from synthmill.domains.text.guidance.predictions import Predictions
from synthmill.domains.text.operators.choices.branching import LOOKUP_COST
from synthmill.domains.text.operators.costs import JOIN_COST
from synthmill.domains.text.solver.alternatives import ScreeningPolicy
from synthmill.domains.text.solver.context import TextContext
from synthmill.domains.text.solver.grammar import CHOICES, GRAMMAR, LOOP, SEARCHING, SLOW
from synthmill.domains.text.solver.specs import PROGRAM
from synthmill.search.core.networks import ModelClient
from synthmill.search.core.policy import Policy
from synthmill.search.core.space import INFINITY, Node, Problem, Space
from synthmill.search.deduction.space import Branch, DeductiveSpace, Screen
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import Term

# A branch is pruned if its regret is above a margin. Slower witness functions have smaller margins.
_MARGIN, _CHOICE_MARGIN = 13, 8  # These are for the main search, which prunes only slow rules.
_CHEAP_MARGIN, _SLOW_MARGIN = 15, 12  # These are for the search for alternatives.
# Most searches end within this many nodes and prove their program the cheapest, so until then only
# the rules that run searches of their own are pruned.
_UNGUIDED_NODES = 20
# A pruned branch comes back once the search's bound reaches the predicted cost times this factor,
# plus this cost.
_SURPRISE_FACTOR, _SURPRISE_COST = 1.6, 30
_SHARE_OF_BUDGET = 0.25
_RECALLED = -0.5  # A node with this delay was pruned once, and is never pruned again.
_LOOP = GRAMMAR[PROGRAM].index(LOOP)
_CHOICES, _SEARCHING, _SLOW = (
    set(map(GRAMMAR[PROGRAM].index, rules)) for rules in (CHOICES, SEARCHING, SLOW)
)


class _GuidedSpace(Space[Branch]):
    """A deductive space together with the network's predictions for it."""

    state_type = Branch

    def __init__(self, space: Space[Any], client: ModelClient) -> None:
        assert isinstance(space, DeductiveSpace)
        self._space, self.predictions = space, Predictions(client, space.context)
        self._client = client

    def roots(self) -> Iterable[Node[Branch]]:
        return self._space.roots()

    def expand(self, nodes: Sequence[Node[Branch]], limit: int) -> Iterator[Node[Branch] | Term]:
        return self._space.expand(nodes, limit)

    def key(self, node: Node[Branch]) -> tuple[Hashable, Hashable]:
        return self._space.key(node)

    def review(self, cost: int) -> None:
        if self.predictions.cost:
            self._client.compare(self.predictions.cost, cost)

    def regret(self, branch: Branch) -> float:
        regrets = self.predictions.regrets(branch.outer, branch.spec)
        return regrets[branch.rule] if regrets else 0


class _PruningSpace(_GuidedSpace):
    """Prunes a branch by putting it back on the frontier, behind any program of the predicted cost.

    So it is expanded only if the other branches give no program, or a surprisingly costly one.
    """

    def __init__(self, space: Space[Any], client: ModelClient) -> None:
        super().__init__(space, client)
        self._budget = self._space.context.problem.budget
        self._popped = 0
        self._pruned: list[Node[Branch]] = []
        self._lowest_dropped = INFINITY

    def expand(self, nodes: Sequence[Node[Branch]], limit: int) -> Iterator[Node[Branch] | Term]:
        # Wrong predictions may lead a search far astray, so pruning ends after part of its budget.
        if self._budget.share_used > _SHARE_OF_BUDGET:
            yield from (replace(node, delay=_RECALLED) for node in self._pruned)
            self._pruned = []
            yield from super().expand(nodes, limit)
            return
        for node in nodes:
            self._popped += 1
            is_new, is_loop = not node.delay, node.state.rule == _LOOP
            delay = self._delay(node, limit) if is_new or is_loop else node.delay
            if node.bound + delay >= limit:
                self._lowest_dropped = min(self._lowest_dropped, node.bound)
                continue
            # The search for a loop's body is far shorter once a program limits its cost.
            if is_new and is_loop and limit == INFINITY:
                delay = max(delay, self._concatenation_cost + JOIN_COST - node.bound)
            if is_new and delay > 0:
                self._pruned.append(node := replace(node, delay=delay))
                yield node
            else:
                yield from super().expand([node], limit)

    def _delay(self, node: Node[Branch], limit: int) -> float:
        rule = node.state.rule
        if rule not in _SLOW or (self._popped <= _UNGUIDED_NODES and rule not in _SEARCHING):
            return 0
        # A choice pays for its test on top of what its branches cost, which its bound leaves out.
        least = self._concatenation_cost + LOOKUP_COST if rule in _CHOICES else 0
        margin = _CHOICE_MARGIN if rule in _CHOICES else _MARGIN
        if least < limit and self.regret(node.state) > margin:
            least = max(least, _SURPRISE_FACTOR * (self.predictions.cost or 0) + _SURPRISE_COST)
        return max(least - node.bound, 0)

    @cached_property
    def _concatenation_cost(self) -> float:
        """The least that a concatenation with no loop for its middle costs, or 0 if none fits."""
        least = max(bounds.rest_by_pieces[0] for bounds in self._space.context.bounds)
        return least - JOIN_COST if least < INFINITY else 0

    def key(self, node: Node[Branch]) -> tuple[Hashable, Hashable]:
        """Includes the delay, so that a node that comes back isn't taken for a duplicate."""
        work, variant = super().key(node)
        return (work, node.delay > 0, node.delay < 0), variant

    @property
    def lowest_cut(self) -> int:
        """In a shared search nothing is proven, since other workers don't report what they drop."""
        lowest = min(self._lowest_dropped, self._space.lowest_cut)
        return lowest if self._budget.workers == 1 else 0


class Ordering(Policy):
    """Orders the branches by their bound plus their predicted regret, and prunes none."""

    _space_type = _GuidedSpace

    def __init__(self, client: ModelClient) -> None:
        self._client = client

    def steer(self, space: Space[Any], problem: Problem) -> Space[Any]:
        return self._space_type(space, self._client)

    def priorities(self, space: Space[Any], nodes: Sequence[Node[Any]]) -> Sequence[float]:
        assert isinstance(space, _GuidedSpace)
        return [node.bound + space.regret(node.state) for node in nodes]


class Threshold(Ordering, ScreeningPolicy):
    """Prunes the branches whose regret is above a margin, and orders the rest by their bounds."""

    _space_type = _PruningSpace
    priorities = Policy.priorities

    def screen(self, context: TextContext, known: Term, pieces: Sequence[Term]) -> Screen:
        return _Screen(Predictions(self._client, context, Incumbent(known, pieces)))


class _Screen:
    """Prunes the search for alternatives for good, which is safe since it starts with a program."""

    def __init__(self, predictions: Predictions) -> None:
        self._predictions = predictions

    def passes(self, outer: Spec, spec: Spec, rule: int) -> bool:
        regrets = self._predictions.regrets(outer, spec)
        return not regrets or regrets[rule] <= _alternatives_margin(rule)

    def ever_passes(self, rule: int) -> bool:
        return self._predictions.least_regret(rule) <= _alternatives_margin(rule)


def _alternatives_margin(rule: int) -> float:
    return _SLOW_MARGIN if rule in _SLOW else _CHEAP_MARGIN
