"""A problem's grammar, and how the enumerator is to search it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from synthmill.search.core.space import INFINITY
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.deducer import Rule
from synthmill.search.deduction.spec import Spec
from synthmill.search.enumeration.productions import ContextCosts, FunctionType, Leaf, Production
from synthmill.search.program.expression import Expr, Term

if TYPE_CHECKING:  # These import NumPy, which is slow to load.
    from synthmill.search.enumeration.coding import Coding
    from synthmill.search.enumeration.deducer import Round

# Gives the cost from which terms are of no use. It may fall at any time during a search.
Ceiling = Callable[[], int]


class Shares(NamedTuple):
    """How a round's work is divided. The bank's share is relative to all the others together."""

    bank: float = 1
    witnesses: float = 1
    trees: float = 1
    skeletons: float = 0
    angelic: float = 0
    lookahead: float = 0  # A full bank's share goes to it too.


# A call with a lambda is slow, so most are only tested on an example, and not stored.
WITH_LAMBDAS = Shares(bank=0.25, angelic=2, lookahead=6)


class Grammar(NamedTuple):
    """A context-free grammar whose leaves have been evaluated on a problem's rows."""

    start: str
    leaves: Sequence[Leaf]
    productions: Sequence[Production]
    # For each type that allows any constant, this makes its term. The leaves hold only a few.
    literals: Mapping[str, Callable[[Any], Term]]
    # Rules besides those compiled from witness functions, each with its type of spec.
    rules: Sequence[tuple[str, Rule[Any]]] = ()
    coding: "Callable[[WorkCounter], Coding] | None" = None  # By default, `coding.Interned`.
    # The least cost of a term that the bank never makes. By default it only omits literals.
    cheapest_left_out: int | None = None
    # The least cost of a program that the language has and no method finds. No proof goes past it.
    cheapest_unsearched: int = INFINITY
    # Meets a spec by filling skeletons that the language proposes, with so much work.
    skeletons: "Callable[[Round, Spec, float, Ceiling], Iterable[Term]] | None" = None
    shares: Shares = Shares()
    # From a solution, the work that the search may have done before it stops seeking a cheaper one.
    improvement_budget: Callable[[Term], float] | None = None
    always_swept: int = 0  # The search first completes the bank below this cost.
    max_cost: int | None = None  # No program that costs more is looked for.
    at_the_root: ContextCosts | None = None  # It is set only where costs come from a PCFG.
    is_repriced: bool = False  # Its costs are not the language's, so it proves no program cheapest.
    lambda_cost: int = 0  # Besides that of its body.
    variable_cost: Callable[[str], int] = lambda _: 1  # Of a lambda's parameter, by its type.
    has_functions: bool = False  # Of a library.
    names: Mapping[Expr, str] = {}  # Of the leaves that are a library's functions.

    @property
    def function_types(self) -> list[FunctionType]:
        args = (arg for production in self.productions for arg in production.args)
        return list(dict.fromkeys(arg for arg in args if isinstance(arg, FunctionType)))
