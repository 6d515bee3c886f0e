"""Tells a mistyped example from a special case, and says why no program fits."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import starmap

import regex

from synthmill.domains.text.checks.checker import TextChecker
from synthmill.domains.text.operators.choices.branching import is_choice
from synthmill.domains.text.operators.choices.predicates import below
from synthmill.domains.text.operators.graphemes import common_start, fold, strip_marks
from synthmill.domains.text.operators.origins import calls_in
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, Row

_CONTORTED = -4  # With lower log-odds of coincidence, a program is too plain to hide a typo.
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+")
_NUMBER = regex.compile(r"[0-9]{1,12}(?:\.[0-9]{1,12})?")


class TextOutlierDetector:
    def __init__(self, checker: TextChecker) -> None:
        self._checker = checker

    def suspects(self, support: Support) -> Iterator[int]:
        """In a choice, another branch must nearly fit the example, since searches are slow."""
        language, program = support.language, support.program.expr
        if _goes_by_sign(program):
            return
        evidence = self._checker.evidence(support)
        lone = [b.examples[0] for b in evidence.branches.values() if len(b.examples) == 1]
        for index in support.shown if evidence.coincidence > _CONTORTED else lone:
            row, typed = support.given[index].inputs, support.given[index].output
            values = (language.term(b.text, [row]).values[0] for b in evidence.branches.values())
            near = (value is not NO_OUTPUT and self.is_slip(typed, value) for value in values)
            if not is_choice(program) or any(near):
                yield index

    def is_slip(self, typed: str, meant: str) -> bool:
        """Whether one character is wrong, missing or extra, or two are swapped, in a longer text.

        Another case, or a number that is equal or off by one, is more likely to be meant: names,
        padding, rounding and fiscal years give those.
        """
        start = len(common_start([typed, meant]))
        end = len(common_start([typed[start:][::-1], meant[start:][::-1]]))
        a, b = (text[start : len(text) - end] for text in (typed, meant))
        is_one_edit = max(len(a), len(b)) == 1 or (len(a) == 2 and a == b[::-1])
        numbers = zip(
            *(map(Decimal, _NUMBER.findall(text)) for text in (typed, meant)), strict=False
        )
        is_meant = a.lower() == b.lower() or (
            (a + b).isdecimal() and all(starmap(_are_next, numbers))
        )
        return is_one_edit and start + end > 1 and not is_meant


def _goes_by_sign(program: Expr) -> bool:
    """A letter that differs just where a number is negative, as N and S do, is no slip."""
    return any(call.operator == below.name and Const(0) in call.args for call in calls_in(program))


def _are_next(first: Decimal, second: Decimal) -> bool:
    """Whether two numbers differ by at most one in the last place that either has."""
    place = min(int(number.as_tuple().exponent) for number in (first, second))
    return abs(first - second) <= Decimal(1).scaleb(place)


def outside_knowledge(examples: Sequence[tuple[Row, str]]) -> str | None:
    """Explains a failure by a word that is in one output, but not in its row or all the outputs."""
    for row, output in examples:
        cells = fold(strip_marks("\0".join(row)))
        for word in _WORD.findall(output):
            if fold(strip_marks(word)) not in cells and not all(word in o for _, o in examples):
                return (
                    f"part of the output, {excerpt(word)}, appears nowhere in the input. If it is "
                    "no typo, add a column that has it, or more examples with it"
                )
    return None
