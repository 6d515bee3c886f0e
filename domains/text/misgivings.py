"""Rows whose output is in doubt, though no rival program may differ there."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from synthmill.domains.text.choices.branching import branches, lookup
from synthmill.domains.text.concat import concat, constant_text
from synthmill.domains.text.origins import columns_in, is_copy, takes_a_part
from synthmill.domains.text.shapes import layout, likeness, outline
from synthmill.search.expression import NO_OUTPUT, Call, Expr, Row
from synthmill.search.language import Language, Misgiving
from synthmill.search.table import excerpt

_MOST_EXAMPLES = 1000  # That are run again.
_MOST_COMPARED = 20  # Shapes of examples.
_ALIKE = 0.5
_EXCEPTIONAL = 0.25  # Rows of new shapes are exceptions up to this share of a column.
_GROUPS_OF_A_CODE = 3
_LONG_COLUMN = 200
_ROWS_A_SHAPE = 10  # With fewer than this, a long column is free text, where shape says little.

Examples = Sequence[tuple[Row, str]]
Outputs = Mapping[Row, Any]


def misgivings(
    language: Language, program: Expr, examples: Examples, outputs: Outputs
) -> Iterator[Misgiving]:
    """A row may come several times. Its last reason is the most telling."""
    filled = {row: value for row, value in outputs.items() if not language.is_blank(row)}
    given = {row: value for row, value in filled.items() if value is not NO_OUTPUT}
    pieces = [piece for _, branch in branches(program) for piece in concat.parts(branch)]
    yield from _new_shapes(program, pieces, examples, given)
    if all(is_copy(piece) or constant_text(piece) is not None for piece in pieces):
        yield from _new_layouts(examples, given)
    yield from _doubled_constants(program, examples, given)
    yield from _untaught(program, examples, given)
    yield from _misfits(language, program, examples, filled)


def _new_shapes(
    program: Expr, pieces: Sequence[Expr], examples: Examples, outputs: Outputs
) -> Iterator[Misgiving]:
    """Rows of a shape that no example has, unless the column is full of such and they are near."""
    read = _cells(columns_in(program))
    known = {tuple(map(outline, read(row))): row for row, _ in examples}
    by_shape = defaultdict(list)
    for row in outputs:
        if (shape := tuple(map(outline, read(row)))) not in known:
            by_shape[shape].append(row)
    # A date or a number that could be read is no exception, whatever its form.
    are_exceptions = any(map(is_copy, pieces)) and sum(
        map(len, by_shape.values())
    ) <= _EXCEPTIONAL * len(outputs)
    is_regular = len(outputs) >= max(_LONG_COLUMN, _ROWS_A_SHAPE * len(by_shape))
    cut = _cells(
        {column for piece in pieces if takes_a_part(piece) for column in columns_in(piece)}
    )
    models = [cut(row) for row in list(known.values())[:_MOST_COMPARED]]
    for shape, rows in by_shape.items():
        is_far = not any(all(map(_is_near, cut(rows[0]), model)) for model in models)
        if is_far or are_exceptions or is_regular:
            reason, weight = "no example has the shape of this row", 0.6 if is_far else 0.1
            yield from (Misgiving(row, reason, shape, weight) for row in rows)


def _cells(columns: set[int]) -> Callable[[Row], Row]:
    return lambda row: tuple([row[column] for column in columns])


def _is_near(cell: str, model: str) -> bool:
    has_as_many_words = (len(cell.split()) > 1) == (len(model.split()) > 1)
    return has_as_many_words and likeness((cell,), (model,)) >= _ALIKE


def _new_layouts(examples: Examples, outputs: Outputs) -> Iterator[Misgiving]:
    """Digits that are copied into one layout in every example may be meant to keep it."""
    known, *others = {layout(output) for _, output in examples}
    if others or "0" not in known or "a" in known.lower():
        return
    odd = {row: found for row, value in outputs.items() if (found := layout(value)) != known}
    if 2 * len(odd) <= len(outputs) or outline(known).count("0") >= _GROUPS_OF_A_CODE:
        reason = f"the output is laid out unlike {excerpt(examples[0][1])}"
        yield from (Misgiving(row, reason, found, 0.3) for row, found in odd.items())


def _doubled_constants(program: Expr, examples: Examples, outputs: Outputs) -> Iterator[Misgiving]:
    pieces = concat.parts(program)
    for piece, is_at_end in (pieces[0], str.startswith), (pieces[-1], str.endswith):
        text = (constant_text(piece) or "") * (len(pieces) > 1)
        if text.strip() and not any(is_at_end(output, 2 * text) for _, output in examples):
            reason = f"the row already has the {excerpt(text)} that the program adds"
            rows = (row for row, value in outputs.items() if is_at_end(value, 2 * text))
            yield from (Misgiving(row, reason, (is_at_end,), 1) for row in rows)


def _untaught(program: Expr, examples: Examples, outputs: Outputs) -> Iterator[Misgiving]:
    """Programs that no one would ask for, and that show only that the job is still unknown."""
    if all(output in row for row, output in examples) and len(examples[0][0]) == 1:
        reason = "no example changes its input, so this row is left as it is"
        rows = [row for row, value in outputs.items() if value == row[0]]
    elif not any(output for _, output in examples):
        reason, rows = "no example has an output", list(outputs)
    elif not columns_in(program):
        reason = (
            f"{excerpt(examples[0][1])} appears nowhere in the input, and is only repeated here"
        )
        rows = list(outputs) if len(examples) == 1 else []
    else:
        return
    yield from (Misgiving(row, reason, tuple(map(layout, row)), 0.5) for row in rows)


def _misfits(
    language: Language, program: Expr, examples: Examples, outputs: Outputs
) -> Iterator[Misgiving]:
    """Rows with no output, unless that is also how the program meets an empty example."""
    empties = [row for row, output in examples if not output and not language.is_blank(row)]
    is_lookup = isinstance(program, Call) and program.operator == lookup.name
    if is_lookup or NO_OUTPUT not in language.term(program, empties[:_MOST_EXAMPLES]).values:
        reason = (
            "no example has this row's key" if is_lookup else "the program doesn't fit this row"
        )
        for row, value in outputs.items():
            if value is NO_OUTPUT:
                yield Misgiving(row, reason, (None, *map(outline, row)), 0.2)
