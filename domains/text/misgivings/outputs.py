"""Outputs that look wrong beside those of the examples."""

from collections.abc import Iterator
from itertools import combinations

from synthmill.domains.text.concat import concat, constant_text
from synthmill.domains.text.misgivings.survey import Survey
from synthmill.domains.text.origins import is_copy, origin, takes_a_part
from synthmill.domains.text.patterns import LETTERS_OR_DIGITS
from synthmill.domains.text.shapes import layout, outline
from synthmill.search.expression import Row
from synthmill.search.language import Misgiving
from synthmill.search.table import excerpt

_GROUPS_OF_A_CODE = 3
_MOST_LAYOUTS = 2000  # Past this a column is free text, which no program cuts by counting.


def new_layouts(survey: Survey) -> Iterator[Misgiving]:
    """Digits that are copied into one layout in every example may be meant to keep it."""
    shown = list(survey.examples.values())
    known, *others = set(map(layout, shown))
    if others or "0" not in known or "a" in known.lower() or not _only_copies(survey):
        return
    odd = {row: found for row, value in survey.outputs.items() if (found := layout(value)) != known}
    if 2 * len(odd) <= len(survey.outputs) or outline(known).count("0") >= _GROUPS_OF_A_CODE:
        reason = f"the output is laid out unlike {excerpt(shown[0])}"
        yield from (Misgiving(row, reason, found, 0.3) for row, found in odd.items())


def _only_copies(survey: Survey) -> bool:
    return all(is_copy(piece) or constant_text(piece) is not None for piece in survey.pieces)


def dropped_words(survey: Survey) -> Iterator[Misgiving]:
    """Where the examples only rearrange their words, a row that loses one."""
    if _only_copies(survey) and not any(map(_dropped, survey.examples, survey.examples.values())):
        for row, value in survey.outputs.items():
            if word := _dropped(row, value):
                reason = f"the examples keep every word, but {excerpt(word)} is left out here"
                yield Misgiving(row, reason, dropped_words, 0.8)


def _dropped(row: Row, output: str) -> str:
    kept = output.casefold()
    words = (word for cell in row for word in LETTERS_OR_DIGITS.findall(cell))
    return next((word for word in words if word.casefold() not in kept), "")


def overlapping_cuts(survey: Survey) -> Iterator[Misgiving]:
    pieces = [
        piece for piece in concat.parts(survey.program) if is_copy(piece) and takes_a_part(piece)
    ]

    def overlap(row: Row) -> bool:
        origins = [origin(survey.language, piece, row) for piece in pieces]
        return any(a.overlaps(b) for a, b in combinations(origins, 2))

    if len(pieces) > 1 and not any(overlap(row) for row, out in survey.examples.items() if out):
        reason = "the program copies the same characters twice here"
        for rows in survey.by_layout[:_MOST_LAYOUTS]:
            if overlap(rows[0]):
                yield from (Misgiving(row, reason, overlapping_cuts, 0.8) for row in rows)


def doubled_constants(survey: Survey) -> Iterator[Misgiving]:
    pieces = concat.parts(survey.program)
    for piece, has in (pieces[0], str.startswith), (pieces[-1], str.endswith):
        text = constant_text(piece) or ""
        if text.strip() and not any(has(output, 2 * text) for output in survey.examples.values()):
            reason = f"the row already has the {excerpt(text)} that the program adds"
            rows = (row for row, value in survey.outputs.items() if has(value, 2 * text))
            yield from (Misgiving(row, reason, has, 1) for row in rows)
