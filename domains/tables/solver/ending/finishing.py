"""Completes a pipeline whose operators are all chosen."""

from collections.abc import Iterator, Sequence
from math import log2

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import run_steps
from synthmill.domains.tables.operators.frame import Frame, TableError
from synthmill.domains.tables.solver.ending.ordering import sort_keys
from synthmill.domains.tables.solver.ending.projection import Match, projections
from synthmill.domains.tables.solver.ending.selection import Selection, selections
from synthmill.domains.tables.solver.skeletons import Ending
from synthmill.domains.tables.solver.states import State

_SORT_KEY, _HIDDEN_KEY = 1.5, 4  # Their bits.
_FIX_COLUMNS = s.Group, s.Unpivot, s.Select


def endings(state: State, ending: Ending, room: float) -> Iterator[tuple[float, s.Steps]]:
    """The steps that may turn the state's table into the wanted one, with their bits."""
    wanted = state.goal.wanted
    for projection in projections(state, ending, room):
        if ending.rows:
            filters = selections(
                state, projection.masks, ending.rows == "top", room - projection.bits
            )
        else:
            # A result in which each shown row comes many times over is seldom what is meant.
            repeats = max(min(map(int.bit_count, projection.masks)) / max(wanted.counts), 1)
            filters = [Selection(2 * log2(repeats))] * (
                state.height == wanted.height or wanted.is_partial
            )
        for place, (bits, steps, drops_repeats) in enumerate(filters):
            choices = [(projection.bits, projection.matches)]
            for j, other in projection.equals if not place else ():
                matches = [*projection.matches[:j], other, *projection.matches[j + 1 :]]
                choices.append((sum(match.bits for match in matches), matches))
            for own, matches in choices:
                if bits + own < room and (last := _ending(state, matches, steps, drops_repeats)):
                    yield bits + own + last[0] + _hidden_keys(state, last[1]), last[1]


def _hidden_keys(state: State, steps: s.Steps) -> float:
    """The bits for a result whose groups can't be told apart, since a key is left out."""
    before: State | None = state
    while before and not any(isinstance(step, s.Group | s.Pivot) for step in before.own):
        before = before.parent
    if before is None or not isinstance(steps[-1], s.Select | s.Distinct):
        return 0
    keys = next(step.per for step in before.own if isinstance(step, s.Group | s.Pivot))
    read = set().union(*map(s.names_in, (*state.steps[len(before.steps) :], *steps)))
    # A pivot of which one new column is read only filters by that column's key.
    is_pivot = any(isinstance(step, s.Pivot) for step in before.own)
    if is_pivot and len(read.intersection(before.plain) - set(keys)) == 1 and before is state:
        return _HIDDEN_KEY
    shown = tuple(key for key in keys if key in read)
    if shown == keys or before.count(shown) == before.count(keys):
        return 0
    return _HIDDEN_KEY * (1 + state.goal.wanted.is_partial)


def _ending(
    state: State, matches: Sequence[Match], filters: s.Steps, drops_repeats: bool
) -> tuple[float, s.Steps] | None:
    wanted, names = state.goal.wanted, tuple(match.name for match in matches)
    every = [step for match in matches for step in match.steps]
    made = tuple(step for place, step in enumerate(every) if step not in every[:place])
    has_windows = any(isinstance(step, s.Window) for step in made)
    steps = (*made, *filters) if has_windows else (*filters, *made)
    select: s.Steps = (s.Select(names, tuple(wanted.names)), *[s.Distinct()] * drops_repeats)
    try:
        if not drops_repeats and (last := _last_of_data(state)):
            steps, names = _in_place(steps, names)
            frame = run_steps(steps, state.frame, state.goal.context)
            select = _keeping_new_columns(state, last, frame, names) or (
                s.Select(names, tuple(wanted.names)),
            )
        else:
            frame = (
                run_steps(steps, state.frame, state.goal.context)
                if wanted.is_ordered
                else state.frame
            )
        if not wanted.is_ordered:
            return 0, (*steps, *select)
        if drops_repeats:
            steps, select = (*steps, *select), ()
            frame, names = run_steps(steps, state.frame, state.goal.context), tuple(wanted.names)
        order = _order(state, frame, names)
    except TableError:
        return None
    if order is None:
        return None
    return _SORT_KEY * len(order), (*steps, *[s.Sort(order)] * bool(order), *select)


def _order(state: State, frame: Frame, names: s.Names) -> tuple[s.Key, ...] | None:
    """No key if the rows are in order as they are, and None if no keys put them so."""
    wanted = state.goal.wanted
    shown = Frame({str(place): frame[name] for place, name in enumerate(names)}, frame.height)
    in_place = wanted.places_in(shown, True)
    # The order that groups and joins happen to give is seldom the one that is meant.
    is_chance = any(isinstance(step, s.Group | s.Join | s.Top) for step in state.steps)
    if in_place and not is_chance:
        return ()
    if (rows := in_place or wanted.places_in(shown, False)) is None:
        return None
    others = sorted((n for n in frame.columns if frame[n].cost < 6), key=lambda n: frame[n].cost)
    likely = (
        own for name in (*names, *others) for own in state.ordered_by(name) if own in frame.columns
    )
    keys = sort_keys(frame, rows, list(dict.fromkeys(likely)))
    return () if in_place and (keys is None or len(keys) > 2) else keys


def _last_of_data(state: State) -> s.Step | None:
    """The step that the table's columns come from, if it takes them from the data."""
    kinds = s.COLUMNS_FROM_DATA + _FIX_COLUMNS
    last = next((step for step in reversed(state.steps) if isinstance(step, kinds)), None)
    is_fixed = isinstance(last, _FIX_COLUMNS) or (isinstance(last, s.Fold) and last.count)
    return None if is_fixed else last


def _in_place(steps: s.Steps, names: s.Names) -> tuple[s.Steps, s.Names]:
    """A last step that computes from one column, which isn't wanted itself, replaces that one."""
    match steps:
        case (*others, s.Compute(name, value)) if name in names:
            if len(read := s.names_in(value)) == 1 and (own := min(read)) not in names:
                return (*others, s.Compute(own, value)), tuple(
                    own if n == name else n for n in names
                )
    return steps, names


def _keeping_new_columns(
    state: State, last: s.Step, frame: Frame, names: s.Names
) -> s.Steps | None:
    """A later table may give more columns, which a `select` would lose."""
    dropped = tuple(name for name in frame.columns if name not in names)
    lost = [name for name in dropped if name in state.plain]
    is_in_order = names == tuple(name for name in frame.columns if name in names)
    if not is_in_order or (
        lost and (state.plain[-1] in lost or isinstance(last, s.Pivot | s.Fold))
    ):
        return None
    pairs = [
        pair for pair in zip(names, state.goal.wanted.names, strict=True) if pair[0] != pair[1]
    ]
    rename = s.Rename(tuple(old for old, _ in pairs), tuple(new for _, new in pairs))
    return s.Drop(dropped), *[rename] * bool(pairs)
