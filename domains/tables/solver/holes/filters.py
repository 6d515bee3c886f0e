"""Filters: the choices for one in the middle of a pipeline, and the inference of a last one."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain, combinations
from math import inf, log2
from operator import and_, or_

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.solver.holes import ranks
from synthmill.domains.tables.solver.holes.predicates import (
    UNUSED_HINT,
    Atom,
    Test,
    as_steps,
    comparisons,
    guessed_atoms,
    likely_atoms,
    markers,
)
from synthmill.domains.tables.solver.partial import bits_to_show
from synthmill.domains.tables.solver.states import Choice, Proposals, State
from synthmill.domains.tables.wanted import Mask, rows_by_value

_AND, _OR, _DISTINCT = 1.5, 2.5, 1.5  # Their bits.
_MOST_PAIRED, _MOST_TRIPLED, _MOST_ALIKE, _MOST_INFERRED = 60, 20, 3, 4
MARGIN = 4  # A program within so many bits of the best is an alternative to it.


def _likely(state: State) -> list[Atom]:
    """With the choices between two hints, which people offer for one column or for two."""
    if "likely" not in state.cache:
        columns = _distinct_columns(state)
        state.goal.counter.spend(len(columns) * (5 + 8 * len(state.goal.hints)))
        atoms = [atom for name in columns for atom in likely_atoms(state, name, state.frame[name])]
        hinted = _cheapest((atom for atom in atoms if atom.hints), state, 1)[:12]
        atoms += [
            _either(a, b)
            for a, b in combinations(hinted, 2)
            if a.mask & ~b.mask and b.mask & ~a.mask
        ]
        for name in state.plain:
            rows = rows_by_value(state.frame[name])
            if len(values := [hint for hint in state.goal.hints if hint in rows]) > 2:
                atoms.append(_listing(3, name, rows, values)._replace(hints=len(values)))
        state.cache["likely"] = atoms
    return list(state.cache["likely"])


def _distinct_columns(state: State) -> list[str]:
    """Of optional columns with equal values, such as a lone row's least and most, only the first."""
    found = {}
    for name, column in sorted(state.frame.columns.items(), key=lambda item: item[1].cost):
        if column.cost < 9:
            found.setdefault(tuple(column.values) if column.cost > 4 else name, name)
    return list(found.values())


def _listing(bits: float, name: str, rows: dict[s.Cell, Mask], values: Sequence[s.Cell]) -> Atom:
    test = Test(s.op("in", s.Col(name), *map(s.Lit, values)))
    return Atom(bits, reduce(or_, map(rows.__getitem__, values)), [test].copy)


def _either(a: Atom, b: Atom) -> Atom:
    def tests() -> list[Test]:
        left, right = a.tests()[0], b.tests()[0]
        assert left.condition is not None
        assert right.condition is not None
        match left.condition, right.condition:
            case s.Op("==", (x, s.Lit() as one)), s.Op("==", (y, s.Lit() as other)) if x == y:
                return [Test(s.op("in", x, one, other), left.before)]
        return [Test(s.op("or", left.condition, right.condition), left.before + right.before)]

    return Atom(a.bits + b.bits + _OR - bool(a.hints), a.mask | b.mask, tests, a.hints + b.hints)


def _guessed(state: State, kept: Mask = 0) -> Iterator[Atom]:
    for name in _distinct_columns(state):
        yield from guessed_atoms(state, name, state.frame[name], kept)
    yield from comparisons(state)
    for bits, mask, test in markers(state):
        if isinstance(test, s.Op) and not test.function.endswith("null"):
            yield Atom(bits + 3, mask, [Test(test)].copy)
            if test.function == "starts_with":
                known = ~rows_by_value(state.frame[test.args[0].column]).get(None, 0)  # type: ignore[union-attr]
                rest = ((1 << state.frame.height) - 1) & known & ~mask
                yield Atom(bits + 4, rest, [Test(s.op("not", test))].copy)


