"""Best-first search over a space: A* and branch-and-bound, in one loop."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Protocol

from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.search.core.frontier import Frontier, Order
from synthmill.search.core.policy import Policy
from synthmill.search.core.solver import Outcome, Run
from synthmill.search.core.space import Node, Problem, Space
from synthmill.search.core.task import Stop
from synthmill.search.program.expression import Expr, Term
from synthmill.search.program.language import Language

NodeOrder = Callable[[Node[Any], float], Order]


def astar(node: Node[Any], priority: float) -> Order:
    """Best first. Among equals, the node that is furthest along."""
    return priority, -node.cost


def branch_and_bound(node: Node[Any], priority: float) -> Order:
    """Depth first, best child first: it has a program early, and prunes by its cost."""
    return -node.depth, priority


class ByExample(Protocol):
    """An instance whose specification is examples."""

    @property
    def language(self) -> Language: ...

    def problem(self, run: Run) -> Problem: ...


@dataclass(frozen=True)
class BestFirst:
    """A solver for examples. Its functions take the instance's language and a problem."""

    space: Callable[[Any, Problem], Space[Any]]
    order: NodeOrder = astar
    # From the cheapest programs, it finds others that the ranker may prefer.
    alternatives: Callable[[Any, Problem, list[Term], Run], Iterable[Expr]] | None = None

    def __call__(self, instance: ByExample, run: Run) -> Generator[Expr, None, Outcome]:
        language, problem, stop = instance.language, instance.problem(run), run.settings.stop
        own = replace(problem, improves=stop != "first")
        if problem.keep == 1:  # Probes only serve a search that must keep several programs apart.
            own = replace(own, probes=(), weights=())
        space = run.policy.steer(self.space(language, own), own)
        with closing(run.frontier(own, space)) as frontier:
            parts = space, frontier, self.order, run.policy, run.budget
            reason = search(*parts, stop or "first", on_program=run.budget.note_candidate)
        cheapest = [term.expr for term in frontier.programs]
        yield from cheapest
        bound = min(frontier.lowest_bound(), space.lowest_cut, *map(language.cost, cheapest))
        if cheapest:
            space.review(language.cost(cheapest[0]))
        if cheapest and self.alternatives:
            terms = [language.term(expr, problem.rows) for expr in cheapest]
            try:
                yield from self.alternatives(language, problem, terms, run)
            except Spent as spent:
                reason = spent.reason
        return Outcome(reason, bound)


def search(
    space: Space[Any],
    frontier: Frontier,
    order: NodeOrder,
    policy: Policy,
    budget: Budget,
    stop: Stop,
    most_nodes: float = inf,
    on_program: Callable[[], None] = lambda: None,
) -> Reason:
    """Search until there is a reason to end. The programs are left in the frontier."""

    def add(children: Iterable[Node[Any] | Term]) -> None:
        nodes = []
        for child in children:
            if isinstance(child, Term):
                frontier.record(child)
                on_program()
            elif child.bound < frontier.limit:
                nodes.append(child)
        for node, priority in zip(nodes, policy.priorities(space, nodes), strict=True):
            frontier.push(node, order(node, priority), space.key(node))

    last_node, furthest = min(budget.nodes + most_nodes, budget.last_node), -inf
    try:
        add(space.roots())
        while budget.nodes < last_node:
            has_enough = stop != "optimal" and frontier.has_enough
            if has_enough and furthest == -inf:
                break
            nodes = frontier.pop(policy.batch, has_enough or space.prefers_speculative)
            if not nodes:
                return Reason.EXHAUSTED
            priority = policy.priorities(space, nodes[:1])[0] if nodes[0].is_speculative else inf
            if has_enough and priority > furthest + space.slack:
                break
            if nodes[0].is_speculative and not has_enough:
                furthest = max(furthest, priority)
            budget.check()
            budget.nodes += len(nodes)
            add(space.expand(nodes, frontier.limit))
            frontier.release(nodes)
    except Spent as spent:
        return spent.reason
    return Reason.ENOUGH
