"""Writing a number by a pattern."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import product

import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.numbers.arithmetic import remainder
from synthmill.domains.text.operators.numbers.exact import MOST_DIGITS
from synthmill.domains.text.operators.numbers.formats import parse
from synthmill.domains.text.operators.numbers.numerals import numerals, patterns_for
from synthmill.domains.text.operators.numbers.reading import SPACES, values_in
from synthmill.domains.text.solver.context import TextContext, TextDeducer
from synthmill.domains.text.solver.specs import on_one_example, required_texts
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, NoOutput, Row
from synthmill.search.program.operators import operator, priced_by_literals

FORMAT_COST = 12
_MOST_GROUPS = 8
_MOST_NUMERALS = 200
_DIGITS = re.compile(r"[0-9]+")
_BEFORE = regex.compile(r"(?r)( {2,}|^ )?((?<![\p{L}\d])[-−+]|\()?(\p{Sc} ?)?")
_AFTER = re.compile(r"(\.? {2,}| $|(?: ?[KkMBT]|st|nd|rd|th)(?![^\W\d]))?(\)|-(?!\S))?")


def pattern_cost(pattern: str) -> int:
    format = parse(pattern)
    return format.cost if format else 0


@operator(priced_by_literals(cached(256)(lambda pattern: FORMAT_COST + pattern_cost(pattern))))
def format_number(number: Decimal, pattern: str) -> str | NoOutput:
    format = parse(pattern)
    return format.write(number) if format else NO_OUTPUT


def format_number_witness(
    number_type: str, deducer: TextDeducer, spec: Spec, ceiling: int
) -> Iterator[Case]:
    """Infers a value and some patterns from the first example's text, and asks for that value."""
    (text, _), *others = required_texts(spec)
    further = [numeral for other in others for numeral in numerals(*other)]
    # Where digits run into the next piece's, only this example shows how wide the number is.
    as_wide = ["0" * len(text)] * (bool(others) and text.isascii() and text.isdigit())
    for numeral in numerals(text):
        numbers = deducer.terms(
            on_one_example(number_type, spec, 0, numeral.near), ceiling - FORMAT_COST
        )
        for number in numbers:
            # Minutes and cents are often padded, though no example may show it.
            is_rest = (
                isinstance(number.expr, Call)
                and number.expr.operator == remainder.name
                and number.expr.args[1] in (Const(60), Const(100))
            )
            for pattern in patterns_for((numeral, *further)) + ["00"] * is_rest + as_wide:
                # Most patterns fail on the examples, so checking here saves a run on the probe
                # rows.
                shown = number.values[: len(spec.constraints)]
                if spec.accepts(format_number.function(value, pattern) for value in shown):
                    yield number, deducer.literal(pattern)


@cached(16)
def numeral_spans(output: str) -> list[tuple[int, int]]:
    """The spans of an output that may be numbers, with and without signs, suffixes and padding."""
    spans: list[tuple[int, int]] = []
    runs = [found.span() for found in _DIGITS.finditer(output)][:_MOST_NUMERALS]
    for place, (start, _) in enumerate(runs):
        before = _BEFORE.match(output, 0, start)
        assert before
        starts = {start, *(before.start(group) for group in (1, 2, 3) if before[group])}
        end = start - 1
        for first, stop in runs[place : place + _MOST_GROUPS]:
            if first != end + 1 or (first > start and output[end] not in f".,'’_{SPACES}"):
                break
            end, after = stop, _AFTER.match(output, stop)
            assert after
            stops = {stop, *(after.end(group) for group in (1, 2) if after[group])}
            spans += product(sorted(starts), sorted(stops))
    return spans


@cached(16)
def _numerals_in(output: str) -> list[str]:
    return list(filter(numerals, (output[a:b] for a, b in numeral_spans(output))))


def computed_substrings(row: Row, output: str) -> list[str]:
    """The substrings of an output that may be computed from a number of the row."""
    return _numerals_in(output) if values_in(row) else []


def formula_substrings(context: TextContext, example: int) -> Iterable[str]:
    """Like `computed_substrings`, but a formula needs no number in the row."""
    row, output = context.problem.inputs[example], context.problem.outputs[example]
    return _numerals_in(output) if context.numbers else computed_substrings(row, output)


def formula_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    return ((term,) for term in deducer.context.numbers)


def number_substrings(row: Row, output: str) -> Iterator[str]:
    """The substrings of an output that may be a number of the row in another format."""
    values = values_in(row)
    for text in computed_substrings(row, output):
        if any(numeral.near.accepts(value) for numeral in numerals(text) for value in values):
            yield text
    # A padded number may run into other digits, as the parts of a code do.
    for digits in {f"{value:f}" for value in values if value >= 0 and value == int(value)}:
        while digits in output and len(digits) <= MOST_DIGITS:
            yield digits
            digits = "0" + digits
