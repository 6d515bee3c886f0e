"""What the examples say when no plain program fits them all."""

from collections import Counter
from collections.abc import Hashable, Sequence

import regex

from synthmill.domains.text.graphemes import fold, strip_marks
from synthmill.domains.text.shapes import outline
from synthmill.search.expression import Row
from synthmill.search.table import excerpt

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+")


def stands_out(row: Row, others: Sequence[Row]) -> bool:
    """Whether the row alone has some kind of character, or lacks what all the others have."""
    own, counts = _traits(row), Counter(trait for other in others for trait in _traits(other))
    lacks = any(count == len(others) and trait not in own for trait, count in counts.items())
    return lacks or any(trait[0] == "character" and trait not in counts for trait in own)


def _traits(row: Row) -> set[tuple[str, int, Hashable]]:
    traits: set[tuple[str, int, Hashable]] = set()
    for column, cell in enumerate(row):
        traits.add(("words", column, len(cell.split())))
        traits.update(("word", column, word) for word in cell.split())
        traits.update(("character", column, kind) for kind in outline(cell))
    return traits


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
