"""The default search's space, which limits the work of proving a choice the cheapest program."""

from collections.abc import Iterator, Sequence

from synthmill.domains.text.operators.choices.branching import is_choice
from synthmill.domains.text.operators.choices.conditionals import has_optional_copies
from synthmill.domains.text.solver.context import TextContext, TextDeducer
from synthmill.domains.text.solver.grammar import CHOICES, GRAMMAR
from synthmill.domains.text.solver.specs import PROGRAM
from synthmill.domains.text.solver.subsearch import LEAST_NODES, between_marks, give_up, most_nodes
from synthmill.search.core.space import INFINITY, Node
from synthmill.search.deduction.deducer import Rule
from synthmill.search.deduction.space import Branch, DeductiveSpace
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import Term

_ROOTS = GRAMMAR[PROGRAM]


class BoundedSpace(DeductiveSpace[TextContext]):
    """Settles for a choice once a number of nodes have given no cheaper concatenation.

    If the examples need a choice, ruling out every concatenation takes time that is exponential in
    their number, and any that turns up so late is likely to fit them by chance. Programs of one
    piece are few, so they are still tried.
    """

    def __init__(self, deducer: TextDeducer, spec: Spec) -> None:
        super().__init__(deducer, spec)
        self._nodes_left = most_nodes(deducer.problem)
        self._has_fallback = self._has_concatenation = self._is_explained = False
        self._lowest_cut = self._least_cost = INFINITY

    def expand(self, nodes: Sequence[Node[Branch]], limit: int) -> Iterator[Node[Branch] | Term]:
        for node in nodes:
            self._nodes_left -= 1
            is_whole = not node.state.frames and isinstance(_ROOTS[node.state.rule], Rule)
            if self._nodes_left < 0 and self._has_fallback and not is_whole:
                self._lowest_cut = min(self._lowest_cut, node.bound)
                continue
            for child in super().expand([node], limit):
                yield self._noted(child) if isinstance(child, Term) else child
            if self._nodes_left == 0 and len(self._spec.constraints) > 1:
                yield from self._fallbacks(limit)

    def _noted(self, program: Term) -> Term:
        self._least_cost = min(self._least_cost, program.cost)
        if not is_choice(program.expr):
            self._has_concatenation = True
        elif not self._has_fallback:
            self._has_fallback = True
            self._is_explained = has_optional_copies(self._deducer, program.cost + 1)
            if self._is_explained:
                self._nodes_left = min(self._nodes_left, LEAST_NODES)
        return program

    def _fallbacks(self, limit: int) -> Iterator[Term]:
        """A concatenation learned in parts, and the choices, which a policy may have put off."""
        deducer = self._deducer
        # In a shared search, another worker's program may have set the limit. If it is one of
        # these, this worker has to find it too, or it would never settle.
        limit += limit < self._least_cost
        if not self._has_concatenation:
            give_up(deducer.problem)
        if not self._is_explained and (term := between_marks(deducer, deducer.problem, limit)):
            self._has_fallback, limit = True, min(limit, term.cost)
            yield term
        for rule in CHOICES:
            yield from map(self._noted, deducer.close(self._spec, rule, limit))

    @property
    def lowest_cut(self) -> int:
        return self._lowest_cut
