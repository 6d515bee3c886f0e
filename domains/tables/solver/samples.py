"""Searches large tables. Steps run on the whole with Polars, and holes are filled from a sample.

A sample has a table's first rows, and the rows that are most like the wanted ones. So a wanted
value that a whole column has is in its sample too, and deduction stays sound.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_

import polars as pl

from synthmill.domains.tables import data, vectorised
from synthmill.domains.tables.columns import as_numbers, as_texts
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Frame, TableError, as_text
from synthmill.domains.tables.solver.readings import READING_FUNCTIONS
from synthmill.domains.tables.wanted import Wanted

_FIRST_ROWS, _ROWS_OF_A_KEY, _SPREAD_ROWS = 100, 400, 50
_CELLS_KEPT = 15_000  # For each megabyte, so many cells of whole tables stay for their next steps.
_CELLS_A_MICROSECOND = 100
_WHOLE_CELLS, _FEW_GROUPS = 3 * data.MANY_CELLS, 1000


def work_on(*tables: pl.DataFrame) -> float:
    return 1000 + sum(table.height * len(table.columns) for table in tables) / _CELLS_A_MICROSECOND


class Wholes:
    """The whole tables of some states. Those that were used last are kept."""

    def __init__(self, tables: dict[str, pl.DataFrame], megabytes: int) -> None:
        self.tables, self._most = tables, data.most_cells(tables, megabytes)
        self._room = _CELLS_KEPT * megabytes
        self._kept: dict[object, pl.DataFrame] = {}

    work_on = staticmethod(work_on)

    def get(self, state: object) -> pl.DataFrame | None:
        if state in self._kept:
            self._kept[state] = self._kept.pop(state)
        return self._kept.get(state)

    def keep(self, state: object, frame: pl.DataFrame) -> pl.DataFrame:
        self._kept[state] = frame
        while sum(each.height * each.width for each in self._kept.values()) > self._room:
            del self._kept[next(iter(self._kept))]
        return frame

    def run(self, steps: s.Steps, frame: pl.DataFrame) -> pl.DataFrame:
        for step in steps:
            try:
                frame = vectorised.run_step(step, frame, self.tables, self._most)
            except TableError:
                # A column that reads as numbers or dates in the sample may not do so in the whole.
                match step:
                    case s.Compute(name, s.Op(function)) if function in READING_FUNCTIONS:
                        dtype = pl.Float64 if function == "number" else pl.String
                        frame = frame.with_columns(pl.lit(None, dtype).alias(name))
                    case _:
                        raise
        return frame


def likely_groups(table: pl.DataFrame, keys: s.Names, wanted: Wanted) -> tuple[pl.DataFrame, int]:
    """The rows of the first groups and of those that may be wanted, and the number of all groups.

    Aggregating a million groups in every way would take seconds.
    """
    columns = pl.DataFrame({str(place): table[key] for place, key in enumerate(keys)})
    hashes = columns.hash_rows()
    if (count := hashes.n_unique()) <= _FEW_GROUPS:
        return table, count
    kept, every = hashes.is_in(hashes.head(_FIRST_ROWS).implode()), None
    for column in columns:
        hits = [_hits(column, wanted, j, False) for j in range(len(wanted.names))]
        own = [
            hit
            for hit, values in zip(hits, wanted.values, strict=True)
            if values and column.filter(hit).n_unique() >= len(values)
        ]
        if own:
            every = reduce(or_, own) if every is None else every & reduce(or_, own)
    return table.filter(kept if every is None else kept | every), count


def _hits(column: pl.Series, wanted: Wanted, j: int, is_strict: bool) -> pl.Series:
    """The rows whose cell is one of the wanted column's, null aside."""
    numbers = sorted(value for value in wanted.values[j] if isinstance(value, int | float))
    if column.dtype == pl.String:
        hits = _among(column, {*wanted.texts[j], *map(as_text, wanted.values[j])})
        # A fraction has several spellings, such as 10.5 and 10.50.
        if numbers and (wanted.decimals[j] or "." in (column.first(ignore_nulls=True) or "")):  # type: ignore[operator]
            hits |= _among(column.cast(pl.Float64, strict=False), map(float, numbers))
        return hits
    if column.dtype == pl.Int64 or not numbers:
        return _among(column, (int(n) for n in numbers if not n % 1 and abs(n) < 2**63))
    # Each cell is compared with the last wanted number whose range starts at or below it.
    room = max(wanted.tolerance(j, number, is_strict) for number in numbers)
    targets = pl.Series(list(map(float, numbers)))
    places = ((targets - room).search_sorted(column, side="right").cast(pl.Int64) - 1).clip(0)
    return ((column - targets.gather(places)).abs() <= room).fill_null(False)


def _among(column: pl.Series, values: Iterable[s.Cell]) -> pl.Series:
    return column.is_in(pl.Series(list(values), dtype=column.dtype).implode()).fill_null(False)


