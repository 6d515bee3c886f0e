"""The default search's space, which limits the work of proving a choice the cheapest program."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from synthmill.domains.text.operators.choices.branching import is_choice
from synthmill.domains.text.solver.context import TextContext, TextDeducer
from synthmill.domains.text.solver.grammar import CHOICES, GRAMMAR
from synthmill.domains.text.solver.specs import PROGRAM
from synthmill.domains.text.solver.subsearch import between_marks, give_up, most_nodes
from synthmill.search.core.space import INFINITY, Node
from synthmill.search.deduction.deducer import Rule
from synthmill.search.deduction.space import Branch, DeductiveSpace
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import Term

_ROOTS = GRAMMAR[PROGRAM]
_Child = TypeVar("_Child", bound=Node[Branch] | Term)


class BoundedSpace(DeductiveSpace[TextContext]):
    """Settles for a choice once a number of nodes have given no cheaper concatenation.

    If the examples need a choice, ruling out every concatenation takes time that is exponential in
    their number, and any that turns up so late is likely to fit them by chance. Programs of one
    piece are few, so they are still tried.
    """

    def __init__(self, deducer: TextDeducer, spec: Spec) -> None:
        super().__init__(deducer, spec)
        self._nodes_left = most_nodes(deducer.problem)
        self._has_fallback = self._has_concatenation = False
        self._lowest_cut = INFINITY

    def expand(self, nodes: Sequence[Node[Branch]], limit: int) -> Iterator[Node[Branch] | Term]:
        for node in nodes:
            self._nodes_left -= 1
            is_whole = not node.state.frames and isinstance(_ROOTS[node.state.rule], Rule)
            if self._nodes_left < 0 and self._has_fallback and not is_whole:
                self._lowest_cut = min(self._lowest_cut, node.bound)
                continue
            yield from self._noting_choices(super().expand([node], limit))
            if self._nodes_left == 0 and len(self._spec.constraints) > 1:
                yield from self._fallbacks(limit)

    def _noting_choices(self, children: Iterable[_Child]) -> Iterator[_Child]:
        for child in children:
            if isinstance(child, Term):
                self._has_fallback |= is_choice(child.expr)
                self._has_concatenation |= not is_choice(child.expr)
            yield child

    def _fallbacks(self, limit: int) -> Iterator[Term]:
        """A concatenation learned in parts, and the choices, which a policy may have put off."""
        deducer = self._deducer
        if not self._has_concatenation:
            give_up(deducer.problem)
        if term := between_marks(deducer, deducer.problem, limit):
            self._has_fallback, limit = True, min(limit, term.cost)
            yield term
        for rule in CHOICES:
            yield from self._noting_choices(deducer.close(self._spec, rule, limit))

    @property
    def lowest_cut(self) -> int:
        return self._lowest_cut
