"""Conditions on whether a row has a partner: in an input, or among the rows of its own group."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import combinations
from operator import or_
from typing import NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.solver.holes.joins import links
from synthmill.domains.tables.solver.holes.predicates import (
    Atom,
    Test,
    as_steps,
    guessed_atoms,
    likely_atoms,
)
from synthmill.domains.tables.solver.holes.ranks import partitions
from synthmill.domains.tables.solver.states import State, cached
from synthmill.domains.tables.wanted import Mask, rows_by_value

_MOST_CONDITIONS, _MOST_PAIRED, _MOST_VALUES = 24, 8, 8


class _Condition(NamedTuple):
    bits: float
    mask: Mask
    atoms: Sequence[Atom] = ()

    @property
    def hints(self) -> int:
        return sum(atom.hints for atom in self.atoms)

    @property
    def steps(self) -> s.Steps:
        return as_steps([atom.tests()[0] for atom in self.atoms])


@cached
def _conditions(state: State) -> list[_Condition]:
    """The likeliest conditions on a partner, of one atom or of two hinted ones."""
    atoms = list[Atom]()
    for name, column in state.frame.columns.items():
        atoms += likely_atoms(state, name, column) if column.cost < 6 else ()
        is_few = not column.cost and len(rows_by_value(column)) <= _MOST_VALUES
        atoms += guessed_atoms(state, name, column) if is_few else ()
    found = [_Condition(atom.bits, atom.mask, [atom]) for atom in atoms]
    hinted = sorted((atom for atom in atoms if atom.hints), key=lambda atom: atom.bits)
    for a, b in combinations(hinted[:_MOST_PAIRED], 2):
        both = _Condition(a.bits + b.bits, a.mask & b.mask, [a, b])
        # A second test of the same column that drops nothing more would only use up a hint.
        if both.mask not in (a.mask, b.mask) or len(s.names_in(both.steps)) > 1:
            found.append(both)
    found.sort(key=lambda each: -sum(atom.rank for atom in each.atoms))
    best = {each.mask: each for each in found if 0 < each.mask.bit_count() < state.frame.height}
    return sorted(best.values(), key=lambda each: each.bits)[:_MOST_CONDITIONS]


def in_an_input(state: State) -> Iterator[Atom]:
    """Semi-joins and anti-joins."""
    every = (1 << state.frame.height) - 1
    for table, source in state.goal.sources.items():
        right, again = source.frame, 1.5 * (table == state.table)
        for link in links(state, table):
            rows = dict[object, Mask]()
            for row, key in enumerate(state.frame.rows(link.columns)):
                rows[key] = rows.get(key, 0) | (None not in key) << row
            partners = [rows.get(key, 0) for key in right.rows(link.right_columns)]
            for each in _Condition(0, -1), *_conditions(source):
                state.goal.counter.spend(3 + right.height / 5)
                mask = reduce(or_, (m for row, m in enumerate(partners) if each.mask >> row & 1), 0)
                tests = partial(_semi_join, source, each, link.columns, link.right_columns)
                bits = again + link.bits + each.bits
                yield Atom(bits, mask, partial(tests, True), each.hints)
                yield Atom(bits + 0.5, every ^ mask, partial(tests, False), each.hints)


def _semi_join(
    source: State, condition: _Condition, names: s.Names, right_names: s.Names, keeps: bool
) -> list[Test]:
    right = s.Pipeline(source.table, source.steps + condition.steps)
    return [Test(None, (s.Join("semi" if keeps else "anti", right, names, right_names),))]


def in_its_group(state: State) -> Iterator[Atom]:
    """Keeps the groups in which some row meets a condition, or none does."""
    every = (1 << state.frame.height) - 1
    for key_bits, per in partitions(state)[1:]:
        groups = [sum(1 << row for row in group) for group in state.groups(per)]
        for each in _conditions(state):
            state.goal.counter.spend(3 + len(groups) / 10)
            mask, bits = sum(group for group in groups if group & each.mask), key_bits + each.bits
            tests = partial(_any_in_group, state, each, per)
            yield Atom(bits + 3, mask, partial(tests, 1), each.hints)
            yield Atom(bits + 3.5, every ^ mask, partial(tests, 0), each.hints)


def _any_in_group(state: State, condition: _Condition, per: s.Names, wanted: int) -> list[Test]:
    (only,) = condition.steps
    assert isinstance(only, s.Filter)
    value = s.op("if", only.condition, s.Lit(1), s.Lit(0))
    flag, name = state.name_for("matches", value), state.name_for("any_matches", (value, per))
    steps = s.Compute(flag, value), s.Window(name, "max", flag, per)
    return [Test(s.op("==", s.Col(name), s.Lit(wanted)), steps)]
