"""The penalties for a loop."""

import re
from collections.abc import Iterator
from typing import Any

from synthmill.domains.text.operators.loops.lists import LISTS
from synthmill.domains.text.ranking.weights import Penalty, Rows
from synthmill.domains.text.shapes import marks_in, outline
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Row
from synthmill.search.program.language import Language

_LIST_NAMES = {maker.name for maker in LISTS}
_MINUS = re.compile(r"(?:^|(?<=[\s,;(]))-(?=\0)")


class LoopExpectation:
    """A loop's items and results on the examples, against which other rows are compared."""

    def __init__(self, language: Language, loop: Call, rows: Rows, values: tuple[str, ...]) -> None:
        self.items = evaluator(loop.args[0], language.operators)
        source = loop.args[0]
        while isinstance(source, Call) and source.operator in _LIST_NAMES:
            source = source.args[0]
        self._text = evaluator(source, language.operators)
        self._values = values
        self._gaps = {gap for row in rows for gap in self._gaps_in(row)}
        self._marks = marks_in("".join(values)) | {" "}
        self._skipped = {kind for row in rows for kind in self._skips(row)}

    def penalties(self, row: Row, value: Any) -> Iterator[Penalty]:
        if value is NO_OUTPUT or (not value and all(self._values)):
            yield "no output", 0
            return
        if not self._marks >= marks_in(value):
            yield "untidy", 0
        # Any punctuation may separate numbers, but words and names have these characters inside.
        inner = {" ", "-", "_", "'"} if any(map(str.isalpha, value)) else {" "}
        splits_an_item = inner.intersection(self._gaps_in(row)) - self._gaps
        if splits_an_item or not self._skipped.issuperset(self._skips(row)):
            yield "cuts an item", 0

    def _skips(self, row: Row) -> set[str]:
        """Which of letters, digits and minus signs lie outside the items."""
        outside = "\0".join(self._around(row))
        return set(outline(outside)) & {"a", "0"} | {"-"} & set(_MINUS.findall(outside))

    def _gaps_in(self, row: Row) -> list[str]:
        return self._around(row)[1:-1]

    def _around(self, row: Row) -> list[str]:
        """The texts before each item, and after the last."""
        rest, found = self._text(row), []
        for item in filter(None, self.items(row)):
            if item not in rest:  # The items are in another order.
                return []
            before, _, rest = rest.partition(item)
            found.append(before)
        return [*found, rest]
