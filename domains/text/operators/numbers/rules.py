"""The grammar's rules for the number operators."""

from functools import partial

from synthmill.domains.text.operators.conversions import Converter, fixed_bound
from synthmill.domains.text.operators.costs import COLUMN_COST
from synthmill.domains.text.operators.numbers import arithmetic, ranges, reading, units, writing
from synthmill.domains.text.solver.context import Conversion
from synthmill.domains.text.solver.specs import COMPUTED, NUMBER
from synthmill.search.deduction.deducer import Rule

_READ = COLUMN_COST + reading.READ_COST
_COMPUTED = _READ + arithmetic.ARITHMETIC_COST

OPERATORS = (
    reading.read_number,
    *arithmetic.ARGUMENTS,
    arithmetic.add,
    arithmetic.subtract,
    arithmetic.significant,
    units.convert,
    writing.format_number,
    ranges.number_range,
)
GRAMMAR = {
    NUMBER: [Rule(reading.read_number, reading.read_number_witness, fixed_bound(_READ))],
    COMPUTED: [
        *(
            Rule(
                operation, partial(arithmetic.arithmetic_witness, operation), fixed_bound(_COMPUTED)
            )
            for operation in arithmetic.ARGUMENTS
        ),
        Rule(arithmetic.remainder, arithmetic.middle_unit_witness, fixed_bound(_COMPUTED)),
        Rule(None, writing.formula_witness, fixed_bound(_COMPUTED)),
    ],
}
CONVERTERS = [
    Converter(
        writing.format_number,
        partial(writing.format_number_witness, NUMBER),
        Conversion.by_row(_READ + writing.FORMAT_COST, writing.number_substrings),
    ),
    Converter(
        writing.format_number,
        partial(writing.format_number_witness, COMPUTED),
        Conversion(_COMPUTED + writing.FORMAT_COST, writing.formula_substrings),
    ),
    Converter(
        ranges.number_range,
        ranges.number_range_witness,
        Conversion.by_row(_READ + ranges.RANGE_COST, ranges.range_substrings),
    ),
]
