"""The date operators' places in the grammar."""

from synthmill.domains.text.clues import Conversion
from synthmill.domains.text.conversions import Converter, at_least
from synthmill.domains.text.dates import ranges, reading, rounding, writing
from synthmill.domains.text.goals import DATE
from synthmill.domains.text.prices import COLUMN_COST
from synthmill.search.rule import Rule

_READ = COLUMN_COST + reading.READ_COST
_WRITTEN = _READ + writing.FORMAT_COST

OPERATORS = (
    reading.spaced,
    reading.read_date,
    rounding.round_date,
    writing.format_date,
    ranges.date_range,
)
GRAMMAR = {DATE: [Rule(reading.read_date, reading.read_date_inverse, at_least(_READ))]}
CONVERTERS = [
    Converter(
        writing.format_date,
        writing.format_date_inverse,
        Conversion.by_row(_WRITTEN, writing.date_stretches),
    ),
    Converter(
        writing.format_date,
        rounding.rounded_inverse,
        Conversion.by_row(_WRITTEN + rounding.ROUND_COST, writing.rounded_stretches),
    ),
    Converter(
        ranges.date_range,
        ranges.date_range_inverse,
        Conversion.by_row(_READ + ranges.RANGE_COST, ranges.range_stretches),
    ),
]
