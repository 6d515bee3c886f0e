"""A rule is one way to meet a goal: an operator, and its inverse."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from synthmill.search.expression import Term
from synthmill.search.goal import Goal
from synthmill.search.operators import Operator

if TYPE_CHECKING:
    from synthmill.search.deducer import Deducer

# Whatever a language works out once for a problem, and its inverses share.
Context = TypeVar("Context")

# One choice of arguments. Each is a finished term, or a goal for the deducer to meet.
Case = tuple[Term | Goal, ...]


@dataclass(frozen=True, eq=False)
class Rule(Generic[Context]):
    """A rule whose subgoals are small enough to meet in full, once, and remember.

    The inverse takes the deducer, the goal and a ceiling on cost. It must give every case that can
    work below the ceiling, and may give more, since results are checked. Where one argument
    depends on another, it asks the deducer for the first one's terms.
    """

    operator: Operator | None  # None where a case is the finished term itself.
    inverse: "Callable[[Deducer[Context], Goal, int], Iterable[Case]]"
    bound: Callable[[Context, Goal], int]  # No term by this rule costs less. May be INFINITY.


class Opening(NamedTuple):
    """One way to start on the arguments of an open rule."""

    bound: int  # On the cost of all the arguments.
    reserve: int  # On the cost of those after the first.
    first: Goal


@dataclass(frozen=True, eq=False)
class OpenRule(Generic[Context]):
    """A rule whose subgoals go on the frontier, for the strategy to order: a recursive one.

    Its inverses must be exact. `inverse` gives goals for the first argument, lowest bound first,
    and is only run as far as the search gets.
    """

    operator: Operator
    inverse: Callable[[Context, Goal], Iterable[Opening]]
    # For each later argument, its goal, given the call's goal and the terms before it.
    later: tuple[Callable[..., Goal | None], ...]
    bound: Callable[[Context, Goal], int]


# The rules for each type of goal.
Grammar = Mapping[str, Sequence[Rule[Context] | OpenRule[Context]]]
