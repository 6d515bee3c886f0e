"""Infers the last projection by matching columns, as PATSQL does (Takenouchi et al. 2021)."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, Frame, TableError
from synthmill.domains.tables.operators.functions import value_of
from synthmill.domains.tables.operators.reductions import windowed
from synthmill.domains.tables.solver.ending import computing, windows
from synthmill.domains.tables.solver.goal import MARGIN
from synthmill.domains.tables.solver.holes import ranks
from synthmill.domains.tables.solver.holes.derived import Derived
from synthmill.domains.tables.solver.skeletons import Ending
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask, rows_by_value

_INEXACT, _ROUNDING, _SAME_COLUMN, _FURTHER_COLUMN = 1, 1.5, 4, 1  # Their bits.
_MOST_TRIED, _MOST_FOUND, _MOST_BY_COLUMN = 100, 4, 6
_Finder = Callable[[State, int, Sequence[Mask]], Iterator[Derived]]


class Match(NamedTuple):
    """A column that has a wanted one's cells."""

    bits: float
    name: str
    masks: Sequence[Mask]  # For each wanted row, the rows that have its cell.
    steps: s.Steps = ()  # They make the column, if the table lacks it.


class Projection(NamedTuple):
    bits: float
    matches: list[Match]  # One for each wanted column.
    masks: Sequence[Mask]  # For each wanted row, the rows that have all its cells.
    # Columns that are the same here as a chosen one, by the place of that one.
    equals: list[tuple[int, Match]]


def projections(state: State, ending: Ending, room: float) -> list[Projection]:
    """The likeliest ways to choose columns so that the table has every wanted row."""
    key = "projections", ending.columns, bool(ending.rows)
    if key not in state.cache:
        state.cache[key] = _Matcher(state, ending, room).run()
    found: list[Projection] = state.cache[key]
    return found


