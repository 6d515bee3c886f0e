"""Learns a program from the filled cells of a column, and fills the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import ColumnRunner, Numbers
from synthmill.domains.text.drift import Trouble, troubles
from synthmill.domains.text.language import MAX_CELL_CHARACTERS, Text
from synthmill.search.expression import inputs_of
from synthmill.search.program import Program
from synthmill.search.table import excerpt
from synthmill.services.library import load, solve_task
from synthmill.services.tables.saving import for_replay, used_columns
from synthmill.services.tables.table import BadTable, Block, Edits, Table, is_blank

MOST_ROWS_SEARCHED = 200_000
_ROWS_TO_CHOOSE_COLUMNS = 500
_FEW_CELLS = 20_000
_RIVALS_TO_CHOOSE_COLUMNS = 5
_TOO_LONG = f"has a cell of over {MAX_CELL_CHARACTERS:,} characters"
_REASONS = {
    Trouble.NEW_SHAPE: "no row that was searched has the shape of this one",
    Trouble.MISFIT: "the program doesn't fit this row",
    Trouble.OTHER_MARK: "this number has another decimal mark",
    Trouble.OTHER_ORDER: "this date has the day and the month in another order",
}


class NotFilled(Exception):
    """No program was found."""


class Doubt(NamedTuple):
    place: int  # Among the rows.
    reason: str
    alternatives: list[str]


class Filling(NamedTuple):
    program: Program  # Over only the columns that it reads.
    inputs: list[pa.Array]
    outputs: pa.Array
    doubts: list[Doubt] | None


class Sheet:
    """A whole table in memory, with a name for each column that no other has."""

    def __init__(self, table: Table, blocks: Iterable[Block]) -> None:
        self.table, self.blocks = table, list(blocks)
        self.numbers = np.concatenate([np.zeros(0, int), *(b.numbers for b in self.blocks)])
        self.labels: list[str] = []
        for number, name in enumerate(table.names, 1):
            is_own = name.strip() and table.names.count(name) == 1
            self.labels.append(name if is_own else f"{name} (column {number})".strip())
        self.columns = {
            index: pa.concat_arrays(
                [pa.array([], pa.string()), *(b.column(index) for b in self.blocks)]
            )
            for index in range(len(table.names))
            if index not in table.unreadable
        }

    def partly_filled(self) -> list[int]:
        blanks = {index: is_blank(column) for index, column in self.columns.items()}
        return [index for index, blank in blanks.items() if blank.any() and not blank.all()]

    def target(self, name: str | None) -> int:
        if name is not None:
            return self.table.find(name)
        found = self.partly_filled()
        if not found:
            raise BadTable(
                "no column is partly filled: type the output of a row or two into a new one. "
                + self.table.listing
                + self.causes(self.table.unreadable)
            )
        if found[1:]:
            names = ", ".join(excerpt(self.labels[index]) for index in found[:20])
            raise BadTable(f"several columns are partly filled: choose among {names} with --column")
        return found[0]

    def causes(self, left_out: Mapping[int, str]) -> str:
        """Why some columns aren't read, to follow another sentence."""
        known = [index for index in left_out if index < len(self.labels)][:10]
        return "".join(f". The column {excerpt(self.labels[i])} {left_out[i]}" for i in known)

    def edits(self, index: int, values: pa.Array) -> Iterator[tuple[Block, Edits]]:
        start = 0
        for block in self.blocks:
            yield block, {index: values.slice(start, len(block.numbers))}
            start += len(block.numbers)


