"""Infers the last projection by matching columns, as PATSQL does (Takenouchi et al. 2021)."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import run_steps
from synthmill.domains.tables.operators.frame import Column, TableError, unused
from synthmill.domains.tables.operators.functions import value_of
from synthmill.domains.tables.solver.ending.computing import computed, windows
from synthmill.domains.tables.solver.holes.filters import MARGIN
from synthmill.domains.tables.solver.skeletons import Ending
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask

_ROUNDING, _SAME_COLUMN, _FURTHER_COLUMN = 2.5, 3, 1  # Their bits.
_MOST_TRIED, _MOST_FOUND, _MOST_BY_COLUMN = 300, 4, 6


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
        self._made: dict[object, list[Match]] = {}

    def run(self) -> list[Projection]:
        state, places = self._state, range(len(self._wanted.names))
        if not self._ending.columns and not all(map(state.fitting, places)):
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
        equals = [(j, match) for j, match in others if match.bits < matches[j].bits + MARGIN]
        self._found.append(Projection(bits, matches, masks, equals))
        self._room = min(self._room, bits + MARGIN)

    def _options(self, j: int, masks: list[Mask]) -> Iterator[list[Match]]:
        state = self._state
        if j not in self._plain:
            matches = (self._match(j, name, state.frame[name], ()) for name in state.fitting(j))
            self._plain[j] = [match for match in matches if match]
        yield self._plain[j]
        if not self._ending.columns or self._goal.copies >> j & 1:
            return
        if (key := (j, *masks)) not in self._made:
            self._made[key] = list(self._computed(j, masks))
        yield self._made[key]
        if self._ending.columns == "text":
            from synthmill.domains.tables.solver.ending.texts import formulas  # It is slow.

            yield list(self._matches(j, formulas(state, j, masks)))

    def _computed(self, j: int, masks: list[Mask]) -> Iterator[Match]:
        state = self._state
        yield from self._matches(j, computed(state, j, masks))
        for bits, steps in windows(state, j) if self._ending.columns == "window" else ():
            if bits < self._room:
                yield from self._made_by(j, bits, steps)

    def _matches(self, j: int, derived: Iterator[tuple[float, str, s.Expr]]) -> Iterator[Match]:
        for bits, name, value in derived:
            if bits < self._room:
                yield from self._made_by(j, bits, (s.Compute(name, value),))

    def _made_by(self, j: int, bits: float, steps: s.Steps) -> Iterator[Match]:
        """Each step's column gets a name that no other has."""
        frame = self._state.frame
        self._goal.counter.spend(15 + frame.height)
        last = steps[-1]
        assert isinstance(last, s.Compute | s.Window)
        try:
            if isinstance(last, s.Compute) and not steps[1:]:
                column = value_of(last.value, frame)
            else:
                column = run_steps(steps, frame, self._goal.context)[last.name]
            if not self._wanted.fits(column) >> j & 1:
                return
        except TableError:
            return
        new = {step.name: unused(f"{step.name}_{j}", frame.columns) for step in steps}  # type: ignore[union-attr]
        own = tuple(_renamed(step, new, is_first=not place) for place, step in enumerate(steps))
        column = Column(
            column.type,
            column.values.copy if isinstance(column.values, list) else lambda: column.values,
            None,
            bits + _FURTHER_COLUMN,
        )
        if match := self._match(j, last.name, column, own, new[last.name]):
            yield match

    def _match(
        self, j: int, name: str, column: Column, steps: s.Steps, own: str | None = None
    ) -> Match | None:
        wanted, own = self._wanted, own or name
        bits, masks = column.cost + self._goal.name_bits(j, name), wanted.matches(column, j)
        if column.type == "number" and masks != wanted.matches(column, j, is_strict=True):
            # Numbers that were rounded to few decimals match only once the pipeline rounds too.
            value = s.op("round", s.Col(own), s.Lit(wanted.decimals[j]))
            if not all(strict := wanted.matches(column, j, is_strict=True)):
                own = unused(f"{own}_rounded_{j}", self._state.frame.columns)
                steps, bits = (
                    (*steps, s.Compute(own, value)),
                    bits + _ROUNDING + (not wanted.decimals[j]),
                )
            else:
                masks = strict
        return Match(bits, own, masks, steps) if all(masks) else None


def _renamed(step: s.Step, new: dict[str, str], is_first: bool) -> s.Step:
    """The first step reads only the table's columns, whose names its own may repeat."""
    assert isinstance(step, s.Compute | s.Window)
    own = step if is_first else s.with_names(step, lambda name: new.get(name, name))
    return type(step)(**{**s.structs.asdict(own), "name": new[step.name]})
