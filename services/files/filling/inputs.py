"""Hands a table's rows to a search, which then runs each program on whole columns at once."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from synthmill.domains.text.checks.observations import has_unit
from synthmill.domains.text.columns import Numbers, as_rows, layouts
from synthmill.domains.text.references.tables import References
from synthmill.domains.text.runner import ColumnRunner
from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.search.core.task import Task
from synthmill.search.diagnostics.rows import Disagreement, Inputs, Outputs, in_time
from synthmill.search.program.expression import NO_OUTPUT, Expr, Row
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.language import Language
from synthmill.search.program.program import Column, Program
from synthmill.services.files.tables.saving import used_columns
from synthmill.services.files.tables.table import is_blank, marks
from synthmill.services.python.library import prepare_task, result_of


def solve_for(
    task: Mapping[str, Any],
    columns: Sequence[pa.Array],
    is_checked: bool = True,
    references: References | None = None,
) -> dict[str, Any]:
    """Like `solve_task` with these columns as the inputs, but the result lists no outputs."""
    prepared, inputs = prepare_task(task), ColumnInputs(columns, is_checked)
    if isinstance(prepared.task, Task):
        whole = structs.replace(prepared.task, inputs=inputs, references=references)
        prepared = replace(prepared, task=whole, characters=prepared.characters + inputs.nbytes)
    return result_of(prepared)


class ColumnInputs(Inputs):
    """Rows of texts, which are kept as Arrow columns too."""

    lists_outputs = False

    def __init__(self, columns: Sequence[pa.Array], is_checked: bool) -> None:
        super().__init__(zip(*(column.to_pylist() for column in columns), strict=True))
        self.is_checked = is_checked
        self.nbytes: int = sum(column.nbytes for column in columns)
        codes = as_rows(columns).dictionary_encode().indices.to_numpy()
        # Codes are given in order, so a row is new if its code is the highest so far.
        is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
        self._firsts = np.flatnonzero(is_first)
        self.distinct_rows = list(compress(self, is_first.tolist()))
        self.distinct_columns = [column.take(self._firsts) for column in columns]

    def run(self, language: Language, program: Expr, budget: Budget) -> Outputs:
        texts = self.texts(language, program)
        if texts.nbytes > budget.output_bytes + self.nbytes:
            raise Spent(Reason.MEMORY)
        return _ColumnOutputs(self, texts)

    def texts(self, language: Language, program: Expr) -> pa.Array:
        """The output for each distinct row, or null."""
        declared = tuple(Column(str(n), "string") for n in range(len(self.distinct_columns)))
        narrowed, used = used_columns(Program(language, declared, program))
        try:
            return ColumnRunner(narrowed)([self.distinct_columns[index] for index in used])
        except OutOfFuel as error:
            error.row = error.row and int(self._firsts[error.row])
            raise

    @cached_property
    def is_blank(self) -> Numbers:
        blank: Numbers = np.all([is_blank(column) for column in self.distinct_columns], axis=0)
        return blank


class _ColumnOutputs(Outputs):
    def __init__(self, inputs: ColumnInputs, texts: pa.Array) -> None:
        super().__init__(zip(inputs.distinct_rows, texts.to_pylist(), strict=True))
        self._inputs, self._texts = inputs, texts
        self.update(dict.fromkeys(self._rows_where(marks(texts.is_null())), NO_OUTPUT))

    def layouts(self, layout: Callable[[Row, Any], Hashable], budget: Budget) -> list[Hashable]:
        """The classes of its characters decide a row's layout, unless it has a unit."""
        rows = self._inputs.distinct_rows
        cells = [*self._inputs.distinct_columns, self._texts.fill_null(str(NO_OUTPUT))]
        kinds, kind_of = layouts(as_rows(cells), "0")
        keys: list[Hashable] = kind_of.tolist()
        have_units = np.array([has_unit(kind.decode(errors="replace")) for kind in kinds], bool)
        for place in in_time(np.flatnonzero(have_units[kind_of]).tolist(), budget):
            keys[place] = layout(rows[place], self[rows[place]])
        return keys

    def compare(
        self, language: Language, programs: Sequence[Expr], budget: Budget
    ) -> Iterator[Disagreement]:
        own, counts = self._texts.fill_null(""), ~self._inputs.is_blank
        has_text = marks(pc.not_equal(own, ""))
        for program in in_time(programs, budget):
            other = self._inputs.texts(language, program)
            differs, fails = marks(pc.not_equal(other, own)), marks(other.is_null()) & has_text
            yield Disagreement(self._rows_where(differs & counts), self._rows_where(fails & counts))

    def _rows_where(self, marked: Numbers) -> list[Row]:
        return list(map(self._inputs.distinct_rows.__getitem__, np.flatnonzero(marked).tolist()))
