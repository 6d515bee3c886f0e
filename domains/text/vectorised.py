"""Runs a program's lowering on Polars, for the rows on which it is sure to equal the engine."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from synthmill.domains.text.columns import Numbers, raw
from synthmill.domains.text.export import polars
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.lower import lower
from synthmill.domains.text.lowering.regexes import one_of
from synthmill.domains.text.lowering.sizes import largest
from synthmill.search.program.expression import Expr, inputs_of
from synthmill.search.program.fuel import FUEL
from synthmill.search.program.program import Program

_DIALECT = polars.DIALECT._replace(is_strict=True)
_MOST_CHARACTERS = 1 << 28  # In any one intermediate column.


class Vectorised:
    def __init__(self, program: Program, facts: Collection[Fact]) -> None:
        """Raises CannotExport if Polars lacks an operator of the program."""
        self._lowered, self._read = lower(program, _DIALECT, facts), inputs_of(program.body)
        self._value = expression(self._lowered.value, len(program.columns))
        self._alphabet = f"^{one_of(self._lowered.alphabet)}*$"

    def __call__(self, columns: Sequence[pa.Array]) -> tuple[pa.Array, Numbers]:
        """The outputs, and which of them are sure to be the engine's."""
        if not fits(self._lowered.value, columns):
            return _uncovered(columns)
        unusual = [str(index) for index in self._read if not _is_printable_ascii(columns[index])]
        tests = [pl.col(name).str.contains(self._alphabet) for name in unusual]
        try:
            outputs, found = evaluate(self._value, columns, *tests)
        except pl.exceptions.PolarsError:  # Polars also computes the rows that a guard keeps out.
            return _uncovered(columns)
        is_sure = np.ones(len(outputs), bool)
        for holds in found:
            is_sure &= holds.to_numpy()
        if outputs.null_count and not self._lowered.is_complete:
            is_sure &= outputs.is_valid().to_numpy(zero_copy_only=False)
        return outputs, is_sure


def expression(value: Expr, count: int) -> pl.Expr:
    """A lowered program, for columns that are named by their indexes."""
    built: pl.Expr = polars.expression(value, list(map(str, range(count))))
    return built


def fits(value: Expr, columns: Sequence[pa.Array]) -> bool:
    """Whether a lowered program is sure to need little memory on these rows."""
    lengths = [np.diff(raw(column)[0]) for column in columns]
    longest, mean = max(each.max() for each in lengths), max(each.mean() for each in lengths)
    is_short = largest(value, int(longest)) < FUEL
    return is_short and largest(value, float(mean)) * len(columns[0]) < _MOST_CHARACTERS


def evaluate(
    value: pl.Expr, columns: Sequence[pa.Array], *tests: pl.Expr
) -> tuple[pa.Array, list[pl.Series]]:
    """The value of an expression for each row, and that of each test."""
    frame = pl.DataFrame([pl.Series(str(index), cells) for index, cells in enumerate(columns)])
    wanted = {f"_{n}": each for n, each in enumerate([value.cast(pl.String), *tests])}
    # A lazy query works out a shared step only once.
    result = frame.lazy().with_columns(**wanted).select(*wanted).collect(engine="in-memory")
    outputs, *found = result.get_columns()
    return outputs.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).cast(pa.string()), found


def _uncovered(columns: Sequence[pa.Array]) -> tuple[pa.Array, Numbers]:
    return pa.nulls(len(columns[0]), pa.string()), np.zeros(len(columns[0]), bool)


def _is_printable_ascii(cells: pa.Array) -> bool:
    data = raw(cells)[1]
    return not len(data) or bool(data.min() >= ord(" ") and data.max() <= ord("~"))
