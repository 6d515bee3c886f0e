"""A finished program: callable, printable, and storable as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from html import escape
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import asdict

from synthmill.search.program.errors import NoValue
from synthmill.search.program.evaluate import Evaluator
from synthmill.search.program.expression import NO_OUTPUT, Expr, Let, parts_of
from synthmill.search.program.frames import Runs, apply_to
from synthmill.search.program.language import Example, Language

FORMAT_VERSION = 1
_MOST_FRAMES = 930  # Python's stack has 1,000.

# For each part of a program, and each trait of its behaviour there, the values that rows had.
RecordedTraits = dict[str, dict[str, list[str | int]]]
# A number cell is read as its format shows it, or with all the digits that are stored.
Reading = Literal["shown", "stored"]


class Column(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    type: str


class Origin(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a program knows of the table that it was made for, if there was one."""

    output: str | None = None  # The column that it fills.
    examples: list[Example] = []
    traits: RecordedTraits = {}
    kinds: list[list[str]] = []  # Made-up rows of each kind that the table had, for exports.
    # Where each input column stood in the table, counting from 0.
    places: list[Annotated[int, msgspec.Meta(ge=0)]] = []
    # These two are keyed by input column. A column that is left out isn't checked.
    shapes: dict[str, list[str]] = {}  # Version 0.1.0 saved these in place of traits.
    conventions: dict[str, list[str]] = {}
    readings: dict[str, Reading] = {}  # For the input columns whose format hid digits.


class _Saved(Origin, kw_only=False):
    version: Literal[1]
    domain: str
    columns: tuple[Column, ...]
    body: Expr
    source: str | None = None
    output_type: str | None = None


@dataclass(frozen=True, repr=False)
class Program:
    language: Language
    columns: tuple[Column, ...]
    body: Expr
    origin: Origin = field(default_factory=Origin, compare=False)

    def __call__(self, *inputs: Any) -> Any:
        """Returns the output for one row, or None if the program doesn't fit it."""
        if len(inputs) != len(self.columns):
            raise TypeError(f"the program takes {len(self.columns)} inputs, not {len(inputs)}")
        for column, value in zip(self.columns, inputs, strict=True):
            if not self.language.has_type(value, column.type):
                raise TypeError(f"{column.name} must have type {column.type}, unlike {value!r:.60}")
        # NaN and pandas' NaT are missing values, and the only ones that differ from themselves.
        if self.needed and all(inputs[n] is None or inputs[n] != inputs[n] for n in self.needed):
            return None
        types = (column.type for column in self.columns)
        output = self.run(tuple(map(self.language.read, inputs, types)))
        return None if output is NO_OUTPUT else self.language.write(output)

    def apply(self, values: Any) -> Any:
        """Returns the outputs for a list of rows, or for a pandas or Polars column or table."""
        names = [column.name for column in self.columns]
        runs = Runs(self._on_cells, partial(self.language.run_columns, self))
        is_text = self.language.cells_are_text and not self.language.output_type
        return apply_to(values, runs, names, self.origin.output, is_text)

    def _on_cells(self, *cells: Any) -> Any:
        """A missing cell gives a missing output, unless None is a value of the column's type."""
        if any(cell is None for cell in cells):
            pairs = zip(self.columns, cells, strict=False)
            if any(cell is None and not self.language.has_type(cell, c.type) for c, cell in pairs):
                return None
        try:
            return self(*cells)
        except NoValue:
            return None

    @cached_property
    def run(self) -> Evaluator:
        """Runs the program on a row that is already checked."""
        return self.language.evaluator(self.body)

    @cached_property
    def needed(self) -> Sequence[int]:
        """A row in which all of these inputs are missing has no output."""
        return self.language.needed_inputs(self)

    @property
    def domain(self) -> str:
        return self.language.name

    @property
    def cost(self) -> int:
        return self.language.cost(self.body)

    def __repr__(self) -> str:
        return self.language.show(self.body, [column.name for column in self.columns])

    def _repr_html_(self) -> str:
        """Notebooks call this to show the program."""
        names = [column.name for column in self.columns]
        words = self.language.in_words(self.body, names)
        rows = [[*example.inputs, example.output] for example in self.origin.examples[:5]]
        head = "".join(
            f"<th>{escape(name)}</th>" for name in (*names, self.origin.output or "output")
        )
        cells = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows)
        table = f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        code = f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'
        # The classes keep MathJax from reading dollar signs as formulas.
        parts = f"<p>{escape(words)}</p>" * bool(words) + code + table * bool(rows)
        return f'<div class="tex2jax_ignore mathjax_ignore">{parts}</div>'

    def __reduce__(self) -> tuple[Any, ...]:
        # This leaves out `run`, whose closures can't be pickled.
        return Program, (self.language, self.columns, self.body, self.origin)

    def to_json(self) -> dict[str, Any]:
        name, source = self.language.name, self.language.source(self.body)
        typed, origin = self.language.output_type, asdict(self.origin)
        saved = _Saved(1, name, self.columns, self.body, source, typed, **origin)
        return msgspec.json.decode(msgspec.json.encode(saved), type=dict[str, Any])

    @classmethod
    def from_json(cls, language: Language, data: Any) -> "Program":
        """Raises ValueError unless this is a well-typed program of the language."""
        try:
            saved = msgspec.convert(data, _Saved)
            width = len(saved.columns)
            msgspec.json.encode(saved)  # This refuses a lone surrogate, which is not text.
            if _frames(saved.body) > _MOST_FRAMES:
                raise ValueError("it is nested too deeply")
            language.check_types(saved.body, [column.type for column in saved.columns])
            if {*map(len, saved.kinds), len(saved.places) or width} - {width}:
                raise ValueError("its kinds or places are not one for each column")
        except (ValueError, TypeError, msgspec.ValidationError, RecursionError) as error:
            raise ValueError(f"not a program that this version can read: {error}") from None
        origin = Origin(**{name: getattr(saved, name) for name in Origin.__struct_fields__})
        return cls(language, saved.columns, saved.body, origin)


def _frames(expr: Expr) -> int:
    """Returns about how many stack frames it takes to run, print or export the expression."""
    below = 0
    for part in parts_of(expr):  # `map` would use up the stack on a long chain of `let`.
        below = max(below, _frames(part))
    return below + (1 if isinstance(expr, Let) else 3)
