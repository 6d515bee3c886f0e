"""The steps that tidy a spreadsheet: headers, gaps, sections, and records over several rows."""

import re
from collections.abc import Iterator
from functools import reduce
from math import log2
from operator import and_

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import unused
from synthmill.domains.tables.solver.holes.predicates import markers
from synthmill.domains.tables.solver.states import Choice, State
from synthmill.domains.tables.wanted import canonical, rows_by_value, rows_in

_MOST_FOLDED, _MOST_TRANSPOSED = 40, 1000


def promotions(state: State) -> Iterator[Choice]:
    delay = 4 * state.is_sample * state.goal.tidiness
    yield Choice(delay, (*state.without_optional, s.Promote()), {}, state.height - 1, delay)


def demotions(state: State) -> Iterator[Choice]:
    pivot = next(step for step in reversed(state.steps) if isinstance(step, s.Pivot))
    blank = pivot.per if state.goal.wanted.has_null else ()
    for names in dict.fromkeys([blank, ()]):
        yield Choice(0, (*state.without_optional, s.Demote(names)), height=state.height + 1)


def skips(state: State) -> Iterator[Choice]:
    for count in range(1, min(state.height, 6)):
        yield Choice(2 * log2(count), (s.Skip(count),), height=state.height - count)


def transposes(state: State) -> Iterator[Choice]:
    """The header may be turned with the cells, and the first column may become the new one."""
    if state.height <= _MOST_TRANSPOSED:
        plain = state.without_optional
        yield Choice(0, (*plain, s.Transpose()))
        yield Choice(1, (*plain, s.Demote(), s.Transpose(), s.Promote()))
        yield Choice(2, (*plain, s.Demote(), s.Transpose()))


def fills(state: State) -> Iterator[Choice]:
    gaps = ((name, rows_by_value(state.frame[name]).get(None, 0)) for name in state.plain)
    # A column has nothing to fill if its gaps all come before its first value.
    names = tuple(name for name, mask in gaps if mask & (mask + 1))
    for count in range(1, len(names) + 1):
        yield Choice(0 if count == len(names) else 0.5 + count / 4, (s.FillDown(names[:count]),))
    yield from (Choice(2, (s.FillDown((name,)),)) for name in names[1:])


def explosions(state: State) -> Iterator[Choice]:
    for name in state.plain:
        if (column := state.frame[name]).type == "text":
            texts = list(filter(None, rows_by_value(column)))[:100]
            # A mark at a cell's end separates nothing.
            inner = (
                each for text in texts for each in re.findall(r"(?<=[^\W_])[\W_]+(?=[^\W_])", text)
            )
            found = {each.strip(" ") or " " for each in inner}
            for separator in sorted(found, key=lambda each: (each not in ",;|", each))[:4]:
                bits = state.bits(column) / 2 + 2 * (separator not in ",;|")
                yield Choice(bits, (s.Explode(name, separator),))


def sections(state: State) -> Iterator[Choice]:
    """Rows that head a section give their cells to the rows below them, and are dropped."""
    columns = state.frame.columns
    for bits, mask, test in markers(state):
        cells = [n for n in state.plain if mask & ~rows_by_value(columns[n]).get(None, 0)]
        lifted = {unused(f"section_{name}", columns): name for name in cells}
        copies = (s.Compute(a, s.op("if", test, s.Col(b), s.Lit(None))) for a, b in lifted.items())
        steps: s.Steps = *copies, s.FillDown(tuple(lifted)), s.Filter(negated(test))
        # A heading usually has fewer cells than other rows do.
        more = 2 * (len(cells) == len(state.plain)) + 2 * bool(mask & mask >> 1)
        yield from [Choice(bits + more, steps, dict.fromkeys(lifted, 1))] * bool(cells)


def negated(test: s.Expr) -> s.Expr:
    """True on every row on which the test isn't."""
    match test:
        case s.Op("is_null" | "not_null" as name, args):
            return s.Op("not_null" if name == "is_null" else "is_null", args)
        case s.Op("not", (inner,)):
            return inner
        case s.Op("starts_with" | "==", (column, _)):
            return s.op("or", s.op("is_null", column), s.op("not", test))
    return s.op("not", test)


def folds(state: State) -> Iterator[Choice]:
    plain, height = state.without_optional, state.height
    for count in range(2, min(height, _MOST_FOLDED) + 1):
        bits = 1 + log2(count) / 2 + 3 * bool(height % count) + 2 * (count == height)
        yield Choice(bits, (*plain, s.Fold(count)), height=-(-height // count))
    for bits, mask, test in markers(state):
        if mask & 1 and next(rows_in(mask ^ 1), 2) > 1:
            yield Choice(bits, (*plain, s.Fold(condition=test)))
    yield from _blocks(state)
    shown = set().union(*state.goal.wanted.values)
    for end in range(1, len(state.plain)):
        for keys in dict.fromkeys([tuple(state.plain[:end]), (state.plain[end],)]):
            groups = state.groups(keys)
            if len(groups) == state.frame.height or max(map(len, groups)) > _MOST_FOLDED:
                continue
            bits = 1 - len(keys) / 10 + 2 * (keys[0] != state.plain[0])
            yield Choice(bits, (*plain, s.Fold(per=keys)))
            # The columns that aren't wanted go first, so that a longer record keeps all its rows.
            cells = ((name, map(canonical, state.frame[name].values)) for name in state.plain)
            names = tuple(name for name, own in cells if name in keys or not shown.isdisjoint(own))
            if len(keys) < len(names) < len(state.plain):
                yield Choice(bits - 0.1, (s.Select(names, names), s.Fold(per=keys)))


def _blocks(state: State) -> Iterator[Choice]:
    """Records with an empty row between them."""
    first, frame = s.Col(state.plain[0]), state.frame
    if reduce(and_, (rows_by_value(frame[name]).get(None, 0) for name in state.plain)):
        flag, block = unused("is_gap", frame.columns), unused("block", frame.columns)
        steps = (
            *state.without_optional,
            s.Compute(flag, s.op("if", s.op("is_null", first), s.Lit(1), s.Lit(0))),
            s.Window(block, "running_sum", flag),
            s.Filter(s.op("not_null", first)),
            s.Drop((flag,)),
            s.Fold(per=(block,)),
            s.Drop((block,)),
        )
        yield Choice(0.5, steps)
