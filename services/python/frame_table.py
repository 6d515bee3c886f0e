"""A data frame as a `Table`, so that the code for files fills it too."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers
from synthmill.domains.text.typed.cells import NUMBERS, type_of
from synthmill.domains.text.typed.columns import as_texts, as_values, text_or_empty
from synthmill.search.program.errors import excerpt
from synthmill.search.program.frames import cells_in, column_beside, wrapped
from synthmill.services.files.messages import numbered
from synthmill.services.files.tables.table import BadTable, Block, EditedBlocks, Table, marks
from synthmill.services.files.writing.columns import Kind, kind_of

_ROWS_PER_BLOCK = 1 << 16


class FrameTable(Table):
    """Its rows are numbered by their positions, from 0."""

    markers = ("",)  # A frame has missing values of its own, so a text such as NULL is a value.

    def __init__(self, given: Any, read: Collection[str] | None = None) -> None:
        """Only the columns in `read` are converted to texts, if it is given."""
        try:
            self._frame = wrapped(given)
        except nw.exceptions.DuplicateError:
            raise BadTable("two of the frame's columns have the same name: rename one") from None
        if not isinstance(self._frame, nw.DataFrame):
            kind = type(given).__name__
            advice = {"LazyFrame": ": call its collect()", "Series": ": call its to_frame()"}
            raise TypeError(
                f"frame must be a pandas or Polars DataFrame, not a {kind}{advice.get(kind, '')}"
            )
        self.names, self._index = [*map(str, self._frame.columns)], nw.maybe_get_index(self._frame)
        self.types: dict[int, str | None] = {}  # Those of the columns to fill. None means text.
        self._texts: dict[int, pa.Array] = {}
        self._reserved: dict[int, list[int]] = {}
        self.unreadable = unreadable = dict[int, str]()
        for index, column in enumerate(self._frame.iter_columns()):
            try:
                if read is not None and self.names[index].strip() not in map(str.strip, read):
                    raise ValueError("is not among the inputs")
                self._texts[index] = _texts_of(column)
            except ValueError as error:
                unreadable[index] = str(error)

    def __len__(self) -> int:
        return len(self._frame)

    def add(self, name: str) -> None:
        """Appends an empty column."""
        self._texts[len(self.names)] = pa.repeat("", len(self))
        self.names.append(name)

    def blocks(self) -> Iterator[Block]:
        return self.read_blocks()

    def read_blocks(self) -> Iterator[Block]:
        for start in range(0, len(self), _ROWS_PER_BLOCK):
            numbers = np.arange(start, min(start + _ROWS_PER_BLOCK, len(self)))
            cells = partial(self._slice, start)
            yield Block(numbers, cells, unrounded=cells)

    def _slice(self, start: int, index: int) -> pa.Array:
        return self._texts[index].slice(start, _ROWS_PER_BLOCK)

    def write(self, sink: IO[bytes], added: Sequence[str], edited: EditedBlocks) -> None:
        raise BadTable("a frame is no file")

    def reserve(self, index: int, examples: Iterable[int] = ()) -> None:
        """Keeps a column's values that have no text, such as infinity, but for examples' rows."""
        if index < self._frame.shape[1]:
            is_set = ~self._column(index).is_null().to_numpy()
            rows = np.flatnonzero(is_set & marks(pc.equal(self._texts[index], ""))).tolist()
            pairs = zip(rows, self.cells(index, rows), strict=True)
            kept = {row for row, cell in pairs if cell != "" and cell == cell}
            self._reserved[index] = [*kept.difference(examples)]

    def is_reserved(self, index: int, numbers: Numbers) -> Numbers:
        return np.isin(numbers, self._reserved.get(index, []))

    def has_floats(self, index: int) -> bool:
        return self.types.get(index) in NUMBERS

    def labels(self, rows: Sequence[int]) -> list[Any]:
        """What a user calls the rows: their labels in pandas, and otherwise their positions."""
        return list(rows if self._index is None else self._index[list(rows)].tolist())

    def name_rows(self, numbers: Iterable[int]) -> str:
        return numbered("row", map(repr, self.labels([*map(int, numbers)])))

    def position(self, label: Any) -> int:
        """Raises BadTable unless just one row has this label."""
        found = None
        if self._index is not None:
            with suppress(LookupError, TypeError):
                found = self._index.get_loc(label)
            if found is not None and not isinstance(found, int | np.integer):
                if len(rows := np.arange(len(self))[found]) != 1:
                    raise BadTable(
                        f"{len(rows):,} rows have the label {label!r:.60}: reset the index"
                    )
                found = rows[0]
        elif isinstance(label, int | np.integer) and 0 <= label < len(self):
            found = label
        if found is None:
            key = "its position, from 0" if self._index is None else "its label in the index"
            raise BadTable(f"the frame has no row {label!r:.60}: give each example's row by {key}")
        return int(found)

    def cells(self, index: int, rows: Sequence[int]) -> list[Any]:
        """The values that a column has in these rows."""
        return cells_in(self._column(index)[list(rows)]) if index < self._frame.shape[1] else []

    def text(self, index: int, row: int, edits: Mapping[int, pa.Array]) -> str:
        """A cell's text, after these edits."""
        new = edits[index][row].as_py() if index in edits else None
        return str(self._texts[index][row].as_py() if new is None else new)

    def type_in(self, index: int, examples: Sequence[Any] = ()) -> str | None:
        """The type of these values and of the column's first few. None means text."""
        filled = pc.indices_nonzero(pc.not_equal(self._texts[index], ""))
        return type_of([*examples, *self.cells(index, filled[:1000].to_pylist())])

    def as_days(self, index: int, examples: Sequence[str] = ()) -> list[str]:
        """Drops the time from a column to fill and from its examples, if it is always midnight.

        That is how pandas holds dates, and a program that had to write it would be less plain.
        """
        texts = pa.concat_arrays([self._texts[index], pa.array(examples, pa.string())])
        if (
            self.types[index] in ("datetime", "date")
            and pc.all(pc.match_substring_regex(texts, "^[^ ]*( 00:00:00)?$")).as_py()
        ):
            texts = pc.replace_substring(texts, " 00:00:00", "")
            self._texts[index] = texts[: len(self)]
        return list(texts[len(self) :].to_pylist())

    def _column(self, index: int) -> Any:
        return self._frame.get_column(self._frame.columns[index])

    def edited(self, edits: Mapping[int, pa.Array]) -> tuple[Any, dict[int, list[int]]]:
        """A new frame with these `Edits`, and for each column the rows that its type can't hold."""
        columns, lost = [], {}
        for index, texts in edits.items():
            cells = pc.if_else(pc.equal(texts, ""), None, texts)
            try:
                values = as_values(cells, kind) if (kind := self.types[index]) else cells
            except (pa.ArrowException, OverflowError) as error:
                name = excerpt(self.names[index])
                raise BadTable(f"no one type holds the outputs for {name}: {error}") from None
            lost[index] = np.flatnonzero(marks(cells.is_valid()) & marks(values.is_null())).tolist()
            if index >= self._frame.shape[1]:
                columns.append(self._named(self.names[index], values))
            elif self._reserved.get(index) or pc.any(pc.not_equal(self._texts[index], "")).as_py():
                columns.append(self._merged(index, texts.is_valid(), values))
            else:  # An empty column's type says nothing: pandas gives it that of floats.
                columns.append(self._named(self._frame.columns[index], values))
        result = self._frame.with_columns(columns).to_native()
        if self._index is not None:
            result = result.copy()  # Before pandas 3, it would share cells with the caller's frame.
            result.attrs = self._frame.to_native().attrs
        return result, lost

    def _named(self, name: Any, cells: Any, like: Any = None) -> Any:
        native = column_beside(self._frame, "", cells)
        if like is not None and self._index is not None:
            with suppress(TypeError, ValueError):  # NumPy's integers have no missing value.
                native = native.astype(like.to_native().dtype)
        return wrapped(native).alias(name)

    def _merged(self, index: int, is_new: pa.Array, values: pa.Array) -> Any:
        """The column keeps its other cells as they are, and its type if that holds the new ones."""
        column = self._column(index)
        with suppress(pa.ArrowException, TypeError):
            own = _arrow(column)
            is_coded = pa.types.is_dictionary(own.type)
            old = pc.if_else(is_new, None, own.dictionary_decode() if is_coded else own)
            is_alike = self.types[index] == self.type_in(index) or pa.types.is_timestamp(old.type)
            for kind in (old.type, values.type) if is_alike else (values.type, old.type):
                with suppress(pa.ArrowException):
                    merged = pc.coalesce(_cast(values, kind), _cast(old, kind))
                    if is_coded:
                        return self._categorical(column, own.dictionary, merged)
                    return self._named(column.name, merged, column if kind == old.type else None)
        rows = zip(is_new.to_pylist(), values.to_pylist(), cells_in(column), strict=True)
        return self._named(column.name, [new if is_so else old for is_so, new, old in rows])

    def _categorical(self, column: Any, categories: pa.Array, cells: pa.Array) -> Any:
        """New categories go last. They have no rank, so an ordered column then loses its order."""
        known = categories.cast(cells.type)
        every = pc.unique(pa.concat_arrays([known, cells.drop_null()]))
        coded = pa.DictionaryArray.from_arrays(pc.index_in(cells, every), every)
        if len(every) > len(known) or known.type != categories.type:
            return self._named(column.name, coded)
        named = self._named(column.name, coded, column)
        return named.cast(column.dtype) if self._index is None else named


