"""Constants and concatenation, which put an output together from pieces."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby

from synthmill.domains.text.operators.costs import CONSTANT_COST, JOIN_COST, character_costs
from synthmill.domains.text.operators.graphemes import common_start, cuts
from synthmill.domains.text.solver.context import TextContext, TextDeducer
from synthmill.domains.text.solver.specs import PIECE, TEXT, pivot
from synthmill.search.core.space import INFINITY
from synthmill.search.deduction.deducer import Case, Opening
from synthmill.search.deduction.spec import OneOf, Prefix, Spec
from synthmill.search.program.expression import Call, Const, Expr, Term
from synthmill.search.program.operators import operator


def constant_cost(text: str) -> int:
    return CONSTANT_COST + sum(character_costs(text))


@operator(lambda text: constant_cost(text.value) if isinstance(text, Const) else 0, infix="")
def constant(text: str) -> str:
    return text


def constant_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    yield (deducer.literal(pivot(spec)[1]),)


def constant_bound(context: TextContext, spec: Spec) -> int:
    _, text = pivot(spec)
    return constant_cost(text) if spec.accepts([text] * len(spec.constraints)) else INFINITY


@operator(JOIN_COST, infix=" + ", associative=True)
def concat(*pieces: str) -> str:
    return "".join(pieces)


def concat_witness(context: TextContext, spec: Spec) -> Iterator[Opening]:
    """Yields specs for the first piece, lowest bound first.

    Each asks for an exact prefix on one example, and for any prefix on the later ones. Fixing the
    piece's length on all the examples at once would take exponentially many specs.
    """
    outputs = _outputs(spec)
    choices = [
        (bound, index, -length, reserve)
        for index, output in enumerate(outputs)
        if output
        for length, bound, reserve in _first_pieces(context, outputs, index)
        if bound < INFINITY
    ]
    for bound, index, minus_length, reserve in sorted(choices):
        constraints = (
            *[OneOf(("",))] * index,
            OneOf((outputs[index][:-minus_length],)),
            *map(Prefix, outputs[index + 1 :]),
        )
        yield Opening(bound, reserve, Spec(PIECE, constraints))


def _first_pieces(
    context: TextContext, outputs: list[str], index: int
) -> Iterator[tuple[int, int, int]]:
    """The possible lengths of a first piece on one example, if it is empty on the earlier ones.

    Each comes with a bound on the cost of all the pieces, and one on the cost of those after it.
    """
    output, bounds = outputs[index], context.bounds[index]
    offset = bounds.length - len(output)
    constant_costs = [] if index else list(accumulate(character_costs(common_start(outputs))))
    # A loop that makes the middle of each output follows no piece that is empty on one of them.
    rests = [each.rest_by_pieces if index else each.rest for each in context.bounds[: index + 1]]
    earlier = (rest[-1 - len(text)] for rest, text in zip(rests, outputs[:index], strict=False))
    least_rest = max(max(earlier, default=0) - JOIN_COST, CONSTANT_COST)
    if least_rest >= INFINITY - JOIN_COST:
        return
    longest = max(bounds.longest_piece(offset), len(constant_costs))
    if not any(outputs[:index] + outputs[index + 1 :]):
        longest = min(longest, len(output) - 1)  # Something must be left for the second piece.
    cut_points = None if index else context.cut_points
    for length in cuts(output)[1:]:
        if length > longest:
            break
        rest = rests[index][offset + length]
        if rest == INFINITY or (cut_points is not None and offset + length not in cut_points):
            continue
        first = bounds.piece_cost(offset, length)
        # Two constants in a row cost more than one, so another kind of piece must come next.
        if length <= len(constant_costs) and _may_follow(context, outputs, length):
            first = min(first, CONSTANT_COST + constant_costs[length - 1])
        reserve = max(rest - JOIN_COST, least_rest)
        yield length, first + reserve, reserve


def _may_follow(context: TextContext, outputs: list[str], length: int) -> bool:
    """Whether a piece that is no constant may start after so much of some example's text."""
    for bounds, output in zip(context.bounds, outputs, strict=True):
        if length < len(output) and bounds.longest_piece(bounds.length - len(output) + length):
            return True
    return False


def concat_rest(spec: Spec, first: Term) -> Spec | None:
    """The conditional witness function: the spec for what follows a given first piece."""
    rest = [o[len(value) :] for o, value in zip(_outputs(spec), first.values, strict=False)]
    return Spec.exactly(TEXT, rest) if any(rest) else None


def concat_bound(context: TextContext, spec: Spec) -> int:
    return max(_rest_bound(context, _outputs(spec)), JOIN_COST + 2 * CONSTANT_COST)


def _rest_bound(context: TextContext, outputs: list[str]) -> int:
    bound = 0
    for bounds, output in zip(context.bounds, outputs, strict=False):
        bound = max(bound, bounds.rest[bounds.length - len(output)])
    return bound if bound == INFINITY else bound - JOIN_COST


def _outputs(spec: Spec) -> list[str]:
    return [
        constraint.options[0] for constraint in spec.constraints if isinstance(constraint, OneOf)
    ]


def constant_text(piece: Expr) -> str | None:
    """The text of a constant piece, or None for any other piece."""
    # This is asked very often, and `match` takes several times as long as these tests.
    if type(piece) is Call and piece.operator == constant.name and len(piece.args) == 1:
        text = piece.args[0]
        return text.value if type(text) is Const and type(text.value) is str else None
    return None


def join(pieces: Iterable[Expr]) -> Expr:
    """Concatenates the pieces into one program, and merges adjacent constants."""
    merged: list[Expr] = []
    for is_copy, group in groupby(pieces, key=lambda piece: constant_text(piece) is None):
        if is_copy:
            merged += group
        else:
            merged.append(constant.call(Const("".join(constant_text(p) or "" for p in group))))
    return merged[0] if len(merged) == 1 else concat.call(*merged)
