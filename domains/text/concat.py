"""Constants and concatenation: how an output is put together from pieces."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby

from synthmill.domains.text.clues import Clues
from synthmill.domains.text.goals import PIECE, TEXT, pivot
from synthmill.domains.text.graphemes import common_start, cuts
from synthmill.domains.text.prices import CONSTANT_COST, JOIN_COST, character_costs
from synthmill.search.deducer import Deducer
from synthmill.search.expression import Call, Const, Expr, Term
from synthmill.search.goal import Goal, OneOf, Prefix
from synthmill.search.operators import operator
from synthmill.search.rule import Case, Opening
from synthmill.search.space import INFINITY


def constant_cost(text: str) -> int:
    return CONSTANT_COST + sum(character_costs(text))


@operator(lambda text: constant_cost(text.value) if isinstance(text, Const) else 0, infix="")
def constant(text: str) -> str:
    return text


def constant_inverse(deducer: Deducer[Clues], goal: Goal, ceiling: int) -> Iterator[Case]:
    yield (deducer.literal(pivot(goal)[1]),)


def constant_bound(clues: Clues, goal: Goal) -> int:
    _, text = pivot(goal)
    return constant_cost(text) if goal.accepts([text] * len(goal.wants)) else INFINITY


@operator(JOIN_COST, infix=" + ", associative=True)
def concat(*pieces: str) -> str:
    return "".join(pieces)


def concat_inverse(clues: Clues, goal: Goal) -> Iterator[Opening]:
    """Goals for the first piece: an exact text on one example, and any prefix on those after it.

    Fixing its length on all the examples at once would take exponentially many goals.
    """
    outputs = _outputs(goal)
    choices = [
        (bound, index, -length, reserve)
        for index, output in enumerate(outputs)
        if output
        for length, bound, reserve in _first_pieces(clues, outputs, index)
        if bound < INFINITY
    ]
    for bound, index, minus_length, reserve in sorted(choices):
        wants = (
            *[OneOf(("",))] * index,
            OneOf((outputs[index][:-minus_length],)),
            *map(Prefix, outputs[index + 1 :]),
        )
        yield Opening(bound, reserve, Goal(PIECE, wants))


def _first_pieces(clues: Clues, outputs: list[str], index: int) -> Iterator[tuple[int, int, int]]:
    """For a first piece that is empty on the earlier examples: its length, and the two bounds."""
    output, bounds = outputs[index], clues.bounds[index]
    offset = bounds.length - len(output)
    constant_costs = [] if index else list(accumulate(character_costs(common_start(outputs))))
    least_rest = max(_rest_bound(clues, outputs[:index]), CONSTANT_COST)
    longest = max(bounds.longest_piece(offset), len(constant_costs))
    if not any(outputs[:index] + outputs[index + 1 :]):
        longest = min(longest, len(output) - 1)  # Something must be left for the second piece.
    for length in cuts(output)[1:]:
        if length > longest:
            break
        if not index and clues.seams is not None and offset + length not in clues.seams:
            continue
        first = bounds.piece_cost(offset, length)
        if length <= len(constant_costs):
            first = min(first, CONSTANT_COST + constant_costs[length - 1])
        reserve = max(bounds.rest[offset + length] - JOIN_COST, least_rest)
        if bounds.rest[offset + length] < INFINITY:
            yield length, first + reserve, reserve


def concat_rest(goal: Goal, first: Term) -> Goal | None:
    rest = [o[len(value) :] for o, value in zip(_outputs(goal), first.values, strict=False)]
    return Goal.exactly(TEXT, rest) if any(rest) else None


def concat_bound(clues: Clues, goal: Goal) -> int:
    return max(_rest_bound(clues, _outputs(goal)), JOIN_COST + 2 * CONSTANT_COST)


def _rest_bound(clues: Clues, outputs: list[str]) -> int:
    bound = 0
    for bounds, output in zip(clues.bounds, outputs, strict=False):
        bound = max(bound, bounds.rest[bounds.length - len(output)])
    return bound if bound == INFINITY else bound - JOIN_COST


def _outputs(goal: Goal) -> list[str]:
    return [want.options[0] for want in goal.wants if isinstance(want, OneOf)]


def constant_text(piece: Expr) -> str | None:
    match piece:
        case Call(constant.name, (Const(str(text)),)):
            return text
    return None


def join(pieces: Iterable[Expr]) -> Expr:
    """The pieces as one program, with neighbouring constants merged."""
    merged: list[Expr] = []
    for is_copy, group in groupby(pieces, key=lambda piece: constant_text(piece) is None):
        if is_copy:
            merged += group
        else:
            merged.append(constant.call(Const("".join(constant_text(p) or "" for p in group))))
    return merged[0] if len(merged) == 1 else concat.call(*merged)