def _cheapest(atoms: Iterable[Atom], state: State, most_alike: int) -> list[Atom]:
    """Likeliest first, without those that keep all rows or none."""
    counts, found = {0: most_alike, (1 << state.frame.height) - 1: most_alike}, []
    for atom in sorted(atoms, key=lambda atom: atom.rank):
        if counts.get(atom.mask, 0) < most_alike:
            counts[atom.mask] = counts.get(atom.mask, 0) + 1
            found.append(atom)
    return found


def _steps(atoms: Sequence[Atom]) -> s.Steps:
    return as_steps([atom.tests()[0] for atom in atoms])


def _bits(atoms: Sequence[Atom]) -> float:
    """People who give several hints mostly mean them all."""
    return atoms[0].bits + sum(atom.bits + _AND - bool(atom.hints) for atom in atoms[1:])


def _choices(state: State, conjunctions: Iterable[Sequence[Atom]], seen: set[Mask]) -> Proposals:
    for atoms in sorted(conjunctions, key=_bits):
        mask = reduce(and_, (atom.mask for atom in atoms))
        if 0 < mask.bit_count() < state.frame.height and mask not in seen:
            seen.add(mask)
            height = None if state.is_sample else mask.bit_count()
            yield Choice(_bits(atoms), partial(_steps, atoms), height=height)


def filters(state: State) -> Proposals:
    likely, seen = _cheapest(_likely(state), state, 1), set[Mask]()
    yield from _choices(state, ([atom] for atom in likely), seen)
    yield 3
    hinted = [atom for atom in likely if atom.hints]
    several = chain(combinations(hinted[:16], 2), combinations(hinted[:8], 3))
    yield from _choices(state, several, seen)
    yield 3.5
    guessed = _cheapest(_guessed(state), state, 1)
    yield from _choices(state, ([atom] for atom in guessed), seen)
    yield 8
    few = _cheapest([*likely, *guessed], state, 1)[:_MOST_TRIPLED]
    yield from _choices(state, combinations(few, 2), seen)


def tops(state: State) -> Proposals:
    seen = set[Mask]()
    yield from _choices(state, ([atom] for atom in ranks.by_partner(state)), seen)
    yield 1
    atoms = chain(ranks.tops(state), ranks.by_group(state))
    yield from _choices(state, ([atom] for atom in atoms), seen)


def inferred(
    state: State, masks: Sequence[Mask], is_ranked: bool, room: float
) -> list[tuple[float, s.Steps, bool]]:
    """The likeliest filters that leave the wanted rows, where `masks` has the matches of each.

    Each comes with its bits, and whether repeats must then be dropped.
    """
    wanted, kept = state.goal.wanted, reduce(or_, masks)
    found: list[tuple[float, Sequence[Atom], bool]] = []
    may_repeat, hints = max(wanted.counts) == 1, min(len(state.goal.hints), 2)

    def consider(bits: float, atoms: Sequence[Atom], mask: Mask) -> None:
        nonlocal room
        if mask & ~kept or bits >= room:
            return
        counts = [(mask & own).bit_count() for own in masks]
        is_exact = mask.bit_count() == wanted.height and wanted.places(
            [mask & m for m in masks], False
        )
        if is_exact or (may_repeat and all(counts)):
            found.append((bits := bits + _DISTINCT * (not is_exact), atoms, not is_exact))
            room = min(
                room, bits + MARGIN + UNUSED_HINT * max(hints - sum(a.hints for a in atoms), 0)
            )

    consider(-1, [], (1 << state.frame.height) - 1)
    atoms = _atoms(state, kept, is_ranked, room)
    keepers = _cheapest(
        (a for a in atoms if all(a.mask & own for own in masks)), state, _MOST_ALIKE
    )
    for atom in keepers:
        consider(atom.bits, [atom], atom.mask)
    narrowing = _cheapest(keepers, state, 1)
    state.goal.counter.spend(len(atoms) + min(len(narrowing), _MOST_PAIRED) ** 2 / 3)
    for size, most in (2, _MOST_PAIRED), (3, _MOST_TRIPLED):
        for own in combinations([a for a in narrowing[:most] if a.bits + size < room], size):
            mask = own[0].mask & own[1].mask & own[-1].mask
            if not mask & ~kept and not any(all(a in own for a in e[1]) for e in found):
                consider(
                    _bits(own),
                    own,
                    mask,
                )
    clean = _cheapest((a for a in atoms if not a.mask & ~kept and a not in keepers), state, 1)
    for a, b in combinations(clean[:_MOST_PAIRED], 2):
        if a.bits + b.bits < room and all((a.mask | b.mask) & own for own in masks):
            if a.tests()[0].condition and b.tests()[0].condition:
                consider((either := _either(a, b)).bits, [either], either.mask)
    found.sort(key=lambda each: each[0] - UNUSED_HINT * sum(atom.hints for atom in each[1]))
    results = [each for own in found[:_MOST_INFERRED] for each in _variants(*own)]
    return [*results, *_showing(state, masks, keepers)]


