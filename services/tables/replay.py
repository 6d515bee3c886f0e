"""Runs saved programs down a table in one pass, and notes the rows that need a look."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import ColumnRunner, Numbers
from synthmill.domains.text.drift import Trouble, troubles
from synthmill.search.program import Program
from synthmill.search.table import excerpt
from synthmill.services.tables.table import BadTable, Block, Edits, Table, is_blank

_Item = TypeVar("_Item")


class Finding(NamedTuple):
    row: int
    column: str
    trouble: Trouble
    inputs: list[str]


# It gets findings of one kind, which are made only as it takes them.
Note = Callable[[Iterator[Finding]], None]


class _Done(NamedTuple):
    inputs: list[pa.Array]
    new: pa.Array
    troubles: Numbers
    kept: int  # Cells that had a value already.


class _Step(NamedTuple):
    name: str
    program: Program
    run: ColumnRunner
    sources: list[int]
    target: int


class Replay:
    def __init__(self, table: Table, programs: Mapping[str, Program]) -> None:
        """`programs` are by the columns that they fill. One may read what an earlier one wrote."""
        self._table, self._steps, self._added = table, list[_Step](), list[str]()
        self.rows = 0
        self.counts = Counter[tuple[str, Trouble | str]]()  # Also of the `filled` and the `kept`.
        for name, program in programs.items():
            sources = [self._find(column.name) for column in program.columns]
            self._added += [name] * (not table.places(name))
            if (target := self._find(name)) in sources:
                raise BadTable(f"the program reads {excerpt(name)}: name another with --column")
            if any(target in step.sources for step in self._steps):
                raise BadTable(f"a program reads {excerpt(name)} before it is filled: reorder them")
            self._steps.append(_Step(name, program, ColumnRunner(program), sources, target))

    def write(self, sink: IO[bytes], note: Note) -> None:
        self._table.write(sink, self._added, self._edited(note))

    def _find(self, name: str) -> int:
        if name in self._added:
            return len(self._table.names) + self._added.index(name)
        return self._table.find(name, ": if it has another name here, give that with --from")

    def _edited(self, note: Note) -> Iterator[tuple[Block, Edits]]:
        for block, results in _ahead((b, self._run(b)) for b in _ahead(self._table.blocks())):
            self.rows += len(block.numbers)
            edits = {}
            for step, done in zip(self._steps, results, strict=True):
                self._count(block, step, done, note)
                edits[step.target] = done.new
            yield block, edits

    def _run(self, block: Block) -> list[_Done]:
        written: dict[int, pa.Array] = {}
        results = []
        for step in self._steps:
            inputs = [written[i] if i in written else block.column(i) for i in step.sources]
            new = step.run(inputs)
            found, kept = troubles(step.program, inputs, new), 0
            written[step.target] = new.fill_null("")
            is_new = pc.not_equal(new, "")
            if step.target < len(self._table.names):
                is_open = is_blank(old := block.column(step.target))
                written[step.target] = pc.if_else(is_open, written[step.target], old)
                found, kept, is_new = (
                    found * is_open,
                    int((~is_open).sum()),
                    pc.and_(is_new, pa.array(is_open)),
                )
            results.append(
                _Done(
                    inputs,
                    new if pc.all(is_new).as_py() else pc.if_else(is_new, new, None),
                    found,
                    kept,
                )
            )
        return results

    def _count(self, block: Block, step: _Step, done: _Done, note: Note) -> None:
        self.counts[step.name, "filled"] += len(done.new) - done.new.null_count
        self.counts[step.name, "kept"] += done.kept
        for trouble in map(Trouble, np.unique(done.troubles[done.troubles > 0]).tolist()):
            places = np.flatnonzero(done.troubles == trouble)
            self.counts[step.name, trouble] += len(places)
            note(
                Finding(
                    int(block.numbers[p]), step.name, trouble, [c[p].as_py() for c in done.inputs]
                )
                for p in places.tolist()
            )


def _ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """Another thread makes the next while this one is used, which NumPy and Arrow allow."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
