"""Infers a last filter, with its constants, from the rows that were kept and those dropped."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, combinations
from math import inf, log2
from operator import and_, or_
from typing import NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.solver.goal import MARGIN
from synthmill.domains.tables.solver.holes import filters, partners, ranks
from synthmill.domains.tables.solver.holes.predicates import UNUSED_HINT, Atom, as_steps
from synthmill.domains.tables.solver.partial import bits_to_show
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask, rows_by_value

_DISTINCT, _VARIANT = 1.5, 1.5  # Their bits.
_MOST_PAIRED, _MOST_TRIPLED, _MOST_ALIKE, _MOST_FOUND = 60, 20, 3, 4


class Selection(NamedTuple):
    bits: float
    steps: s.Steps = ()
    drops_repeats: bool = False


class _Found(NamedTuple):
    bits: float
    atoms: Sequence[Atom]
    drops_repeats: bool


def selections(
    state: State, masks: Sequence[Mask], is_ranked: bool, room: float
) -> list[Selection]:
    """The likeliest filters that leave the wanted rows. `masks` has the rows that match each."""
    wanted, kept, found = state.goal.wanted, reduce(or_, masks), list[_Found]()
    may_repeat, hints = max(wanted.counts) == 1, min(len(state.goal.hints), 2)

    def consider(bits: float, atoms: Sequence[Atom], mask: Mask) -> None:
        nonlocal room
        if mask & ~kept or bits >= room or not all(own := [mask & each for each in masks]):
            return
        is_exact = mask.bit_count() == wanted.height and wanted.places(own, False)
        if is_exact or may_repeat:
            found.append(_Found(bits := bits + _DISTINCT * (not is_exact), atoms, not is_exact))
            unused = max(hints - sum(atom.hints for atom in atoms), 0)
            room = min(room, bits + MARGIN + UNUSED_HINT * unused)

    consider(-1, [], (1 << state.frame.height) - 1)
    atoms = _atoms(state, kept, is_ranked, room)
    keepers = filters.cheapest(
        (a for a in atoms if all(map(a.mask.__and__, masks))), state, _MOST_ALIKE
    )
    for atom in keepers:
        consider(atom.bits, [atom], atom.mask)
    narrowing = filters.cheapest(keepers, state, 1)
    state.goal.counter.spend(len(atoms) + min(len(narrowing), _MOST_PAIRED) ** 2 / 3)
    for size, most in (2, _MOST_PAIRED), (3, _MOST_TRIPLED):
        for own in combinations([a for a in narrowing[:most] if a.bits + size < room], size):
            mask = own[0].mask & own[1].mask & own[-1].mask
            if not mask & ~kept and not any(all(a in own for a in each.atoms) for each in found):
                consider(filters.bits_of(own), own, mask)
    clean = (
        atom for atom in atoms if not atom.mask & ~kept and not all(map(atom.mask.__and__, masks))
    )
    for a, b in combinations(filters.cheapest(clean, state, 1)[:_MOST_PAIRED], 2):
        is_enough = a.bits + b.bits < room and all(map((a.mask | b.mask).__and__, masks))
        if is_enough and a.tests()[0].condition and b.tests()[0].condition:
            consider((either := filters.either(a, b)).bits, [either], either.mask)
    found.sort(key=lambda each: each.bits - UNUSED_HINT * sum(atom.hints for atom in each.atoms))
    exact = [each for own in found[:_MOST_FOUND] for each in _variants(own)]
    if wanted.is_partial and may_repeat and min(map(int.bit_count, masks)) > 1:
        exact.append(Selection(_DISTINCT - 1, (), True))
    return exact + (_leaving_more(state, masks, keepers) if wanted.is_partial else [])


def _atoms(state: State, kept: Mask, is_ranked: bool, room: float) -> list[Atom]:
    if (key := ("atoms", kept)) not in state.cache:
        state.cache[key] = [
            *filters.likely(state),
            *filters.guessed(state, kept),
            *_lists(state, kept),
        ]
    atoms: list[Atom] = state.cache[key]
    if is_ranked:
        atoms = [*atoms, *ranks.tops(state, kept), *partners.in_an_input(state)]
        # On an input, a semi-join with itself says the same as these, and more plainly.
        members = partners.in_its_group(state) if state.parent else ()
        atoms += chain(ranks.by_group(state, kept), members) if room > 4 else ()
    return [atom for atom in atoms if atom.bits < room]


def _lists(state: State, kept: Mask) -> Iterator[Atom]:
    """A list of values fits almost any rows, and its bits say so."""
    for name in state.plain:
        rows = rows_by_value(state.frame[name])
        values = [value for value, mask in rows.items() if mask & kept]
        lists_rows = 2 * len(values) > kept.bit_count()
        # Such a list would only say which rows were shown, which a partial table needn't.
        if values[1:] and None not in values and not (lists_rows and state.goal.wanted.is_partial):
            each = log2(len(rows)) + 1 + 2 * lists_rows
            yield filters.listing(
                state.bits(state.frame[name]) + 2 + len(values) * each, name, rows, values
            )


def _variants(found: _Found) -> Iterator[Selection]:
    tests = [atom.tests() for atom in found.atoms]
    firsts = [own[0] for own in tests]
    # Each `top` would rank only the rows that the other one left.
    if sum(isinstance(step, s.Top) for test in firsts for step in test.before) > 1:
        return
    yield Selection(found.bits, as_steps(firsts), found.drops_repeats)
    for place, own in enumerate(tests):
        for other in own[1:]:
            steps = as_steps([*firsts[:place], other, *firsts[place + 1 :]])
            yield Selection(found.bits + _VARIANT, steps, found.drops_repeats)


def _leaving_more(state: State, masks: Sequence[Mask], keepers: Sequence[Atom]) -> list[Selection]:
    """Filters that leave more than the wanted rows, but make those less of a coincidence."""
    wanted = state.goal.wanted

    def bits_within(mask: Mask) -> float:
        places = wanted.places([mask & own for own in masks], False)
        ranked = [(mask & ((1 << place) - 1)).bit_count() for place in places or ()]
        return bits_to_show(ranked, mask.bit_count()) if places else inf

    unfiltered = bits_within((1 << state.frame.height) - 1)
    # One of a group's keys may be there only to be filtered by.
    is_grouped = any(isinstance(step, s.Group | s.Pivot) for step in state.own)
    plain = filters.cheapest((atom for atom in keepers if atom.hints < 2), state, 1)
    pairs = combinations(plain[:_MOST_TRIPLED], 2)
    scored = []
    for atoms in chain(([atom] for atom in keepers[: 2 * _MOST_PAIRED]), pairs):
        mask = reduce(and_, (atom.mask for atom in atoms))
        shown = min(bits_within(mask), unfiltered - sum(atom.surprise for atom in atoms))
        total = (
            filters.bits_of(atoms)
            + shown
            - (UNUSED_HINT + 1) * min(sum(atom.hints for atom in atoms), len(state.goal.hints))
        )
        if total < unfiltered + MARGIN * (1 + 2 * is_grouped) and mask.bit_count() > wanted.height:
            scored.append((total, _Found(filters.bits_of(atoms), atoms, False)))
    best = sorted(scored, key=lambda each: each[0])[:3]
    return [each for _, own in best for each in _variants(own)]
