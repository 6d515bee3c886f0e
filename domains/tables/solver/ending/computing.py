"""Expressions that may give a wanted column which the table lacks."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from math import log2

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import as_text
from synthmill.domains.tables.solver.ending import arithmetic
from synthmill.domains.tables.solver.holes import derived
from synthmill.domains.tables.solver.holes.derived import Derived, literal_bits
from synthmill.domains.tables.solver.holes.predicates import (
    Atom,
    comparisons,
    guessed_atoms,
    likely_atoms,
)
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask, canonical, rows_by_value, rows_in

_MOST_ROWS, _MOST_UNITED, _MOST_LABELS, _MOST_KEYS = 20, 5, 4, 12


def likely(state: State, j: int, masks: Sequence[Mask]) -> Iterator[Derived]:
    """`masks` has the rows that each wanted row may still be."""
    goal, wanted = state.goal, state.goal.wanted
    cells = wanted.columns[j]
    if len(set(cells)) == 1:
        is_named = any(str(cells[0]) in name for name in (*state.frame.columns, *goal.tables))
        is_known = is_named or cells[0] in map(canonical, goal.hints)
        yield 2 if is_known else literal_bits(cells[0]), "constant", s.Lit(cells[0])
    if not wanted.values[j]:
        return
    yield from derived.parts(state)
    if wanted.is_numeric[j]:
        probe = arithmetic.probe_for(state, j, masks)
        yield from arithmetic.of_two(state, probe)
        yield from arithmetic.across(state, probe)
    else:
        texts = (i for i, cell in enumerate(cells) if isinstance(cell, str))
        best = min(texts, key=lambda i: (masks[i].bit_count(), -len(str(cells[i]))))
        for row in islice(rows_in(masks[best]), _MOST_ROWS):
            yield from _united(state, row, str(cells[best]))
    yield from _gaps_filled(state, j)


def unlikely(state: State, j: int, masks: Sequence[Mask]) -> Iterator[Derived]:
    wanted = state.goal.wanted
    if wanted.is_numeric[j] and len(wanted.values[j]) > 1:
        probe = arithmetic.probe_for(state, j, masks)
        yield from arithmetic.scaled(state, probe)
        yield from arithmetic.of_three(state, probe)
    rows: dict[s.Cell, Mask] = {}
    for cell, mask in zip(wanted.columns[j], masks, strict=True):
        rows[cell] = rows.get(cell, 0) | mask
    is_placed = sum(mask.bit_count() for mask in rows.values()) == sum(rows.values()).bit_count()
    if 1 < len(rows) <= _MOST_KEYS and is_placed:
        yield from _labelled(state, rows)


def _united(state: State, row: int, target: str) -> Iterator[Derived]:
    """Reads the text as cells of this row, with one separator between them."""
    columns = state.frame.columns
    texts = ((name, as_text(each.values[row])) for name, each in columns.items() if each.cost < 4)
    cells = [(name, text) for name, text in texts if text and text in target]
    state.goal.counter.spend(5 + len(columns))

    def ways(rest: str, separator: str, depth: int) -> Iterator[s.Names]:
        for name, text in cells if depth else ():
            if rest == text:
                yield (name,)
            elif rest.startswith(text + separator):
                after = rest[len(text + separator) :]
                yield from ((name, *more) for more in ways(after, separator, depth - 1))

    for separator in dict.fromkeys([*state.goal.separators, ""]):
        for names in islice(ways(target, separator, _MOST_UNITED), 20):
            if names[1:]:
                bits = 1 + sum(state.bits(columns[name]) / 2 for name in names)
                yield bits, "_".join(names), s.op("unite", s.Lit(separator), *map(s.Col, names))


def _gaps_filled(state: State, j: int) -> Iterator[Derived]:
    wanted, columns = state.goal.wanted, state.frame.columns
    usable = [
        n for n, c in columns.items() if c.cost < 4 and (c.type == "text" or wanted.has_numbers[j])
    ]
    if not any(None in rows_by_value(columns[name]) for name in usable):
        return
    values = {name: set(map(canonical, rows_by_value(columns[name]))) for name in usable}
    sharing = [name for name in usable if not values[name].isdisjoint(wanted.values[j])]
    for name in (each for each in sharing if None in values[each]):
        bits, absent = state.bits(columns[name]) / 2 + 1, wanted.values[j] - values[name]
        for constant in absent if len(absent) == 1 else [0] * wanted.is_numeric[j]:
            yield (
                bits + literal_bits(constant),
                name,
                s.op("coalesce", s.Col(name), s.Lit(constant)),
            )
        others = [(1.0, each, s.Col(each)) for each in sharing if each != name]
        for more, _, other in [*others, *(derived.parts(state) if absent else ())]:
            yield bits + more, name, s.op("coalesce", s.Col(name), other)
    gappy = [name for name in sharing if not columns[name].cost][:6]
    for size in range(3, len(gappy) + 1):
        for names in combinations(gappy, size):
            yield 2 + size / 2, names[0], s.op("coalesce", *map(s.Col, names))


def _labelled(state: State, rows: dict[s.Cell, Mask]) -> Iterator[Derived]:
    """A few labels, each with its rows, which conditions or a column's values choose among.

    Those that weren't hinted must each recur, since one condition for each row would fit any.
    """
    columns, hints = state.frame.columns, set(map(canonical, state.goal.hints))
    count, is_hinted = state.goal.wanted.height, sum(label in hints for label in rows) > 1
    labels = sum(1 if label in hints else literal_bits(label) / 2 for label in rows)
    if len(rows) <= _MOST_LABELS and (chosen := _decision_list(state, rows)):
        atoms, value = chosen
        is_plausible = is_hinted or count >= 2 * len(rows) or all(atom.hints for atom in atoms)
        if is_plausible and sum(atom.rank for atom in atoms) <= count * log2(len(rows)):
            yield labels + sum(atom.bits for atom in atoms), "label", value
    for name in state.plain if all(isinstance(label, str) for label in rows) else ():
        keys = {key: mask for key, mask in rows_by_value(columns[name]).items() if key is not None}
        pairs = [(key, label) for key, m in keys.items() for label, own in rows.items() if m & own]
        if len(pairs) == len(keys) <= _MOST_KEYS and (count >= 2 * len(keys) or is_hinted):
            texts = (s.Lit(as_text(cell)) for pair in pairs for cell in pair)
            bits = state.bits(columns[name]) + labels + len(keys) * log2(len(rows))
            yield bits, "label", s.op("lookup", s.Col(name), *texts)


def _decision_list(state: State, rows: dict[s.Cell, Mask]) -> tuple[list[Atom], s.Expr] | None:
    """Takes the label that is cheapest to tell from the rest, again and again."""
    atoms = list(comparisons(state))
    for name, column in state.frame.columns.items():
        if column.cost < 4:
            atoms += likely_atoms(state, name, column)
            atoms += guessed_atoms(state, name, column, next(iter(rows.values())))
    atoms.sort(key=lambda atom: atom.rank)
    left, chosen = {mask: label for label, mask in rows.items()}, []
    while len(left) > 1:
        every = sum(left)
        if (atom := next((atom for atom in atoms if atom.mask & every in left), None)) is None:
            return None
        chosen.append((atom, left.pop(atom.mask & every)))
    value: s.Expr = s.Lit(*left.values())
    for atom, label in reversed(chosen):
        test = atom.tests()[0].condition
        assert test is not None
        value = s.op("if", test, s.Lit(label), value)
    return [atom for atom, _ in chosen], value
