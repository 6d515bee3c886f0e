"""Learns a program from the filled cells of a column, and fills the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.saved import restore
from synthmill.domains.text.columns import Numbers
from synthmill.domains.text.language import MAX_CELL_CHARACTERS, Text
from synthmill.domains.text.references.tables import References
from synthmill.domains.text.runner import ColumnRunner
from synthmill.domains.text.saved import with_references
from synthmill.domains.text.typed.cells import as_text
from synthmill.domains.text.typed.readings import Source, number_sources, sources_of, with_readings
from synthmill.search.core.result import Doubt
from synthmill.search.diagnostics.checks import AS_PLAIN
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import inputs_of
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program
from synthmill.services.files.messages import name_examples
from synthmill.services.files.tables.doubts import in_table, merged, rows_covered, with_disagreement
from synthmill.services.files.tables.formulas import escape_formulas, unescape_formulas
from synthmill.services.files.tables.inputs import solve_for
from synthmill.services.files.tables.markers import advice_on_markers, find_markers
from synthmill.services.files.tables.saving import for_replay, leaving_blanks_empty, used_columns
from synthmill.services.files.tables.table import (
    BadTable,
    Block,
    EditedBlocks,
    Edits,
    Table,
    is_blank,
    refusal_for,
)

# One search checks at most this much of a table, so a larger table takes several searches.
_ROWS_PER_SEARCH, _BYTES_PER_SEARCH = 200_000, 30_000_000
_ROWS_TO_CHOOSE_COLUMNS = 500
_PROGRAMS_TO_CHOOSE_COLUMNS = 5
_FLOAT = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d\d?)?", re.ASCII)
_TOO_LONG = f"has a cell of over {MAX_CELL_CHARACTERS:,} characters"


class NotFilled(Exception):
    """No program was found."""


class Filling(NamedTuple):
    """The best program, its input columns, its output for every row, and the doubtful rows."""

    program: Program  # It declares only the columns that it reads.
    inputs: list[pa.Array]
    outputs: pa.Array
    doubts: list[Doubt] | None  # Each `row` is an index among the table's rows.
    confidence: float | None
    is_solved: bool  # False if the program is unconvincing, and was not accepted.
    message: str | None  # Why it is unconvincing, or which limit the rows were past.


class _Candidate(NamedTuple):
    """A program, and the table's columns that it reads."""

    program: Program  # It declares only the columns that it reads.
    sources: list[int]  # The indexes of those columns in the table.


class LoadedTable:
    """A whole table in memory, with a unique label for each column."""

    def __init__(self, table: Table, blocks: Iterable[Block]) -> None:
        self.table, self.blocks = table, list(blocks)
        self.numbers = np.concatenate([np.zeros(0, int), *(b.numbers for b in self.blocks)])
        self.labels: list[str] = []
        for number, name in enumerate(table.names, 1):
            is_own = name.strip() and table.names.count(name) == 1
            self.labels.append(name if is_own else f"{name} (column {number})".strip())
        self.columns = {
            index: _joined(block.column(index) for block in self.blocks)
            for index in range(len(table.names))
            if index not in table.unreadable
        }

    @cached_property
    def stored(self) -> dict[int, pa.Array]:
        """The columns whose format hides digits, with all of those."""
        every = ((i, _joined(block.stored(i) for block in self.blocks)) for i in self.columns)
        return {index: cells for index, cells in every if not cells.equals(self.columns[index])}

    def partly_filled(self) -> list[int]:
        return [
            index
            for index, cells in self.columns.items()
            if self.is_open(index).any() and not is_blank(cells).all()
        ]

    def is_open(self, index: int) -> Numbers:
        """Marks the cells of a column that are empty and may be filled."""
        return is_blank(self.columns[index]) & ~self.table.is_reserved(index, self.numbers)

    def target(self, name: str | None) -> int:
        """Returns the index of the column to fill: the named one, or the only partly filled one."""
        if name is not None:
            return self._without_markers(self.table.find(name))
        found = self.partly_filled()
        if not found:
            marked = {i: a for i in self.columns if (a := self._advice_on_markers(i))}
            raise BadTable(
                "no column is partly filled: type the output of a row or two into a new one. "
                + self.table.listing
                + self.causes({**self.table.hidden, **self.table.unreadable, **marked})
            )
        if found[1:]:
            names = ", ".join(excerpt(self.labels[index]) for index in found[:20])
            raise BadTable(f"several columns are partly filled: choose among {names} with --column")
        return self._without_markers(found[0])

    def _without_markers(self, index: int) -> int:
        """Refuses a column to fill if it is unclear whether a text such as NULL is an example."""
        if advice := self._advice_on_markers(index):
            raise BadTable(f"the column {excerpt(self.labels[index])} {advice}")
        return index

    def _advice_on_markers(self, index: int) -> str | None:
        cells = self.columns[index]
        return advice_on_markers(self.table, find_markers(cells), bool(is_blank(cells).any()))

    def causes(self, left_out: Mapping[int, str]) -> str:
        """Says what is wrong with these columns, as sentences to append to a message."""
        known = [index for index in left_out if index < len(self.labels)][:10]
        return "".join(f". The column {excerpt(self.labels[i])} {left_out[i]}" for i in known)

    def by_block(self, edits: Edits) -> EditedBlocks:
        """Splits the edits of whole columns into the blocks that a table's `write` takes."""
        start = 0
        for block in self.blocks:
            yield block, {i: values.slice(start, len(block.numbers)) for i, values in edits.items()}
            start += len(block.numbers)


