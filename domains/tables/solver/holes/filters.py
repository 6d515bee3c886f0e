"""Filters in the middle of a pipeline, where the wanted rows can't say which rows to keep."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain, combinations, product
from operator import and_, or_

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.solver.holes import partners, ranks
from synthmill.domains.tables.solver.holes.predicates import (
    Atom,
    Test,
    as_steps,
    comparisons,
    guessed_atoms,
    likely_atoms,
    markers,
)
from synthmill.domains.tables.solver.states import Choice, Proposals, State, cached
from synthmill.domains.tables.wanted import Mask, rows_by_value

_AND, _OR = 1.5, 2.5  # Their bits.
_MOST_PAIRED, _MOST_HINTS = 20, 5


@cached
def likely(state: State) -> list[Atom]:
    """With the choices between two hints, which people offer for one column or for two."""
    columns = _distinct_columns(state)
    state.goal.counter.spend(len(columns) * (5 + 8 * len(state.goal.hints)))
    atoms = [atom for name in columns for atom in likely_atoms(state, name, state.frame[name])]
    pairs = combinations(cheapest((atom for atom in atoms if atom.hints), state, 1)[:12], 2)
    unlike = ((a, b) for a, b in pairs if _hints_in(a) != _hints_in(b))
    atoms += [either(a, b) for a, b in unlike if a.mask & ~b.mask and b.mask & ~a.mask]
    for name in state.plain:
        rows = rows_by_value(state.frame[name])
        if len(values := [hint for hint in state.goal.hints if hint in rows]) > 2:
            atoms.append(listing(3, name, rows, values)._replace(hints=len(values)))
    return atoms


def _hints_in(atom: Atom) -> tuple[s.Cell, ...]:
    return tuple(s.constants_in(atom.tests()[0].condition))


@cached
def _distinct_columns(state: State) -> list[str]:
    """Of optional columns with equal values, such as a lone row's least and most, one will do."""
    found: dict[object, str] = {}
    for name, column in sorted(state.frame.columns.items(), key=lambda item: item[1].cost):
        if column.cost < 9:
            found.setdefault(tuple(column.values) if column.cost > 4 else name, name)
    return list(found.values())


def listing(bits: float, name: str, rows: dict[s.Cell, Mask], values: Sequence[s.Cell]) -> Atom:
    test = Test(s.op("in", s.Col(name), *map(s.Lit, values)))
    return Atom(bits, reduce(or_, map(rows.__getitem__, values)), [test].copy)


def either(a: Atom, b: Atom) -> Atom:
    def tests() -> list[Test]:
        left, right = a.tests()[0], b.tests()[0]
        assert left.condition is not None
        assert right.condition is not None
        match left.condition, right.condition:
            case s.Op("==", (x, s.Lit() as one)), s.Op("==", (y, s.Lit() as other)) if x == y:
                return [Test(s.op("in", x, one, other), left.before)]
        return [Test(s.op("or", left.condition, right.condition), left.before + right.before)]

    return Atom(a.bits + b.bits + _OR - bool(a.hints), a.mask | b.mask, tests, a.hints + b.hints)


def guessed(state: State, kept: Mask = 0) -> Iterator[Atom]:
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


def cheapest(atoms: Iterable[Atom], state: State, most_alike: int) -> list[Atom]:
    """Likeliest first, without those that keep all rows or none."""
    counts, found = {0: most_alike, (1 << state.frame.height) - 1: most_alike}, []
    for atom in sorted(atoms, key=lambda atom: atom.rank):
        if counts.get(atom.mask, 0) < most_alike:
            counts[atom.mask] = counts.get(atom.mask, 0) + 1
            found.append(atom)
    return found


def _steps(atoms: Sequence[Atom]) -> s.Steps:
    """The columns that they need are dropped again, so that a filter only removes rows."""
    steps = as_steps([atom.tests()[0] for atom in atoms])
    made = tuple(step.name for step in steps if isinstance(step, s.Window | s.Compute))
    return (*steps, s.Drop(made)) if made else steps


def bits_of(atoms: Sequence[Atom]) -> float:
    """People who give several hints mostly mean them all."""
    return atoms[0].bits + sum(atom.bits + _AND - bool(atom.hints) for atom in atoms[1:])


def _choices(state: State, conjunctions: Iterable[Sequence[Atom]], seen: set[Mask]) -> Proposals:
    for atoms in sorted(conjunctions, key=bits_of):
        state.goal.counter.spend(3)
        mask = reduce(and_, (atom.mask for atom in atoms))
        if 0 < mask.bit_count() < state.frame.height and mask not in seen:
            seen.add(mask)
            height = None if state.is_sample else mask.bit_count()
            yield Choice(bits_of(atoms), partial(_steps, atoms), height=height)


def filters(state: State) -> Proposals:
    atoms, seen = cheapest(likely(state), state, 1), set[Mask]()
    yield from _choices(state, ([atom] for atom in atoms), seen)
    yield 3
    yield from _choices(state, _with_several_hints(atoms), seen)
    yield 3.5
    atoms = cheapest([*atoms, *guessed(state)], state, 1)
    yield from _choices(state, ([atom] for atom in atoms), seen)
    yield 8
    yield from _choices(state, combinations(atoms[:_MOST_PAIRED], 2), seen)


def _with_several_hints(atoms: Sequence[Atom]) -> Iterator[Sequence[Atom]]:
    """Each hint is used once, by one of its likeliest atoms."""
    by_hint: dict[tuple[s.Cell, ...], list[Atom]] = {}
    for atom in (each for each in atoms if each.hints):
        by_hint.setdefault(_hints_in(atom), []).append(atom)
    single = [own for key, own in by_hint.items() if len(key) == 1][:_MOST_HINTS]
    for size, most, among in (
        (2, 8, list(by_hint.values())[: 2 * _MOST_HINTS]),
        (3, 6, single),
        (4, 3, single),
    ):
        for lists in combinations(among, size):
            yield from product(*(own[:most] for own in lists))


def tops(state: State) -> Proposals:
    seen = set[Mask]()
    yield from _choices(state, ([atom] for atom in partners.in_an_input(state)), seen)
    yield 1
    atoms = chain(ranks.tops(state), ranks.by_group(state))
    yield from _choices(state, ([atom] for atom in atoms), seen)
