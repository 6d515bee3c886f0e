"""Deduction as a space: a node is a goal and a rule, and its inverse runs when it is popped."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Generic

from msgspec import Struct
from msgspec.structs import astuple

from synthmill.search.deducer import Deducer, values_of
from synthmill.search.expression import Expr, Term
from synthmill.search.goal import Goal
from synthmill.search.policy import Screen
from synthmill.search.rule import Context, Opening, OpenRule, Rule
from synthmill.search.space import INFINITY, Node


class Frame(Struct, frozen=True, gc=False):
    """A call of an open rule that waits for its next argument."""

    goal: Goal
    rule: int
    done: tuple[Expr, ...]
    reserve: int  # A bound on the cost of the arguments after the next.


class Branch(Struct, frozen=True, gc=False):
    goal: Goal
    rule: int
    cursor: int  # Which of an open rule's openings is next.
    frames: tuple[Frame, ...]  # The calls that wait for this goal, outermost first.

    @property
    def outer(self) -> Goal:
        """The goal of the call that this one is an argument of, or its own at the root."""
        return self.frames[-1].goal if self.frames else self.goal


class DeductiveSpace(Generic[Context]):
    state_type = Branch

    def __init__(self, deducer: Deducer[Context], goal: Goal, screen: Screen | None = None) -> None:
        """It lacks the branches that fail the screen."""
        self._deducer, self.context, self._screen = deducer, deducer.context, screen
        self._goal = goal
        self._uses_bounds = "bounds" not in deducer.problem.disabled
        self._bounds: dict[tuple[Goal, Goal], list[tuple[int, int]]] = {}
        self._openings: dict[tuple[Goal, int], tuple[list[Opening], Iterator[Opening]]] = {}
        self._terms: dict[Expr, Term] = {}

    def roots(self) -> Iterable[Node[Branch]]:
        return self._branch(self._goal, (), 0, 0, 0)

    def expand(self, nodes: Sequence[Node[Branch]], limit: int) -> Iterator[Node[Branch] | Term]:
        for node in nodes:
            goal = node.state.goal
            rule = self._deducer.grammar[goal.type][node.state.rule]
            if isinstance(rule, Rule):
                ceiling = limit - node.cost - _reserved(node.state.frames)
                for term in self._deducer.close(goal, rule, ceiling if limit < INFINITY else limit):
                    yield from self._deliver(term, node)
            else:
                yield from self._open(rule, node)

    def key(self, node: Node[Branch]) -> tuple[Hashable, Hashable]:
        branch = node.state
        examples = len(self._deducer.problem.inputs)
        waiting, variant = [], []
        for frame in branch.frames:
            done = [self._term(expr).values for expr in frame.done]
            variant += [values[examples:] for values in done]
            # A call that only lacks its last argument leaves no work once that has come.
            if not self._lacks_one(frame):
                waiting.append((frame.goal, frame.rule, *(values[:examples] for values in done)))
        return (branch.goal, branch.rule, branch.cursor, *waiting), tuple(variant)

    def _branch(
        self, goal: Goal, frames: tuple[Frame, ...], cost: int, floor: int, depth: int
    ) -> list[Node[Branch]]:
        """A node for each rule that may meet the goal. `floor` is the parent's bound."""
        outer = frames[-1].goal if frames and self._screen else goal
        if (outer, goal) not in self._bounds:
            bounds = (
                (index, self._trusted(rule.bound(self.context, goal)))
                for index, rule in enumerate(self._deducer.grammar[goal.type])
                if not self._screen or self._screen.passes(outer, goal, index)
            )
            self._bounds[outer, goal] = [pair for pair in bounds if pair[1] < INFINITY]
        certain = cost + _reserved(frames)
        return [
            Node(Branch(goal, index, 0, frames), cost, max(floor, certain + bound), depth)
            for index, bound in self._bounds[outer, goal]
        ]

    def _open(self, rule: OpenRule[Context], node: Node[Branch]) -> Iterator[Node[Branch]]:
        """Take one opening, and leave a node for those after it."""
        goal, index, cursor, frames = astuple(node.state)
        if (goal, index) not in self._openings:
            self._openings[goal, index] = [], iter(rule.inverse(self.context, goal))
        known, more = self._openings[goal, index]
        known.extend(islice(more, max(0, cursor + 2 - len(known))))

        price = rule.operator.cost
        assert isinstance(price, int), "an open rule's price is paid before it has arguments"
        certain = node.cost + price + _reserved(frames)
        for place, opening in enumerate(known[cursor : cursor + 2], cursor):
            bound = max(node.bound, certain + self._trusted(opening.bound))
            if place == cursor:
                frame = Frame(goal, index, (), self._trusted(opening.reserve))
                yield from self._branch(
                    opening.first, (*frames, frame), node.cost + price, bound, node.depth + 1
                )
            else:
                yield Node(Branch(goal, index, place, frames), node.cost, bound, node.depth + 1)

    def _deliver(self, term: Term, node: Node[Branch]) -> Iterable[Node[Branch] | Term]:
        """Hand a term to the calls that wait for it, and go on to the next goal, if any."""
        frames, cost = list(node.state.frames), node.cost + term.cost
        while frames and self._lacks_one(frames[-1]):
            term = self._complete(frames.pop(), term)
        if not frames:
            return [term]

        frame = frames.pop()
        rule = self._rule(frame)
        goal = rule.later[len(frame.done)](frame.goal, *map(self._term, frame.done), term)
        if goal is None:
            return []
        # Joining from the left keeps nodes flat, and shows how all that is done behaves together.
        if rule.operator.associative and frames and self._continues(frames[-1], rule):
            outer = frames.pop()
            term, frame = self._complete(outer, term), Frame(outer.goal, outer.rule, (), 0)
        self._terms[term.expr] = term
        frames.append(Frame(frame.goal, frame.rule, (*frame.done, term.expr), 0))
        return self._branch(goal, tuple(frames), cost, node.bound, node.depth + 1)

    def _complete(self, frame: Frame, last: Term) -> Term:
        operator, args = self._rule(frame).operator, [*map(self._term, frame.done), last]
        exprs = [arg.expr for arg in args]
        cost = operator.price(exprs) + sum([arg.cost for arg in args])
        return Term(operator.call(*exprs), cost, values_of(operator, args))

    def _continues(self, outer: Frame, rule: OpenRule[Context]) -> bool:
        return self._rule(outer) is rule and self._lacks_one(outer)

    def _lacks_one(self, frame: Frame) -> bool:
        return len(frame.done) == len(self._rule(frame).later)

    def _rule(self, frame: Frame) -> OpenRule[Context]:
        rule = self._deducer.grammar[frame.goal.type][frame.rule]
        assert isinstance(rule, OpenRule)
        return rule

    def _term(self, expr: Expr) -> Term:
        if expr not in self._terms:  # The node came from another process.
            self._terms[expr] = self._deducer.language.term(expr, self._deducer.rows)
        return self._terms[expr]

    def _trusted(self, bound: int) -> int:
        return bound if self._uses_bounds else 0


def _reserved(frames: Iterable[Frame]) -> int:
    return sum([frame.reserve for frame in frames])