def _atoms(state: State, kept: Mask, is_ranked: bool, room: float) -> list[Atom]:
    if (key := ("atoms", kept)) not in state.cache:
        state.cache[key] = [*_likely(state), *_guessed(state, kept), *_lists(state, kept)]
    atoms: list[Atom] = state.cache[key]
    if is_ranked:
        others = ranks.by_member(state) if state.parent else ()
        atoms = [*atoms, *ranks.tops(state, kept), *ranks.by_partner(state)]
        atoms += chain(ranks.by_group(state, kept), others) if room > 4 else ()
    return [atom for atom in atoms if atom.bits < room]


def _lists(state: State, kept: Mask) -> Iterator[Atom]:
    """A list of values fits almost any rows, and its bits say so."""
    for name in state.plain:
        rows = rows_by_value(state.frame[name])
        values = [value for value, mask in rows.items() if mask & kept]
        # Rows that are only a part of the result are never all there is for their keys.
        lists_rows = 2 * len(values) > kept.bit_count()
        if (
            len(values) > 1
            and None not in values
            and not (lists_rows and state.goal.wanted.is_partial)
        ):
            each = log2(len(rows)) + 1 + 2 * lists_rows
            yield _listing(
                state.bits(state.frame[name]) + 2 + len(values) * each, name, rows, values
            )


def _variants(
    bits: float, atoms: Sequence[Atom], drops_repeats: bool
) -> Iterator[tuple[float, s.Steps, bool]]:
    tests = [atom.tests() for atom in atoms]
    firsts = [own[0] for own in tests]
    # Each `top` would rank only the rows that the other one left.
    if sum(isinstance(step, s.Top) for test in firsts for step in test.before) > 1:
        return
    yield bits, as_steps(firsts), drops_repeats
    for place, own in enumerate(tests):
        for other in own[1:]:
            yield (
                bits + 1.5,
                as_steps([*firsts[:place], other, *firsts[place + 1 :]]),
                drops_repeats,
            )


def _showing(
    state: State, masks: Sequence[Mask], keepers: Sequence[Atom]
) -> Iterator[tuple[float, s.Steps, bool]]:
    """Filters that leave more than the wanted rows, but make those less of a coincidence."""
    wanted = state.goal.wanted
    if not wanted.is_partial:
        return

    def bits_within(mask: Mask) -> float:
        places = wanted.places([mask & own for own in masks], False)
        ranked = [(mask & ((1 << place) - 1)).bit_count() for place in places or ()]
        return bits_to_show(ranked, mask.bit_count()) if places else inf

    unfiltered = bits_within((1 << state.frame.height) - 1)
    # One of a group's keys may be there only to be filtered by.
    unfiltered += 2 * MARGIN * any(isinstance(step, s.Group | s.Pivot) for step in state.own)
    hinted = [atom for atom in keepers if atom.hints][:4]
    options = [*([atom] for atom in keepers[:_MOST_PAIRED]), *map(list, combinations(hinted, 2))]
    scored = []
    for atoms in options:
        bits, mask = sum(atom.bits for atom in atoms), atoms[0].mask & atoms[-1].mask
        total = bits + bits_within(mask) - 4 * sum(atom.hints for atom in atoms)
        if total < unfiltered + MARGIN and mask.bit_count() > wanted.height:
            scored.append((total, bits, _steps(atoms)))
    for _, bits, steps in sorted(scored, key=lambda each: each[0])[:2]:
        yield bits, steps, False
