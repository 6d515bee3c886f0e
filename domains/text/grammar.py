"""Which operators may meet each type of goal."""

from collections.abc import Callable
from functools import partial

from synthmill.domains.text import casing, concat, fields, positions, substring
from synthmill.domains.text.bounds import COLUMN_COST
from synthmill.domains.text.choices import conditionals, lookups
from synthmill.domains.text.clues import Clues, Conversion
from synthmill.domains.text.dates import ranges as date_ranges
from synthmill.domains.text.dates import reading as date_reading
from synthmill.domains.text.dates import rounding
from synthmill.domains.text.dates import writing as date_writing
from synthmill.domains.text.goals import (
    COLUMN,
    COMPUTED,
    CUT,
    DATE,
    FIELD,
    NUMBER,
    PART,
    PIECE,
    PROGRAM,
    TAIL,
    TEXT,
    pivot,
    wanted_texts,
)
from synthmill.domains.text.graphemes import fold
from synthmill.domains.text.loops import joining
from synthmill.domains.text.numbers import arithmetic
from synthmill.domains.text.numbers import ranges as number_ranges
from synthmill.domains.text.numbers import reading as number_reading
from synthmill.domains.text.numbers import writing as number_writing
from synthmill.search.goal import Goal
from synthmill.search.rule import Grammar, OpenRule, Rule
from synthmill.search.space import INFINITY


def _copying(cost: int, any_case: bool = False) -> Callable[[Clues, Goal], int]:
    """The bound of a rule that copies from the input, and adds at least `cost` to the column's."""

    def bound(clues: Clues, goal: Goal) -> int:
        index, text = pivot(goal)
        text = fold(text) if any_case else text
        for column, cell in enumerate((clues.folded_rows if any_case else clues.rows)[index]):
            if text and text in cell:
                return clues.costs[column] + cost
        return INFINITY

    return bound


def _splits(source: str, source_cost: int) -> list[Rule[Clues]]:
    bound = _copying(source_cost + fields.FIELD_COST)
    return [
        Rule(fields.split, partial(fields.split_inverse, source), bound),
        Rule(fields.match, partial(fields.match_inverse, source), bound),
    ]


def _substrings(source: str, source_cost: int) -> Rule[Clues]:
    bound = _copying(source_cost + substring.SUBSTRING_COST)
    return Rule(substring.substring, partial(substring.substring_inverse, source), bound)


def _trims(source: str, source_cost: int) -> Rule[Clues]:
    bound = _copying(source_cost + casing.TRIM_COST)
    return Rule(casing.trim, partial(casing.trim_inverse, source), bound)


def _converting(conversion: Conversion) -> Callable[[Clues, Goal], int]:
    """The bound of a rule whose text must be a stretch that its conversion names, on each example."""

    def bound(clues: Clues, goal: Goal) -> int:
        for index, (text, is_whole) in enumerate(wanted_texts(goal)):
            stretches = clues.stretches(conversion, index)
            if not (text in stretches if is_whole else text.startswith(tuple(stretches))):
                return INFINITY
        return conversion.cost

    return bound


def _at_least(cost: int) -> Callable[[Clues, Goal], int]:
    return lambda clues, goal: cost


_DATE_COST = COLUMN_COST + date_reading.READ_COST
_DATE_TEXT_COST = _DATE_COST + date_writing.FORMAT_COST
_NUMBER_COST = COLUMN_COST + number_reading.READ_COST
_COMPUTED_COST = _NUMBER_COST + arithmetic.ARITHMETIC_COST
_CONVERTERS = [
    (
        date_writing.format_date,
        date_writing.format_date_inverse,
        Conversion.by_row(_DATE_TEXT_COST, date_writing.date_stretches),
    ),
    (
        date_writing.format_date,
        rounding.rounded_inverse,
        Conversion.by_row(_DATE_TEXT_COST + rounding.ROUND_COST, date_writing.rounded_stretches),
    ),
    (
        date_ranges.date_range,
        date_ranges.date_range_inverse,
        Conversion.by_row(_DATE_COST + date_ranges.RANGE_COST, date_ranges.range_stretches),
    ),
    (
        number_writing.format_number,
        partial(number_writing.format_number_inverse, NUMBER),
        Conversion.by_row(_NUMBER_COST + number_writing.FORMAT_COST, number_writing.number_stretches),
    ),
    (
        number_writing.format_number,
        partial(number_writing.format_number_inverse, COMPUTED),
        Conversion.by_row(_COMPUTED_COST + number_writing.FORMAT_COST, number_writing.computed_stretches),
    ),
    (
        number_ranges.number_range,
        number_ranges.number_range_inverse,
        Conversion.by_row(_NUMBER_COST + number_ranges.RANGE_COST, number_ranges.range_stretches),
    ),
]
CONVERSIONS = [*(conversion for _, _, conversion in _CONVERTERS), joining.LOOPS]

_COLUMNS = [Rule(None, fields.column_inverse, _copying(0))]
_FIELDS = _splits(COLUMN, 0)
_CUTS = [
    *_FIELDS,
    _substrings(COLUMN, 0),
    *_splits(FIELD, fields.FIELD_COST),
    _substrings(FIELD, fields.FIELD_COST),
    _substrings(TAIL, substring.SUBSTRING_COST + positions.ONE_SIDE_COST),
]
_PARTS = [*_COLUMNS, *_CUTS, _trims(COLUMN, 0), _trims(CUT, fields.FIELD_COST)]
_PIECES = [
    Rule(concat.constant, concat.constant_inverse, concat.constant_bound),
    *_PARTS,
    *(
        Rule(case, partial(casing.case_inverse, case), _copying(case.price(()), any_case=True))
        for case in casing.CASES
    ),
    *(Rule(operator, inverse, _converting(made)) for operator, inverse, made in _CONVERTERS),
    Rule(joining.join, joining.join_inverse, joining.join_bound),
]
_CONCAT = OpenRule(concat.concat, concat.concat_inverse, (concat.concat_rest,), concat.concat_bound)

_ARITHMETIC = [
    *((operation, partial(arithmetic.arithmetic_inverse, operation)) for operation in arithmetic.ARGUMENTS),
    (arithmetic.remainder, arithmetic.middle_unit_inverse),
]
CHOICES = [
    Rule(None, conditionals.conditional_inverse, conditionals.conditional_bound),
    Rule(None, lookups.lookup_inverse, lookups.lookup_bound),
]

GRAMMAR: Grammar[Clues] = {
    PROGRAM: [*_PIECES, _CONCAT, *CHOICES],
    TEXT: [*_PIECES, _CONCAT],
    PIECE: _PIECES,
    PART: _PARTS,
    CUT: _CUTS,
    FIELD: _FIELDS,
    TAIL: [Rule(substring.substring, substring.tail_inverse, _copying(0))],
    COLUMN: _COLUMNS,
    DATE: [Rule(date_reading.read_date, date_reading.read_date_inverse, _at_least(_DATE_COST))],
    NUMBER: [
        Rule(number_reading.read_number, number_reading.read_number_inverse, _at_least(_NUMBER_COST))
    ],
    COMPUTED: [Rule(operation, inverse, _at_least(_COMPUTED_COST)) for operation, inverse in _ARITHMETIC],
}
