"""Learns a program from the filled cells of a column, and fills the rest."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.saved import restore
from synthmill.domains.text import TEXT
from synthmill.domains.text.columns import Numbers
from synthmill.domains.text.language import MAX_CELL_CHARACTERS, Text
from synthmill.domains.text.operators.choices.blanks import guard_each
from synthmill.domains.text.references.tables import References
from synthmill.domains.text.runner import ColumnRunner
from synthmill.domains.text.saved import with_references
from synthmill.domains.text.sketches.sketcher import TextSketcher
from synthmill.domains.text.typed.cells import as_text
from synthmill.domains.text.typed.readings import Source, number_sources, sources_of, with_readings
from synthmill.search.core.result import Doubt
from synthmill.search.diagnostics.checks import AS_PLAIN
from synthmill.search.program.errors import InvalidTask, excerpt
from synthmill.search.program.expression import inputs_of
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Column, Program
from synthmill.services.files.filling.doubts import (
    in_table,
    merged,
    misfits,
    rows_covered,
    with_disagreement,
)
from synthmill.services.files.filling.inputs import solve_for
from synthmill.services.files.messages import name_examples
from synthmill.services.files.tables.formulas import unescape_formulas
from synthmill.services.files.tables.loaded import LoadedTable
from synthmill.services.files.tables.saving import for_replay, leaving_blanks_empty, used_columns
from synthmill.services.files.tables.table import (
    BadTable,
    is_blank,
    marks,
)

# One search checks at most this much of a table, so a larger table takes several searches.
_ROWS_PER_SEARCH, _BYTES_PER_SEARCH = 200_000, 30_000_000
_ROWS_TO_CHOOSE_COLUMNS = 500
_PROGRAMS_TO_CHOOSE_COLUMNS = 5
EMPTY = ":empty"  # A cell with this text is an example of a row that has no output.
_FLOAT = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d\d?)?", re.ASCII)
_TOO_LONG = f"has a cell of over {MAX_CELL_CHARACTERS:,} characters"


class NotFilled(Exception):
    """No program was found."""


class Request(NamedTuple):
    """A column to fill, and what the user says of it beside the cells that it has."""

    name: str | None = None  # With None, it is the only column that is partly filled.
    examples: Mapping[int, str] = {}  # Outputs by row index. They take the place of those cells.
    sources: Sequence[str] = ()  # The columns to read. With none, every usable column is read.
    sketch: str | None = None
    # The rows that an earlier run filled. They are filled anew.
    stale: Sequence[int] | Numbers = ()
    derived: Collection[int] = ()  # Columns that were made from this one, and so are no inputs.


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


class Filler:
    """Fills one column. Its `examples` map row indexes to outputs, and a caller may add to them.

    Its `exceptions` are outputs that are written to their rows, but that no program has to give.
    """

    def __init__(
        self,
        loaded: LoadedTable,
        target: int,
        request: Request,
        unread: Collection[int] = (),
        is_raw: bool = False,
        references: References | None = None,
        keeps_missing: bool = False,
        **settings: Any,
    ) -> None:
        """`unread` are columns that will be filled later, and so are no inputs.

        With `keeps_missing`, a row has no output if any input that the program reads is empty,
        unless an example has an output for such a row. That is what users of data frames expect.
        """
        self.request, self.sketch, names = request, request.sketch, request.sources
        self._keeps_missing = keeps_missing and self.sketch is None
        self.loaded, self.target, self._settings = loaded, target, settings
        self.references = references or References()
        # These are as the current search reads them.
        self._columns, self._references = loaded.columns, self.references
        self._sources = list(dict.fromkeys(map(loaded.find, names)))
        self.left_out: dict[int, str] = {}
        lengths = {i: pc.utf8_length(loaded.columns[i]) for i in self._sources or loaded.columns}
        longest = {index: pc.max(own).as_py() or 0 for index, own in lengths.items()}
        too_long = dict.fromkeys(
            (i for i in longest if longest[i] > MAX_CELL_CHARACTERS), _TOO_LONG
        )
        if not names:
            self.left_out = too_long | dict(loaded.table.unreadable)
            unusable = {target, *unread, *request.derived, *too_long}
            self._sources = [i for i, n in longest.items() if n and i not in unusable]
        elif too_long:
            raise BadTable(f"--from names a column that can't be read{loaded.causes(too_long)}")
        elif late := [loaded.labels[index] for index in self._sources if index in unread]:
            raise BadTable(f"{excerpt(late[0])} is read before it is filled: reorder the columns")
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
        self._is_open, self.is_rerun = loaded.is_open(target), bool(len(request.stale))
        self._is_open[np.array(request.stale, int)] = True
        # An apostrophe that an earlier run put before a formula is not part of the example.
        is_escaped = loaded.table.runs_formulas and not is_raw
        self.cells = unescape_formulas(given) if is_escaped else given
        rows = np.flatnonzero(~(is_blank(given) | self._is_open))
        filled = zip(rows.tolist(), self.cells.take(rows).to_pylist(), strict=True)
        self.examples = {row: as_output(text) for row, text in filled}
        # Files that were concatenated repeat their header, and such a row is not an example.
        header = tuple(loaded.names[index] for index in self._sources)
        for row in [row for row, text in self.examples.items() if text == loaded.names[target]]:
            if next(self._inputs_in(np.array([row]), self._sources)) == header:
                del self.examples[row]
        self.examples |= request.examples
        self.exceptions: dict[int, str] = {}
        stated = np.array(list(request.examples), int)
        if len(reserved := stated[loaded.table.is_reserved(target, loaded.numbers[stated])]):
            where = loaded.name_rows(reserved[:1])
            raise BadTable(f"the cell in {where} is merged or has a formula, and can't be set")
        if not any(self.examples.values()) and self.sketch is None:
            raise BadTable(
                f"the column {excerpt(loaded.labels[target])} is empty: type the output of a row "
                "or two into it, or give it with --example"
            )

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
        loaded, rows = self.loaded, np.array(list(self.examples), int)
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
        every, rows = rows, self._complete(rows, candidates[0].sources if candidates else sources)
        best, result = self._search(sources, rows[::searches])
        if not np.array_equal(rows, rows := self._complete(every, best.sources)):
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
        if self.sketch is not None:
            doubts = misfits(outputs, self._input_columns(best), rows)
        inputs, message = self._input_columns(best), result.get("message")
        return Filling(best.program, inputs, outputs, doubts, confidence, is_solved, message)

    def _needed(self, sources: Iterable[int]) -> list[int]:
        """Those of the columns in which an empty cell leaves its row with no output."""
        shown = np.array([row for row, text in self.examples.items() if text], int)
        own = sources if self._keeps_missing else ()
        return [index for index in own if not is_blank(self._columns[index].take(shown)).any()]

    def _complete(self, rows: Numbers, sources: Iterable[int]) -> Numbers:
        """The rows that have all the cells that a program on these columns needs."""
        for index in self._needed(sources):
            rows = rows[~is_blank(self._columns[index].take(rows))]
        return rows

    @property
    def answers(self) -> dict[int, str]:
        """The examples and exceptions that the table doesn't have yet, in the order of its rows."""
        given = sorted((self.exceptions | self.examples).items())
        texts = self.cells.take(np.array([row for row, _ in given], int)).to_pylist()
        pairs = zip(given, texts, strict=True)
        return {row: new for (row, new), old in pairs if new != old or self._is_open[row]}

    @property
    def has_floats(self) -> bool:
        table = self.loaded.table
        return self.target < len(table.names) and table.has_floats(self.target)

    def new_cells(self, filling: Filling) -> pa.Array:
        """The cells that change, with null for the others. An empty text clears a cell.

        With an unconvincing program, only the answers change.
        """
        answered = self.answers
        is_answered = np.isin(np.arange(len(self._is_open)), list(answered))
        answers = pa.array(list(answered.values()), pa.string())
        outputs = filling.outputs.fill_null("") if filling.is_solved else self.cells
        outputs = pc.replace_with_mask(outputs, pa.array(is_answered), answers)
        old = pc.if_else(is_blank(self.cells), "", self.cells)
        is_new = marks(pc.not_equal(outputs, old)) & marks(pc.not_equal(outputs, self.cells))
        return pc.if_else(is_new & (self._is_open | is_answered), outputs, None)

    def to_save(self, filling: Filling, with_examples: bool) -> Program:
        names = [column.name for column in filling.program.columns]
        for name in names:
            if name not in self.loaded.names:
                raise BadTable(f"to save the program, give {excerpt(name)} a name of its own")
        output = self.loaded.labels[self.target]
        examples, places = self.examples if with_examples else {}, map(self.loaded.find, names)
        return for_replay(filling.program, output, filling.inputs, examples, list(places))

    def _choose_columns(self, rows: Numbers) -> tuple[list[int], list[_Candidate]]:
        """Returns the columns that the best few programs read on a sample, and those programs.

        Each column of the sample is rotated by a different number of rows. Otherwise two columns
        that agree on the sample would be observationally equivalent, and only the first would be
        kept.
        """
        if len(self._sources) == 1:
            return self._sources, []
        sample = np.append(np.array(list(self.examples)[:1], int), rows)
        size = sum(self.loaded.columns[index].nbytes for index in self._sources)
        step = 1 + max(len(sample) // _ROWS_TO_CHOOSE_COLUMNS, size // _BYTES_PER_SEARCH)
        sample = sample[::step]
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
            raise self.loaded.table.refusal_for(error, self.loaded.numbers) from None

    def _solve(
        self,
        sources: list[int],
        inputs: Sequence[pa.Array],
        is_checked: bool = True,
        taught: Sequence[int] = (),
        **more: Any,
    ) -> tuple[list[_Candidate], dict[str, Any]]:
        """Returns the programs, best first, and the result, whose message names rows.

        An example that a missing cell may explain is left out, unless it is among `taught`.
        """
        every = np.array(sorted(self.examples), int)
        shown = sorted({*self._complete(every, sources).tolist(), *taught}) or every.tolist()
        shown_rows = list(self._inputs_in(np.array(shown, int), sources))
        examples = zip(shown_rows, self._typed([self.examples[row] for row in shown]), strict=True)
        labels = [self.loaded.labels[index] for index in sources]
        task = {
            "domain": "text",
            "columns": labels,
            "sketch": self.sketch,
            "examples": [{"inputs": row, "output": output} for row, output in examples],
        }
        result = (
            solve_for(task | self._settings | more, inputs, is_checked, self._references)
            if shown
            else _as_result(str(self.sketch), labels, self._references)
        )
        if message := result.get("message"):
            result["message"] = name_examples(
                message, lambda at: self.loaded.name_rows([shown[i] for i in at])
            )
            if cause := self.loaded.table.hidden.get(self.target):
                result["message"] += self.loaded.causes({self.target: cause})
        for doubt in result["doubtful"] or ():
            doubt["alternatives"] = list(map(as_text, doubt["alternatives"]))
        if not result["programs"]:
            raise (BadTable if result["status"] == "invalid" else NotFilled)(result["message"])
        loaded = (
            with_references(restore(p["program"]), self._references) for p in result["programs"]
        )
        needed, found = set(map(sources.index, self._needed(sources))), []
        for each in loaded:
            places = [place for place in inputs_of(each.body) if place in needed]
            each = replace(each, body=guard_each(each.language, each.body, places, shown_rows))
            program, used = used_columns(leaving_blanks_empty(each, shown_rows))
            found.append(_Candidate(program, [sources[i] for i in used]))
        left_out = np.setdiff1d(every, shown)
        cells = zip(left_out.tolist(), self._inputs_in(left_out, found[0].sources), strict=True)
        if wrong := [row for row, own in cells if found[0].program(*own) not in (None, "")]:
            return self._solve(sources, inputs, is_checked, [*taught, *wrong], **more)
        return found, result

    def _typed(self, outputs: list[str]) -> Sequence[str | float]:
        """A float's text shows no precision, so the search is told that it is a number."""
        if not (self.has_floats and all(map(_FLOAT.fullmatch, filter(None, outputs)))):
            return outputs
        return [float(text) if text else text for text in outputs]

    def _inputs_in(self, rows: Numbers, sources: list[int]) -> Iterator[tuple[str, ...]]:
        return zip(*(self._columns[i].take(rows).to_pylist() for i in sources), strict=True)


def as_output(typed: str) -> str:
    """What a user means by this text for a cell."""
    return "" if typed.strip() in ("", EMPTY) else typed


def _as_result(sketch: str, labels: list[str], references: References) -> dict[str, Any]:
    """A sketch with no holes is a program already, and needs no example."""
    TEXT.add_conversions()
    language = TEXT.with_references(references) if references else TEXT
    try:
        read = TextSketcher(language).read(sketch, labels, ["string"] * (len(labels) + 1))
    except InvalidTask as error:
        raise BadTable(str(error)) from None
    if read.slots:
        raise BadTable("a sketch with holes needs an example, to fill them by")
    program = Program(language, tuple(Column(label, "string") for label in labels), read.expr)
    programs = [{"program": program.to_json()}]
    return {"status": "solved", "programs": programs, "doubtful": None, "confidence": None}


def _competes(other: _Candidate, best: _Candidate) -> bool:
    """True if the other program reads other columns, and is about as simple as the best."""
    is_simple = other.program.cost <= best.program.cost + AS_PLAIN
    return is_simple and other.sources != best.sources and bool(inputs_of(other.program.body))
