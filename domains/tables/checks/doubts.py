"""Weighs a pipeline by its description length, and finds rows on which its alternatives differ."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import lgamma, log, log2

from synthmill.domains.tables import data
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Frame, Row, TableError
from synthmill.domains.tables.operators.printing import show_step
from synthmill.domains.tables.saved import may_not_fit
from synthmill.domains.tables.solver.goal import MARGIN, Goal
from synthmill.domains.tables.solver.holes.derived import literal_bits
from synthmill.domains.tables.solver.partial import are_scattered, bits_to_choose
from synthmill.domains.tables.solver.search import Candidate
from synthmill.domains.tables.wanted import Mask, canonical
from synthmill.search.core.budget import Budget
from synthmill.search.core.result import Doubt
from synthmill.search.program.errors import excerpt

_LEAST_MARGIN, _EVEN_MARGIN, _BITS_TO_DOUBLE_ODDS = -7.5, -6, 2.5
_A_TABLE = 2
_MOST_TRUST, _IF_PARTIAL, _IF_SCATTERED, _IF_GAPS = 0.97, 0.9, 0.75, 0.5
_MOST_COMPARED, _MOST_DOUBTS = 8, 3
_DIGITS_COMPARED = 9


def margin(best: Candidate, goal: Goal, examples: int) -> float:
    """The bits that the pipeline saves over spelling the wanted tables out."""
    # Each further table has to be joined somehow, so that takes no explaining.
    return examples * _spelled_out(goal) + _A_TABLE * (len(goal.tables) - 1) - best.bits


def _spelled_out(goal: Goal) -> float:
    """One pointer to an input's row gives all the cells that a wanted row copies from there."""
    wanted, pointers = goal.wanted, list[tuple[str, list[Mask]]]()
    count = len(wanted.rows)
    bits = lgamma(count + 1) / log(2) * wanted.is_ordered
    for j, values in enumerate(wanted.values):
        which = count * log2(max(len(values), 1))
        if not goal.in_inputs >> j & 1:
            bits += which + sum(map(literal_bits, values))
        elif not _joins_a_pointer(goal, j, pointers):
            table = pointers[-1][0]
            height = max((goal.wholes or goal.tables)[table].height, count + 1)
            bits += which if pointers[1:] else bits_to_choose(count, height)
    return bits


def _joins_a_pointer(goal: Goal, j: int, pointers: list[tuple[str, list[Mask]]]) -> bool:
    """If the column's cells aren't in the rows of any pointer, it gets one of its own."""
    columns = ((n, each) for n, frame in goal.tables.items() for each in frame.columns.values())
    own = [
        (n, goal.wanted.matches(each, j)) for n, each in columns if goal.wanted.fits(each) >> j & 1
    ]
    for (table, masks), (name, matches) in product(pointers, own):
        if table == name and all(both := list(map(int.__and__, masks, matches))):
            masks[:] = both
            return True
    pointers.append((own[0][0], list(own[0][1])))
    return False


def objection(margin: float) -> str | None:
    if margin >= _LEAST_MARGIN:
        return None
    return (
        "the program takes more to describe than the wanted rows do, so it may well fit them by "
        "chance: show more rows, or give the constants that it needs"
    )


def trust(margin: float, best: Candidate) -> float:
    """The chance that the wanted pipeline is among those that were found.

    If the shown rows aren't the first, a filter that wasn't found may be why they were chosen.
    """
    most = (
        _IF_SCATTERED
        if are_scattered(best.shown_bits)
        else _IF_PARTIAL
        if best.shown_bits
        else _MOST_TRUST
    )
    odds = 2 ** (min(margin - _EVEN_MARGIN, 100) / _BITS_TO_DOUBLE_ODDS)
    return float(most * odds / (1 + odds))


def why_none_fits(goal: Goal) -> str | None:
    """A sample can't show that a large table lacks a text."""
    for name, texts in zip(goal.wanted.names, goal.new_texts, strict=True):
        if texts and not goal.wholes:
            return (
                f"no pipeline was found. The wanted column {excerpt(name)} has "
                f"{excerpt(texts[0])}, which no input has: check it for a typo"
            )
    return None


