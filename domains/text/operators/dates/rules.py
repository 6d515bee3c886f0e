"""The grammar's rules for the date operators."""

from synthmill.domains.text.operators.conversions import Converter, fixed_bound
from synthmill.domains.text.operators.costs import COLUMN_COST
from synthmill.domains.text.operators.dates import arithmetic, ranges, reading, rounding, writing
from synthmill.domains.text.solver.context import Conversion
from synthmill.domains.text.solver.specs import DATE
from synthmill.search.deduction.deducer import Rule

_READ = COLUMN_COST + reading.READ_COST
_WRITTEN = _READ + writing.FORMAT_COST

OPERATORS = (
    reading.spaced,
    reading.read_date,
    rounding.round_date,
    arithmetic.shift_date,
    arithmetic.time_between,
    arithmetic.to_zone,
    arithmetic.with_time,
    writing.format_date,
    ranges.date_range,
)
GRAMMAR = {DATE: [Rule(reading.read_date, reading.read_date_witness, fixed_bound(_READ))]}
CONVERTERS = [
    Converter(
        writing.format_date,
        writing.format_date_witness,
        Conversion.by_row(_WRITTEN, writing.date_substrings),
    ),
    Converter(
        writing.format_date,
        rounding.rounded_witness,
        Conversion.by_row(_WRITTEN + rounding.ROUND_COST, writing.rounded_substrings),
    ),
    Converter(
        ranges.date_range,
        ranges.date_range_witness,
        Conversion.by_row(_READ + ranges.RANGE_COST, ranges.range_substrings),
    ),
]
