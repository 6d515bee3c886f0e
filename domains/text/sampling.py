"""Finds the kinds of row in whole columns, without looking at each row in Python."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.checks.grouping import branch_finder, group_by
from synthmill.domains.text.columns import Numbers, as_rows, layouts, raw
from synthmill.domains.text.lowering.alphabet import representatives
from synthmill.domains.text.lowering.facts import (
    FINAL_SIGMA,
    IRREGULAR_WORD,
    NOT_BARE_WORDS,
    Fact,
    Observer,
)
from synthmill.domains.text.lowering.kinds import FEW_ROWS, kinds_of
from synthmill.domains.text.lowering.lower import lower
from synthmill.domains.text.operators.choices.branching import is_choice
from synthmill.domains.text.operators.choices.predicates import below
from synthmill.domains.text.runner import ColumnRunner
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Row, walk
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program

_SAMPLE = 300
_MOST_ROUNDS = 10
# Other targets need to know of these, though they may show in no layout and Polars gets them right.
_SIGNS = FINAL_SIGMA, IRREGULAR_WORD, NOT_BARE_WORDS, "  ", "^$", r"(?:^|\D)1[0-8]\d\d(?:\D|$)"
_ROWS_FOR_A_SIGN = 20


def kinds_in(program: Program, columns: Sequence[pa.Array]) -> list[list[str]]:
    """Masked rows of each kind, for a program's origin."""
    if len(columns[0]) <= FEW_ROWS:
        rows = _rows_at(columns, np.arange(len(columns[0])))
    else:
        rows = [*_by_layout(columns), *_with_new_characters(columns), *_with_signs(columns)]
        with suppress(CannotExport, OutOfFuel):
            rows += _by_branch(program, columns)
            _add_uncovered(program, columns, rows)
    return kinds_of(program, dict.fromkeys(rows))


def _add_uncovered(program: Program, columns: Sequence[pa.Array], rows: list[Row]) -> None:
    """Adds the rows that an export for the rows so far would get wrong, until there are none."""
    from synthmill.domains.text import vectorised
    from synthmill.domains.text.export.polars import DIALECT

    observe = Observer(program)
    expected, facts, added = ColumnRunner(program)(columns).fill_null(""), set[Fact](), rows
    for _ in range(_MOST_ROUNDS):
        found = set[Fact]().union(*(observe(row)[1] for row in added))
        if found <= facts and added is not rows:
            return
        facts |= found
        value = lower(program, DIALECT, facts).value
        if not vectorised.fits(value, columns):
            return
        outputs, _ = vectorised.evaluate(vectorised.expression(value, len(columns)), columns)
        is_wrong = pc.not_equal(outputs.fill_null(""), expected)
        columns, expected = [c.filter(is_wrong) for c in columns], expected.filter(is_wrong)
        if not len(expected):
            return
        rows += (added := _by_layout(columns))


def _by_branch(program: Program, columns: Sequence[pa.Array]) -> list[Row]:
    """A row on each side of each comparison, since its side doesn't show in a row's layout."""
    calls = (part for part in walk(program.body) if isinstance(part, Call))
    if not is_choice(program.body) or all(call.operator != below.name for call in calls):
        return []
    branches = branch_finder(program)(columns).fill_null("").dictionary_encode()
    return _rows_at(columns, group_by([branches]).samples)


def _by_layout(columns: Sequence[pa.Array]) -> list[Row]:
    """One row of each of the commonest layouts, and some others from all over the table."""
    _, kind_of = layouts(as_rows(columns))
    _, firsts, counts = np.unique(kind_of, return_index=True, return_counts=True)
    others = np.random.default_rng(0).integers(len(kind_of), size=_SAMPLE // 3)
    return _rows_at(
        columns, np.append(firsts[np.argsort(-counts, kind="stable")[:_SAMPLE]], others)
    )


def _with_new_characters(columns: Sequence[pa.Array]) -> Iterator[Row]:
    """A row for each part of the alphabet, which Polars may have no need to know."""
    for column in columns:
        data = raw(column)[1]
        unusual = set(data[(data < ord(" ")) | (data > ord("~"))].tobytes().decode())
        for character in {min(representatives(c)): c for c in sorted(unusual)}.values():
            place = pc.index(pc.match_substring(column, character), True).as_py()
            yield from _rows_at(columns, np.array([place]))


def _with_signs(columns: Sequence[pa.Array]) -> Iterator[Row]:
    for column, sign in product(columns, _SIGNS):
        places = pc.indices_nonzero(pc.match_substring_regex(column, sign))
        yield from _rows_at(columns, places[:_ROWS_FOR_A_SIGN].to_numpy())


def _rows_at(columns: Sequence[pa.Array], places: Numbers) -> list[Row]:
    return list(zip(*(column.take(places).to_pylist() for column in columns), strict=True))