def _cast(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    """Raises ArrowInvalid if a value would change. Arrow would round it, or read `007` as 7."""
    if cells.type == kind:
        return cells
    cast, texts = cells.cast(kind), cells.cast(pa.string())
    kinds = {kind_of(cells.type), kind_of(kind)}
    # Within these groups, one value may have two texts, such as 1.5 and 1.50.
    is_akin = len(kinds) == 1 or kinds == {Kind.DATE, Kind.TIMESTAMP}
    forms = [cast, cast.cast(cells.type)] if is_akin else [cast]
    if not any(form.cast(pa.string()).equals(texts) for form in forms):
        raise pa.ArrowInvalid("the type doesn't hold a value")
    return cast


def _arrow(column: Any) -> pa.Array:
    """Raises TypeError for a column of objects that have no one type."""
    if column.dtype == nw.Object and column.implementation.is_polars():
        raise TypeError
    try:
        cells = column.to_arrow()
    except (pa.ArrowException, OverflowError):
        raise TypeError from None
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _texts_of(column: Any) -> pa.Array:
    """Raises ValueError with a phrase that says why the column has no texts."""
    with suppress(TypeError):
        return as_texts(_arrow(column))
    try:
        return pa.array(map(text_or_empty, cells_in(column)), pa.string())
    except ValueError:
        raise ValueError("has a cell that is no text, number or date") from None