def odd_rows(table: pl.DataFrame) -> list[int]:
    """In texts that are mostly numbers or dates, a few rows with each other kind of character.

    They show how the whole column has to be read, as when it has N/A or a mark for thousands.
    """
    found: list[int] = []
    for column in (each for each in table if each.dtype == pl.String):
        if column.head(_FIRST_ROWS).str.contains(r"^\W{0,2}[0-9]").sum() > _FIRST_ROWS / 2:
            places = column.str.contains(r"[^0-9./:-]|^[^0-9]*$").arg_true().head(10_000)
            firsts = column.gather(places).str.replace_all("[0-9]+", "").arg_unique()
            found += places.gather(firsts).head(20).to_list()
    return found


def sample_of(table: pl.DataFrame, wanted: Wanted, more: Iterable[int] = ()) -> Frame:
    if table.height * table.width <= _WHOLE_CELLS and table.height <= 2000:
        return vectorised.from_polars(table)
    rows = {
        *range(min(_FIRST_ROWS, table.height)),
        *range(0, table.height, table.height // _SPREAD_ROWS + 1),
    }
    rows.update(more)
    likeness = pl.zeros(table.height, pl.UInt16, eager=True)
    for j, values in enumerate(wanted.values):
        anywhere = None
        for column in table if values else ():
            if column.dtype != pl.String and not wanted.has_numbers[j]:
                continue
            if not (count := (hits := _hits(column, wanted, j, False)).sum()):
                continue
            places, anywhere = hits.arg_true(), hits if anywhere is None else anywhere | hits
            cells = column.gather(places)
            # A key with few rows brings them all, so that its groups are whole.
            is_key = count <= _ROWS_OF_A_KEY and cells.n_unique() >= len(values)
            firsts = (
                cells.arg_unique()
                if column.dtype != pl.Float64
                else cells.round(wanted.decimals[j]).arg_unique()
            )
            rows.update(places if is_key else places.gather(firsts.head(4 * len(values))))
        likeness = likeness if anywhere is None else likeness + anywhere
    likest = (likeness >= max(likeness.max(), 1)).arg_true()  # type: ignore[type-var]
    rows.update(likest.head(max(_ROWS_OF_A_KEY, 2 * wanted.height)))
    return vectorised.from_polars(table[sorted(rows)])


def places_in(table: pl.DataFrame, wanted: Wanted) -> list[int] | None:
    """As `Wanted.places_in`."""
    if table.width != len(wanted.names):
        return None
    places = pl.int_range(table.height, eager=True)
    for j, name in enumerate(table.columns):
        column = table[name] if len(places) == table.height else table[name].gather(places)
        hits = _hits(column, wanted, j, True)
        places = places.filter(hits | column.is_null() if None in wanted.columns[j] else hits)
    # A row is needed only as often as it is wanted, unless the order counts.
    own = table[places]
    if own.height > data.MANY_CELLS and not wanted.is_ordered:
        repeat = pl.int_range(pl.len()).over([pl.nth(n) for n in range(own.width)])
        places = places.filter(own.select(repeat < max(wanted.counts)).to_series())
    places = places.head(5 * data.MANY_CELLS)
    found = wanted.places_in(vectorised.from_polars(table[places]), wanted.is_ordered)
    return found and [places[row] for row in found]


def first_rows(table: pl.DataFrame, order: Sequence[s.Key], count: int) -> Frame:
    """As they would be sorted, with numerals as numbers."""
    keys = [table[key.column] for key in order]
    by = [pl.lit(as_numbers(key) if key.dtype == pl.String else key) for key in keys]
    downward = [key.descending for key in order]
    rows = table.lazy().sort(by, descending=downward, nulls_last=True).head(count)
    return vectorised.from_polars(rows.collect())


def differing_rows(own: pl.DataFrame, other: pl.DataFrame) -> tuple[Frame, Frame]:
    """A few rows of each table that the other has less often."""
    if own.width != other.width:
        return vectorised.from_polars(own.head(1)), vectorised.from_polars(other.head(1))

    def hashed(table: pl.DataFrame, rival: pl.DataFrame) -> pl.Series:
        columns = [
            as_texts(a) if pl.String in (a.dtype, b.dtype) else a.cast(pl.Float64).round_sig_figs(9)
            for a, b in zip(table, rival, strict=True)
        ]
        return pl.DataFrame({str(n): each for n, each in enumerate(columns)}).hash_rows()

    mine, theirs = hashed(own, other), hashed(other, own)
    if own.height == other.height and mine.sort().equals(theirs.sort()):
        return vectorised.from_polars(own.clear()), vectorised.from_polars(own.clear())
    only_mine, only_theirs = (
        own.filter(~mine.is_in(theirs.implode())),
        other.filter(~theirs.is_in(mine.implode())),
    )
    if only_mine.is_empty() and only_theirs.is_empty():  # They differ only in their repeats.
        longer, hashes = (own, mine) if own.height > other.height else (other, theirs)
        repeats = longer.filter(hashes.is_duplicated())
        only_mine, only_theirs = (repeats, only_theirs) if longer is own else (only_mine, repeats)
    return vectorised.from_polars(only_mine.head(1)), vectorised.from_polars(only_theirs.head(1))