class Filler:
    def __init__(self, sheet: Sheet, target: int, names: Sequence[str], **settings: Any) -> None:
        """`names` are the input columns, or none for all that may serve."""
        self.sheet, self.target, self._settings = sheet, target, settings
        self._sources = list(dict.fromkeys(map(sheet.table.find, names)))
        self.left_out: dict[int, str] = {}
        if not names:
            longest = {i: pc.max(pc.utf8_length(c)).as_py() or 0 for i, c in sheet.columns.items()}
            too_long = [index for index, length in longest.items() if length > MAX_CELL_CHARACTERS]
            self.left_out = dict.fromkeys(too_long, _TOO_LONG) | dict(sheet.table.unreadable)
            self._sources = [i for i, n in longest.items() if n and i not in (target, *too_long)]
        if len(self._sources) > Text.max_inputs:
            raise BadTable(
                f"a program reads up to {Text.max_inputs:,} columns: name some with --from"
            )
        if target in self._sources or not self._sources:
            raise BadTable(
                "the column to fill needs another column, with text in it, to read"
                + sheet.causes(self.left_out)
            )
        given = sheet.columns[target]
        self._is_open = is_blank(given)
        # A header comes again where files were joined.
        places = np.flatnonzero(~self._is_open)
        rows = zip(
            places.tolist(),
            given.take(places).to_pylist(),
            self._rows(places, self._sources),
            strict=True,
        )
        header = sheet.table.names[target], tuple(sheet.table.names[i] for i in self._sources)
        self.examples = {place: text for place, text, row in rows if (text, row) != header}
        if not self.examples:
            label = excerpt(sheet.labels[target])
            raise BadTable(f"the column {label} is empty: type the output of a row or two into it")

    def fill(self) -> Filling:
        """Raises NotFilled."""
        sources, total = self._sources, len(self.sheet.numbers)
        if len(sources) > 1 and total * len(sources) > _FEW_CELLS:
            result, _ = self._solve(
                sources, _ROWS_TO_CHOOSE_COLUMNS, top_k=_RIVALS_TO_CHOOSE_COLUMNS
            )
            read = {
                i for found in result["programs"] for i in inputs_of(load(found["program"]).body)
            }
            sources = [sources[index] for index in sorted(read)] or sources[:1]
        result, places = self._solve(sources, MOST_ROWS_SEARCHED)
        program, used = used_columns(load(result["programs"][0]["program"]))
        inputs = [self.sheet.columns[sources[index]] for index in used]
        outputs, doubts = ColumnRunner(program)(inputs), result["doubtful"]
        if doubts is not None:
            doubts = [
                Doubt(places[d["row"]], d["reason"], d["alternatives"])
                for d in doubts
                if d["row"] < len(places)
            ]
            doubts += self._beyond(program, inputs, outputs, places)
        return Filling(program, inputs, outputs, doubts)

    def new_cells(self, filling: Filling) -> pa.Array:
        """With null where a cell stays as it is."""
        answered = sorted(place for place in self.examples if self._is_open[place])
        is_answered = np.isin(np.arange(len(self._is_open)), answered)
        answers = pa.array([self.examples[place] for place in answered], pa.string())
        outputs = pc.replace_with_mask(filling.outputs, pa.array(is_answered), answers)
        return pc.if_else(
            pc.and_(pc.not_equal(outputs, ""), pa.array(self._is_open)), outputs, None
        )

    def to_save(self, filling: Filling) -> Program:
        names = [column.name for column in filling.program.columns]
        for name in names:
            if name not in self.sheet.table.names:
                raise BadTable(f"to save the program, give {excerpt(name)} a name of its own")
        output = self.sheet.labels[self.target]
        return for_replay(filling.program, output, filling.inputs, self.examples)

    def _solve(
        self, sources: list[int], most_rows: int, **more: Any
    ) -> tuple[dict[str, Any], list[int]]:
        """Gives the result, and the places of its inputs."""
        shown = sorted(self.examples)
        places = np.setdiff1d(np.flatnonzero(self._is_open), shown)
        places = places[:: len(places) // (most_rows + 1) + 1]
        examples = zip(
            self._rows(np.array(shown), sources), map(self.examples.get, shown), strict=True
        )
        task = {
            "domain": "text",
            "columns": [self.sheet.labels[index] for index in sources],
            "examples": [{"inputs": row, "output": output} for row, output in examples],
            # With a blank row, the program learns to leave those of any later table empty.
            "inputs": [*self._rows(places, sources), ("",) * len(sources)],
        }
        result = solve_task(task | self._settings | more)
        if result["status"] != "solved":
            message = _by_rows(result["message"], self.sheet.numbers[shown])
            raise (BadTable if result["status"] == "invalid" else NotFilled)(message)
        return result, places.tolist()

    def _rows(self, places: Numbers, sources: list[int]) -> Iterator[tuple[str, ...]]:
        return zip(*(self.sheet.columns[i].take(places).to_pylist() for i in sources), strict=True)

    def _beyond(
        self, program: Program, inputs: list[pa.Array], outputs: pa.Array, searched: list[int]
    ) -> list[Doubt]:
        """The rows that the search had no room for are checked as `apply` checks rows."""
        is_left = self._is_open.copy()
        is_left[[*searched, *self.examples]] = False
        if not is_left.any():
            return []
        seen = for_replay(program, None, [column.filter(~is_left) for column in inputs], {})
        found = troubles(seen, inputs, outputs) * is_left
        return [Doubt(p, _REASONS[found[p]], []) for p in np.flatnonzero(found).tolist()]


def _by_rows(message: str, numbers: Numbers) -> str:
    """A task's examples are a table's rows."""

    def rows(found: re.Match[str]) -> str:
        named = [str(numbers[int(index)]) for index in re.findall(r"\d+", found[0])]
        return f"row{'s' * (len(named) > 1)} {', '.join(named)}"

    # What stands in quotes is the user's text.
    return re.sub(
        r'"(?:\\.|[^"\\])*["…]|examples\[[\d, ]+\]',
        lambda m: m[0] if m[0][0] == '"' else rows(m),
        message,
    )
