"""What speaks against a loop."""

from collections.abc import Iterator
from typing import Any

from synthmill.domains.text.origins import columns_in
from synthmill.domains.text.ranking.weights import WEIGHTS, Oddity, Rows
from synthmill.domains.text.shapes import marks_in
from synthmill.search.evaluate import evaluator
from synthmill.search.expression import NO_OUTPUT, Call, Row
from synthmill.search.language import Language


class LoopExpectation:
    def __init__(
        self, language: Language, loop: Call, rows: Rows, values: tuple[str, ...], probes: Rows
    ) -> None:
        self.items = evaluator(loop.args[0], language.operators)
        (self._column,) = columns_in(loop.args[0])
        self._values = values
        self._counts = {len(self.items(row)) for row in rows}
        self._gaps = {gap for row in rows for gap in self._gaps_in(row)}
        self._marks = marks_in("".join(values))
        self._keeps_all = all(map(self._has_all, rows, values))
        is_pair = bool(probes) and self._counts | {len(self.items(row)) for row in probes} == {2}
        self.prior = WEIGHTS["always two items"] * is_pair
        self.prior += WEIGHTS["two items at most"] * (max(self._counts) <= 2)

    def oddities(self, row: Row, value: Any) -> Iterator[Oddity]:
        if value is NO_OUTPUT or (not value and all(self._values)):
            yield "no output" if value else "empty", 0
            return
        if not self._marks >= marks_in(value):
            yield "leaves other marks", 0
        if self._keeps_all and not self._has_all(row, value):
            yield "drops a word", 0
        if len(self.items(row)) not in self._counts:
            yield "other number of items", 0
        if " " not in self._gaps and " " in self._gaps_in(row):
            yield "splits an item", 0

    def _has_all(self, row: Row, value: str) -> bool:
        return sum(map(str.isalnum, value)) >= sum(map(str.isalnum, row[self._column]))

    def _gaps_in(self, row: Row) -> Iterator[str]:
        """What lies between neighbouring items."""
        rest = row[self._column]
        for place, item in enumerate(filter(None, self.items(row))):
            gap, _, rest = rest.partition(item)
            if place:
                yield gap