def compare(
    best: Candidate,
    others: Sequence[Candidate],
    inputs: Sequence[Mapping[str, data.Data]],
    outputs: Sequence[data.Data | None],
    output: Callable[..., data.Data],
    budget: Budget,
) -> tuple[list[Doubt], float]:
    """One doubt for each way to differ, and the share of the likely pipelines that don't."""
    doubts, agreeing, total = dict[object, Doubt](), 1.0, 1.0
    for other in others[:_MOST_COMPARED]:
        if other.bits >= best.bits + MARGIN or budget.seconds_left_for_rows <= 0:
            break
        found, weight = list[Doubt](), 2 ** (best.bits - other.bits)
        for place, (tables, own) in enumerate(zip(inputs, outputs, strict=True)):
            try:
                row = None if own is None else difference(own, output(other.pipeline, tables))
            except TableError as error:
                reason = f"a pipeline {_change(best, other)} fits too, but fails here: {error}"
                found.append(Doubt(place, reason, []))
                continue
            if own is not None and row:
                effect = "lacks this row" if row[1] else "has this row, which the program's lacks"
                reason = f"a pipeline {_change(best, other)} fits too, and its result {effect}"
                found.append(
                    Doubt(place, reason, [{"columns": [*own.columns], "rows": [[*row[0]]]}])
                )
        total, agreeing = total + weight, agreeing + weight * (not found)
        if found:
            found[0].similar = [each.row for each in found[1:]]
            doubts.setdefault((found[0].row, repr(found[0].alternatives)), found[0])
    gaps = list(_gaps(best.pipeline, outputs))
    share = agreeing / total * all(each is not None for each in outputs) * _IF_GAPS ** bool(gaps)
    return [*gaps, *doubts.values()][:_MOST_DOUBTS], share


def _gaps(pipeline: s.Pipeline, outputs: Sequence[data.Data | None]) -> Iterator[Doubt]:
    """A doubt for each column whose text program or lookup gives nothing on some row."""
    for name in may_not_fit(pipeline):
        found = [
            (place, table, table[name].values.index(None))
            for place, table in enumerate(None if e is None else data.as_frame(e) for e in outputs)
            if table and name in table.columns and None in table[name].values
        ]
        for place, table, row in found[:1]:
            reason = f"this row has no {excerpt(name)}, since its input is empty or of a new kind"
            yield Doubt(place, reason, [data.as_json(table.take([row]))], [e[0] for e in found[1:]])


def _change(best: Candidate, other: Candidate) -> str:
    own, theirs = ([*map(show_step, each.pipeline.steps)] for each in (best, other))
    new, old = ([line for line in a if line not in b] for a, b in ((theirs, own), (own, theirs)))
    if not new and not old:
        return (
            f"that starts from {excerpt(other.pipeline.table)}, or has its steps in another order,"
        )
    added, removed = (f"“{'; '.join(each)}”" for each in (new, old))
    return f"with {added}{f' in place of {removed}' * bool(old)}" if new else f"without {removed}"


def difference(own: data.Data, other: data.Data) -> tuple[Row, bool] | None:
    """A row that only one of the results has, and whether that is the first."""
    if not (isinstance(own, Frame) and isinstance(other, Frame)):
        from synthmill.domains.tables.solver.samples import differing_rows  # It needs Polars.

        own, other = differing_rows(data.as_polars(own), data.as_polars(other))
    rows = [{tuple(map(_rounded, row)): row for row in each.rows()} for each in (other, own)]
    theirs, mine = (Counter(tuple(map(_rounded, row)) for row in e.rows()) for e in (other, own))
    for is_own, extra in (False, theirs - mine), (True, mine - theirs):
        for key in extra:
            return rows[is_own][key], is_own
    return None


def _rounded(cell: s.Cell) -> s.Cell:
    cell = canonical(cell)
    return float(f"{cell:.{_DIGITS_COMPARED}g}") if isinstance(cell, float) and cell % 1 else cell
