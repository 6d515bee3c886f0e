"""Rows whose output is in doubt though no rival differs there, and why there may be no program."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import regex

from synthmill.domains.text.choices.branching import lookup
from synthmill.domains.text.graphemes import fold, strip_marks
from synthmill.domains.text.origins import columns_in
from synthmill.domains.text.shapes import outline
from synthmill.search.expression import NO_OUTPUT, Call, Expr, Row
from synthmill.search.language import Language, Misgiving
from synthmill.search.table import excerpt

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+")
_MOST_EXAMPLES = 1000  # That are run again.


def misgivings(
    language: Language, program: Expr, examples: Sequence[tuple[Row, str]], outputs: Mapping[Row, Any]
) -> Iterator[Misgiving]:
    columns = sorted(columns_in(program))
    rows = {row: value for row, value in outputs.items() if "".join(row).strip()}
    if not columns:
        if len(examples) == 1:
            reason = f"{excerpt(examples[0][1])} appears nowhere in the input, and is repeated here"
            yield from (Misgiving(row, reason, "constant", 1) for row in rows)
        return
    blanks = [row for row, output in examples if not output and "".join(row).strip()]
    is_absence_usual = NO_OUTPUT in language.term(program, blanks[:_MOST_EXAMPLES]).values
    is_lookup = isinstance(program, Call) and program.operator == lookup.name

    def shape(row: Row) -> tuple[str, ...]:
        return tuple([outline(row[column]) for column in columns])

    known = {shape(row) for row, _ in examples}
    shapes = {row: shape(row) for row in rows}
    for row, value in rows.items():
        if value is NO_OUTPUT and is_lookup:
            yield Misgiving(row, "no example has this row's key", (None, shapes[row]), 0.2)
        elif value is NO_OUTPUT and not is_absence_usual:
            yield Misgiving(row, "the program doesn't fit this row", (None, shapes[row]), 0.2)
        elif shapes[row] not in known:
            yield Misgiving(row, "no example has the shape of this row", shapes[row], 0.3)


def stands_out(row: Row, others: Sequence[Row]) -> bool:
    """Whether the row alone has some kind of character, or lacks one, a word, or a count of words."""

    def traits(row: Row) -> set[tuple[int, Hashable]]:
        outlines = list(map(outline, row))
        marks = {(column, mark) for column, text in enumerate(outlines) for mark in text}
        marks |= {(column, len(cell.split())) for column, cell in enumerate(row)}
        return marks | {(column, (word,)) for column, cell in enumerate(row) for word in cell.split()}

    own, counts = traits(row), Counter(trait for other in others for trait in traits(other))
    lacks = any(count == len(others) and trait not in own for trait, count in counts.items())
    return lacks or any(isinstance(trait[1], str) and trait not in counts for trait in own)


def outside_knowledge(examples: Sequence[tuple[Row, str]]) -> str | None:
    """Names a word of an output that its row doesn't have, and that not all the outputs share."""
    for row, output in examples:
        cells = fold(strip_marks("\0".join(row)))
        for word in _WORD.findall(output):
            if fold(strip_marks(word)) not in cells and not all(word in o for _, o in examples):
                return (
                    f"part of the output, {excerpt(word)}, appears nowhere in the input. If it is "
                    "no typo, add a column that has it"
                )
    return None
