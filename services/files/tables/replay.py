"""Runs saved programs on a table in one pass, and notes the rows that need a check."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.checks.drift import CONTRADICTIONS, DriftCheck, Kind, Scan, Trouble
from synthmill.domains.text.columns import Numbers
from synthmill.domains.text.references.checks import explainer
from synthmill.domains.text.runner import ColumnRunner
from synthmill.domains.text.typed.readings import stored_sources
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import Row
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program
from synthmill.services.files.tables.markers import advice_on_markers, find_markers
from synthmill.services.files.tables.parallel import in_parallel
from synthmill.services.files.tables.table import (
    BadTable,
    Block,
    Edits,
    Table,
    is_blank,
)


class Finding(NamedTuple):
    """A row that differs from those that the program was made for."""

    row: int  # As the table's blocks number it.
    column: str
    kind: Kind
    inputs: list[str]
    cause: str | None = None  # Why a lookup in a reference table gives the row no output.


# A callback that gets findings of one kind. They are made lazily, so it may take just a few.
Note = Callable[[Iterator[Finding]], None]


class _StepResult(NamedTuple):
    """What one program gave on one block."""

    new: pa.Array
    scan: Scan
    is_open: Numbers  # For each row, whether its cell may be filled.
    kept: int  # The number of cells that had a value already.
    markers: set[str]  # Texts such as NULL among the cells that were kept.


class _Step(NamedTuple):
    name: str
    run: ColumnRunner
    check: DriftCheck
    sources: list[int]
    stored: set[int]  # The sources that it reads with all their digits.
    target: int
    explain: Callable[[Row], str | None]


class Replay:
    def __init__(self, table: Table, programs: Mapping[str, Program]) -> None:
        """`programs` are keyed by the columns that they fill.

        A program may read the column of an earlier one.
        """
        self._markers = defaultdict[str, set[str]](set)
        self._table, self._steps, self.added = table, list[_Step](), list[str]()
        self.rows = 0
        # For each column, this counts the rows of each kind of drift, and the cells that were
        # "filled" and "kept".
        self.counts = Counter[tuple[str, Kind | str]]()
        for name, program in programs.items():
            sources = [self._find(column.name) for column in program.columns]
            self.added += [name] * (not table.indexes_of(name))
            if (target := self._find(name)) in sources:
                raise BadTable(f"the program reads {excerpt(name)}: name another with --column")
            if any(target in step.sources for step in self._steps):
                raise BadTable(f"a program reads {excerpt(name)} before it is filled: reorder them")
            run, check = ColumnRunner(program), DriftCheck(program)
            explain = explainer(program.language, program.body)
            stored = {
                self._find(c.name) for c in program.columns if c.name in stored_sources(program)
            }
            self._steps.append(_Step(name, run, check, sources, stored, target, explain))

    @property
    def is_contradicted(self) -> bool:
        """True if a date or a number follows another convention than a program expects."""
        return any(
            isinstance(what, Kind) and what.trouble in CONTRADICTIONS for _, what in self.counts
        )

    def advice_on_markers(self, name: str) -> str | None:
        has_empty_cells = self.counts[name, "kept"] < self.rows
        return advice_on_markers(self._table, self._markers[name], has_empty_cells)

    def _find(self, name: str) -> int:
        if name in self.added:
            return len(self._table.names) + self.added.index(name)
        return self._table.find(name, ": if it has another name here, give that with --from")

    def edited(self, note: Note) -> Generator[tuple[Block, Edits], None, None]:
        """Yields the blocks and edits for the table's `write`, which also takes `added`.

        Other threads work ahead until it is exhausted or closed.
        """
        with closing(in_parallel(self._run, self._table.blocks(), self._stop)) as ran:
            for block, results in ran:
                self.rows += len(block.numbers)
                edits = {}
                for step, result in zip(self._steps, results, strict=True):
                    self._count(block, step, result, note)
                    edits[step.target] = result.new
                yield block, edits

    def _stop(self) -> None:
        for step in self._steps:
            step.run.stop()
            step.check.stop()

    def _run(self, block: Block) -> tuple[Block, list[_StepResult]]:
        written: dict[int, pa.Array] = {}
        results = []
        for step in self._steps:
            inputs = [self._input(block, i, i in step.stored, written) for i in step.sources]
            with _naming_the_row(self._table, block):
                new = step.run(inputs)
            scan = step.check.scan(inputs, new)
            is_open = ~self._table.is_reserved(step.target, block.numbers)
            old, kept, markers = pa.scalar(""), 0, set[str]()
            if step.target < len(self._table.names):
                is_empty = is_blank(old := block.column(step.target))
                is_open, kept = is_open & is_empty, int((~is_empty).sum())
                markers = find_markers(old) if kept else markers
            written[step.target], is_new = new.fill_null(""), pc.not_equal(new, "")
            if not is_open.all():
                written[step.target] = pc.if_else(is_open, written[step.target], old)
                is_new = pc.and_(is_new, pa.array(is_open))
            new = new if pc.all(is_new).as_py() else pc.if_else(is_new, new, None)
            results.append(_StepResult(new, scan, is_open, kept, markers))
        return block, results

    def _input(self, block: Block, index: int, is_stored: bool, written: Edits) -> pa.Array:
        if index not in written:
            return block.stored(index) if is_stored else block.column(index)
        if not is_stored or index >= len(self._table.names):
            return written[index]
        return pc.if_else(is_blank(old := block.stored(index)), written[index], old)

    def _count(self, block: Block, step: _Step, result: _StepResult, note: Note) -> None:
        self.counts[step.name, "filled"] += len(result.new) - result.new.null_count
        self.counts[step.name, "kept"] += result.kept
        self._markers[step.name] |= result.markers
        with _naming_the_row(self._table, block):
            found = step.check.finish(result.scan)
        if not found.any():
            return
        # A row that is filled already still shows how the table writes its dates.
        found *= result.is_open | np.isin(found, CONTRADICTIONS)
        inputs = result.scan.columns
        for number in np.flatnonzero(np.bincount(found[found > 0])).tolist():
            kind, places = step.check.kinds[number], np.flatnonzero(found == number)
            self.counts[step.name, kind] += len(places)
            note(_finding(step, kind, block.numbers[p], [c[p] for c in inputs]) for p in places)


def _finding(step: _Step, kind: Kind, number: int, cells: list[pa.Scalar]) -> Finding:
    row = [cell.as_py() for cell in cells]
    cause = step.explain(tuple(row)) if kind.trouble is Trouble.MISFIT else None
    return Finding(int(number), step.name, kind, row, cause)


@contextmanager
def _naming_the_row(table: Table, block: Block) -> Iterator[None]:
    try:
        yield
    except OutOfFuel as error:
        raise table.refusal_for(error, block.numbers) from None