class Filler:
    """Fills one column. Its `examples` map row indexes to outputs, and a caller may add to them.

    Its `exceptions` are outputs that are written to their rows, but that no program has to give.
    """

    def __init__(
        self,
        loaded: LoadedTable,
        target: int,
        names: Sequence[str],
        is_raw: bool = False,
        references: References | None = None,
        **settings: Any,
    ) -> None:
        """`names` are the input columns. With none, every usable column is an input."""
        self._escapes = loaded.table.runs_formulas and not is_raw
        self.loaded, self.target, self._settings = loaded, target, settings
        self.references = references or References()
        # These are as the current search reads them.
        self._columns, self._references = loaded.columns, self.references
        self._sources = list(dict.fromkeys(map(loaded.table.find, names)))
        self.left_out: dict[int, str] = {}
        lengths = {i: pc.utf8_length(loaded.columns[i]) for i in self._sources or loaded.columns}
        longest = {index: pc.max(own).as_py() or 0 for index, own in lengths.items()}
        too_long = dict.fromkeys(
            (i for i in longest if longest[i] > MAX_CELL_CHARACTERS), _TOO_LONG
        )
        if not names:
            self.left_out = too_long | dict(loaded.table.unreadable)
            self._sources = [i for i, n in longest.items() if n and i not in (target, *too_long)]
        elif too_long:
            raise BadTable(f"--from names a column that can't be read{loaded.causes(too_long)}")
        if len(self._sources) > Text.max_inputs:
            raise BadTable(
                f"a program reads up to {Text.max_inputs:,} columns: name some with --from"
            )
        if target in self._sources or not self._sources:
            raise BadTable(
                "the column to fill needs another column, with text in it, to read"
                + loaded.causes(self.left_out)
            )
        given = loaded.columns[target]
        self._is_open = loaded.is_open(target)
        rows = np.flatnonzero(~is_blank(given))
        # An apostrophe that an earlier run put before a formula is not part of the example.
        texts = unescape_formulas(given.take(rows)) if self._escapes else given.take(rows)
        inputs = self._inputs_in(rows, self._sources)
        filled = zip(rows.tolist(), texts.to_pylist(), inputs, strict=True)
        # Files that were concatenated repeat their header, and such a row is not an example.
        header = loaded.table.names[target], tuple(loaded.table.names[i] for i in self._sources)
        self.examples = {row: text for row, text, cells in filled if (text, cells) != header}
        self.exceptions: dict[int, str] = {}
        if not self.examples:
            label = excerpt(loaded.labels[target])
            raise BadTable(f"the column {label} is empty: type the output of a row or two into it")

    def fill(self) -> Filling:
        """Finds the best program and runs it on every row. Raises NotFilled if there is none.

        Where a format hides digits, a program gets them in the columns that it reads numbers from.
        Only a search tells which those are, or that the examples were made in another way.
        """
        first = self._attempt(frozenset())
        if isinstance(first, Filling) and not (first.message or number_sources(first.program)):
            return first
        differing, telling = self._differing()
        # The examples may also have been made from a reference's hidden digits.
        may_tell = telling or any(table.stored for table in self.references.values())
        waiting = [frozenset[Source](), *[differing] * bool(may_tell)]
        tried, ranked = dict[frozenset[Source], Filling | NotFilled](), []
        while waiting:
            if (stored := waiting.pop(0)) in tried:
                continue
            tried[stored] = found = self._attempt(stored) if stored else first
            if isinstance(found, NotFilled):
                continue
            program, usual = found.program, differing & number_sources(found.program)
            if unusual := usual ^ stored.intersection(sources_of(program)):
                waiting.insert(0, usual)
            # Only an example with hidden digits can speak for another reading than the usual one.
            if unusual <= telling:
                rank = not found.is_solved, program.cost + AS_PLAIN * bool(unusual), len(unusual)
                program = with_readings(program, differing, stored)
                ranked.append((rank, found._replace(program=program)))
        if not ranked:
            errors = (each for each in tried.values() if isinstance(each, NotFilled))
            raise next(errors, NotFilled("no program fits the stored numbers: add an example"))
        return min(ranked, key=lambda each: each[0])[1]

    def _differing(self) -> tuple[frozenset[Source], set[str]]:
        """The columns whose format hides digits, and those in which it does so in an example."""
        loaded, rows = self.loaded, list(self.examples)
        own = {loaded.labels[index]: index for index in self._sources if index in loaded.stored}
        others = ((name, c) for name, table in self.references.items() for c in table.stored)
        telling = {
            label
            for label, index in own.items()
            if not loaded.stored[index].take(rows).equals(loaded.columns[index].take(rows))
        }
        return frozenset([*own, *others]), telling

    def _attempt(self, stored: frozenset[Source]) -> Filling | NotFilled:
        """Searches with all the digits of these columns."""
        loaded = self.loaded
        own = {i: loaded.stored[i] for i in self._sources if loaded.labels[i] in stored}
        self._columns, self._references = loaded.columns | own, self.references.as_stored(stored)
        try:
            return self._fill()
        except NotFilled as error:
            return error

    def _fill(self) -> Filling:
        rows = np.setdiff1d(np.flatnonzero(self._is_open), list(self.examples), assume_unique=True)
        sources, candidates = self._choose_columns(rows)
        size = sum(self.loaded.columns[index].nbytes for index in sources)
        searches = 1 + max(len(rows) // (_ROWS_PER_SEARCH + 1), size // _BYTES_PER_SEARCH)
        best, result = self._search(sources, rows[::searches])
        outputs, is_solved = self._run(best), result["status"] == "solved"
        results = [result]
        # A program that reads other columns may differ in a few rows that a sample would miss, so
        # it is run on all rows.
        others = [(other, rows) for other in candidates if is_solved and _competes(other, best)]
        for first in range(1, searches) if is_solved else ():
            other, more = self._search(sources, rows[first::searches], accept=True)
            results.append(more)
            others += [(other, rows[first::searches])] * (other != best)
        doubts, confidence = self._check(results, outputs, others)
        inputs, message = self._input_columns(best), result.get("message")
        return Filling(best.program, inputs, outputs, doubts, confidence, is_solved, message)

    @property
    def answers(self) -> dict[int, str]:
        """The examples and exceptions that the table doesn't have yet, in the order of its rows."""
        given = sorted((self.exceptions | self.examples).items())
        return {row: text for row, text in given if self._is_open[row]}

    def new_cells(self, filling: Filling) -> tuple[pa.Array, int]:
        """Returns the column's edits, and how many cells were escaped as formulas.

        With an unconvincing program, the edits are only the answers.
        """
        answered = self.answers
        is_answered = np.isin(np.arange(len(self._is_open)), list(answered))
        answers = pa.array(list(answered.values()), pa.string())
        outputs = filling.outputs if filling.is_solved else pa.nulls(len(is_answered), pa.string())
        outputs = pc.replace_with_mask(outputs, pa.array(is_answered), answers)
        is_new = pc.and_(pc.not_equal(outputs, ""), pa.array(self._is_open))
        cells = pc.if_else(is_new, outputs, None)
        return escape_formulas(cells) if self._escapes else (cells, 0)

    def to_save(self, filling: Filling, with_examples: bool) -> Program:
        names = [column.name for column in filling.program.columns]
        for name in names:
            if name not in self.loaded.table.names:
                raise BadTable(f"to save the program, give {excerpt(name)} a name of its own")
        output = self.loaded.labels[self.target]
        examples, places = (
            self.examples if with_examples else {},
            map(self.loaded.table.find, names),
        )
        return for_replay(filling.program, output, filling.inputs, examples, list(places))

    def _choose_columns(self, rows: Numbers) -> tuple[list[int], list[_Candidate]]:
        """Returns the columns that the best few programs read on a sample, and those programs.

        Each column of the sample is rotated by a different number of rows. Otherwise two columns
        that agree on the sample would be observationally equivalent, and only the first would be
        kept.
        """
        if len(self._sources) == 1:
            return self._sources, []
        sample = np.append(list(self.examples)[:1], rows)
        size = sum(self.loaded.columns[index].nbytes for index in self._sources)
        sample = sample[
            :: 1 + max(len(sample) // _ROWS_TO_CHOOSE_COLUMNS, size // _BYTES_PER_SEARCH)
        ]
        columns = [
            self._columns[index].take(np.roll(sample, shift))
            for shift, index in enumerate(self._sources)
        ]
        found, _ = self._solve(
            self._sources, columns, is_checked=False, top_k=_PROGRAMS_TO_CHOOSE_COLUMNS, accept=True
        )
        return sorted({index for each in found for index in each.sources}), found

    def _search(
        self, sources: list[int], rows: Numbers, **more: Any
    ) -> tuple[_Candidate, dict[str, Any]]:
        """Returns the best program, and the result with its doubts numbered as in the table."""
        columns = [self._columns[index].take(rows) for index in sources]
        found, result = self._solve(sources, columns, **more)
        if result["doubtful"]:
            result["doubtful"] = in_table(result["doubtful"], rows.tolist())
        elif not len(rows):
            result["doubtful"] = []
        return found[0], result

    def _check(
        self,
        results: list[dict[str, Any]],
        outputs: pa.Array,
        others: list[tuple[_Candidate, Numbers]],
    ) -> tuple[list[Doubt] | None, float | None]:
        """Returns the doubts and the confidence for the whole table, from those for its parts.

        `others` are programs that the searches didn't compare with the best, and rows to try.
        """
        if any(result["doubtful"] is None for result in results):
            return None, None
        doubts = merged(result["doubtful"] for result in results)
        weighed = len(doubts), rows_covered(doubts)
        for other, rows in others:
            names = ", ".join(excerpt(column.name) for column in other.program.columns)
            reason = f"another program, which reads {names}, fits the examples as well"
            doubts = with_disagreement(doubts, reason, outputs, self._run(other), rows)
        # The parts share their program, so they mostly go wrong together. No search's estimate
        # takes account of a disagreement that it didn't see.
        estimates = [result["confidence"] for result in results]
        is_known = None not in estimates and (len(doubts), rows_covered(doubts)) == weighed
        return doubts, min(estimates) if is_known else None

    def _input_columns(self, candidate: _Candidate) -> list[pa.Array]:
        return [self._columns[index] for index in candidate.sources]

    def _run(self, candidate: _Candidate) -> pa.Array:
        try:
            return ColumnRunner(candidate.program)(self._input_columns(candidate))
        except OutOfFuel as error:
            raise refusal_for(error, self.loaded.numbers) from None

    def _solve(
        self, sources: list[int], inputs: Sequence[pa.Array], is_checked: bool = True, **more: Any
    ) -> tuple[list[_Candidate], dict[str, Any]]:
        """Returns the programs, best first, and the result, whose message names rows."""
        shown = sorted(self.examples)
        shown_rows = list(self._inputs_in(np.array(shown), sources))
        examples = zip(shown_rows, self._typed([self.examples[row] for row in shown]), strict=True)
        task = {
            "domain": "text",
            "columns": [self.loaded.labels[index] for index in sources],
            "examples": [{"inputs": row, "output": output} for row, output in examples],
        }
        result = solve_for(task | self._settings | more, inputs, is_checked, self._references)
        if message := result.get("message"):
            result["message"] = name_examples(message, "row", self.loaded.numbers[shown].tolist)
            if cause := self.loaded.table.hidden.get(self.target):
                result["message"] += self.loaded.causes({self.target: cause})
        for doubt in result["doubtful"] or ():
            doubt["alternatives"] = list(map(as_text, doubt["alternatives"]))
        if not result["programs"]:
            raise (BadTable if result["status"] == "invalid" else NotFilled)(result["message"])
        loaded = (
            with_references(restore(p["program"]), self._references) for p in result["programs"]
        )
        programs = (used_columns(leaving_blanks_empty(each, shown_rows)) for each in loaded)
        found = [_Candidate(program, [sources[i] for i in used]) for program, used in programs]
        return found, result

    def _typed(self, outputs: list[str]) -> Sequence[str | float]:
        """A float's text shows no precision, so the search is told that it is a number."""
        are_floats = self.loaded.table.has_floats(self.target)
        return (
            [*map(float, outputs)]
            if are_floats and all(map(_FLOAT.fullmatch, outputs))
            else outputs
        )

    def _inputs_in(self, rows: Numbers, sources: list[int]) -> Iterator[tuple[str, ...]]:
        return zip(*(self._columns[i].take(rows).to_pylist() for i in sources), strict=True)


def _joined(parts: Iterable[pa.Array]) -> pa.Array:
    return pa.concat_arrays([pa.array([], pa.string()), *parts])


def _competes(other: _Candidate, best: _Candidate) -> bool:
    """True if the other program reads other columns, and is about as simple as the best."""
    is_simple = other.program.cost <= best.program.cost + AS_PLAIN
    return is_simple and other.sources != best.sources and bool(inputs_of(other.program.body))