class _Matcher:
    def __init__(self, state: State, ending: Ending, room: float) -> None:
        self._state, self._goal, self._ending, self._room = state, state.goal, ending, room
        self._wanted, self._every = state.goal.wanted, (1 << state.frame.height) - 1
        # With no filter to come, each row of the table must be a wanted one.
        self._needs_all = not ending.rows and not self._wanted.is_partial
        self._found: list[Projection] = []
        self._tries = 0
        self._plain: dict[int, list[Match]] = {}

    def run(self) -> list[Projection]:
        state, places = self._state, range(len(self._wanted.names))
        computed = self._goal.copies ^ -1 if self._ending.columns else 0
        if not all(computed >> j & 1 or state.fitting(j) for j in places):
            return []

        def turn(j: int) -> tuple[bool, bool, int]:
            """Columns that are surely copied place the rows for those that may be computed."""
            count = len(state.fitting(j))
            return not count, not self._goal.copies >> j & 1, count

        self._extend(sorted(places, key=turn), {}, [self._every] * len(self._wanted.rows), 0)
        found = sorted(self._found, key=lambda each: each.bits)
        return [each for each in found if each.bits < self._room][:_MOST_FOUND]

    def _extend(
        self, left: Sequence[int], chosen: dict[int, list[Match]], masks: list[Mask], bits: float
    ) -> None:
        if not left:
            self._finish(chosen, masks, bits)
            return
        j, is_placed = left[0], False
        for options in self._options(j, masks):
            if is_placed:  # A column that is there needs no computing.
                break
            by_masks: dict[tuple[Mask, ...], list[Match]] = {}
            taken = {own[0].name for own in chosen.values()}
            priced = (
                m._replace(bits=m.bits + _SAME_COLUMN) if m.name in taken else m for m in options
            )
            for match in sorted(priced, key=lambda match: match.bits):
                both = tuple(map(int.__and__, masks, match.masks))
                if all(both) and (not self._needs_all or reduce(or_, both) == self._every):
                    by_masks.setdefault(both, []).append(match)
            self._goal.counter.spend(5 + len(options) * (2 + len(masks) / 10))
            for both, equals in list(by_masks.items())[:_MOST_BY_COLUMN]:
                self._tries += 1
                if bits + equals[0].bits >= self._room or self._tries > _MOST_TRIED + len(chosen):
                    break
                before = len(self._found)
                self._extend(left[1:], chosen | {j: equals}, list(both), bits + equals[0].bits)
                is_placed |= len(self._found) > before

    def _finish(self, chosen: dict[int, list[Match]], masks: list[Mask], bits: float) -> None:
        matches = [chosen[j][0] for j in range(len(chosen))]
        if self._ending.columns and not any(match.steps for match in matches):
            return
        if not self._ending.rows and self._wanted.places(masks, False) is None:
            return
        others = ((j, match) for j, own in chosen.items() for match in own[1:3])
        # A column that reads another as numbers or dates is no alternative to it.
        readings = {name for own in self._state.readings.values() for name in own}
        equals = [
            (j, m)
            for j, m in others
            if m.bits < matches[j].bits + MARGIN and m.name not in readings
        ]
        self._found.append(Projection(bits, matches, masks, equals))
        self._room = min(self._room, bits + MARGIN)

    def _options(self, j: int, masks: list[Mask]) -> Iterator[list[Match]]:
        """In tiers, of which a later one is only worked out if the earlier ones don't serve."""
        state, kind = self._state, self._ending.columns
        if j not in self._plain:
            matches = (self._match(j, name, state.frame[name]) for name in state.fitting(j))
            self._plain[j] = [match for match in matches if match]
        yield self._plain[j]
        if not kind or self._goal.copies >> j & 1:
            return
        tiers: list[_Finder] = [computing.likely]
        if kind == "window":
            yield [*self._cached(j, masks, computing.likely), *self._windows(j)]
            return
        if kind == "text":
            from synthmill.domains.tables.solver.ending.texts import formulas  # It is slow.

            tiers.append(formulas)
        for finder in *tiers, computing.unlikely:
            yield self._cached(j, masks, finder)

    def _cached(self, j: int, masks: list[Mask], finder: _Finder) -> list[Match]:
        if (key := (finder, j, *masks)) not in self._state.cache:
            matches = (self._computed(j, *each) for each in finder(self._state, j, masks))
            self._state.cache[key] = [match for match in matches if match]
        found: list[Match] = self._state.cache[key]
        return found

    def _computed(self, j: int, bits: float, name: str, value: s.Expr) -> Match | None:
        state = self._state
        if bits >= self._room:
            return None
        try:
            key = repr(value) if isinstance(value, s.Formula) else value
            if key not in state.cache:
                self._goal.counter.spend(15 + state.frame.height)
                state.cache[key] = value_of(value, state.frame)
            if not self._wanted.fits(column := state.cache[key]) >> j & 1:
                return None
        except TableError:
            return None
        return self._match(j, name, column, (s.Compute(state.name_for(name, value), value),), bits)

    def _windows(self, j: int) -> Iterator[Match]:
        state, frame = self._state, self._state.frame
        for use, (bits, per) in product(windows.uses(state, j), ranks.partitions(state)):
            is_slow = per[1:] and frame.height > windows.MANY_ROWS
            if bits + use.bits >= self._room or use.column in per or is_slow:
                continue
            if (key := (use[1:], per)) not in state.cache:
                self._goal.counter.spend(15 + 1.5 * frame.height)
                window = s.Window("", use.function, use.column, per, use.order)
                column = windowed(frame, window, state.groups(per))
                if use.sign:
                    steps = windows.steps_for(state, use, per)
                    own = Frame({**frame.columns, steps[0].name: column}, frame.height)  # type: ignore[union-attr]
                    column = value_of(steps[1].value, own)  # type: ignore[union-attr]
                state.cache[key] = column
            if self._wanted.fits(state.cache[key]) >> j & 1:
                steps = windows.steps_for(state, use, per)
                name = steps[-1].name  # type: ignore[union-attr]
                if match := self._match(j, name, state.cache[key], steps, bits + use.bits):
                    yield match

    def _match(
        self, j: int, name: str, column: Column, steps: s.Steps = (), bits: float | None = None
    ) -> Match | None:
        """If `steps` make the column, they take so many `bits`."""
        wanted, masks = self._wanted, self._wanted.matches(column, j)
        bits = (column.cost if bits is None else bits + _FURTHER_COLUMN) + self._goal.name_bits(
            j, name
        )
        name = steps[-1].name if steps else name  # type: ignore[union-attr]
        if column.type == "number" and not wanted.values[j] <= rows_by_value(column).keys():
            bits += _INEXACT * (wanted.decimals[j] < 4)
            if all(strict := wanted.matches(column, j, is_strict=True)):
                return Match(bits, name, strict, steps)
            # Numbers that were rounded to few decimals match only once the pipeline rounds too.
            value: s.Expr = s.Col(name)
            if steps and isinstance(last := steps[-1], s.Compute):
                steps, value = steps[:-1], last.value
            value = s.op("round", value, s.Lit(wanted.decimals[j]))
            name = self._state.name_for(f"{name}_rounded", value)
            steps, bits = (
                (*steps, s.Compute(name, value)),
                bits + _ROUNDING + (not wanted.decimals[j]),
            )
        return Match(bits, name, masks, steps) if all(masks) else None
