"""Jobs that write dates, times and amounts in another format."""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.writing import format_date
from synthmill.models.text.jobs.job import Job
from synthmill.models.text.messy import values
from synthmill.models.text.messy.column import Column, Sampler, messy

_DAYS = (
    "{YYYY}-{MM}-{DD}|{YYYY}-{MM}-{DD}|{D} {Month} {YYYY}|{Mon} {D}, {YYYY}|{DD}-{Mon}-{YY}|"
    "{Month} {D}, {YYYY}|{YYYY}{MM}{DD}|{YYYY}/{MM}/{DD}|{Wkd}, {DD} {Mon} {YYYY}|"
    "{Month} {Dth}, {YYYY}|{DD}{MON}{YYYY}"
)
_MONTH_FIRST = "{M}/{D}/{YYYY}|{MM}/{DD}/{YYYY}|{M}/{D}/{YY}|{MM}-{DD}-{YYYY}"
_DAY_FIRST = "{DD}/{MM}/{YYYY}|{DD}.{MM}.{YYYY}|{D}/{M}/{YY}|{D}.{M}.{YYYY}"
_PARTS = (
    "{YYYY}|{YYYY}|{Month}|{Mon} {YYYY}|{YYYY}-{MM}|{Weekday}|Q{Q} {YYYY}|{D} {Mon}|{M}|{MM}/{YY}"
)
_CLOCKS = "{HH}:{mm}|{H}:{mm}|{h}:{mm} {AM}|{hh}:{mm} {AM}|{h}:{mm}{am}|{HH}:{mm}:{ss}"
_EUROPEAN = str.maketrans(",.", ".,")

Writer = Callable[[Decimal], str]


def written(at: datetime, pattern: str) -> str:
    return str(format_date.function(Moment(at, "ymdHMS"), pattern, "en"))


def fixed(number: Decimal, places: int, style: str = "") -> str:
    return f"{number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP) + 0:{style}f}"


def day_forms(column: Column) -> Sampler[str]:
    """A column's date formats. They agree on whether the day or the month comes first."""
    numeric = column.random.choice([_MONTH_FIRST, _DAY_FIRST])
    return column.forms(column.random.choice([numeric, _DAYS]), f"{numeric}|{_DAYS}", 0.45)


@messy
def dating(column: Column) -> Job:
    moment, day = values.moment(column), day_forms(column)
    clock = column.forms(_CLOCKS, _CLOCKS, 0.3)
    days, clocks = f"{_DAYS}|{_MONTH_FIRST}|{_DAY_FIRST}", _CLOCKS.replace("{ss}", "00")
    stamps = "{0} {1}|{0} {1}|{0}, {1}|{0} at {1}|{0} {1} UTC|{0}\t{1}"
    sources, rare, outputs = column.random.choices(
        [
            ("{0}", "{0} {1}|{0} (est.)|{0}*", days),
            ("{0}", "{0} {1}|c. {0}", _PARTS),
            ("{1}", "{1} EST|~{1}", f"{clocks}|{{H}}|{{h}} {{AM}}"),
            (stamps, "", f"{days}|{clocks}|{_PARTS}|{{YYYY}}-{{MM}}-{{DD}} {{HH}}:{{mm}}"),
            ("{0} - {2}|{0} to {2}", "{0}|{0} - present", f"{_DAYS}|{_PARTS}"),
            ("{3} ({0})|{0}: {3}|Due {0}|{3}, {0}", "", f"{days}|{_PARTS}"),
        ],
        [6, 4, 3, 4, 1, 2],
    )[0]
    source = column.forms(sources, rare, 0.2 if rare else 0)
    output, name = column.pick(outputs), values.organisation(column)

    def row() -> tuple[str, str]:
        at, own, form = moment(), source(), day()
        at = at.replace(second=0) if ":00" in output else at
        end = at + timedelta(column.random.randint(1, 400))
        last, beside = written(end, form) if "{2}" in own else "", name() if "{3}" in own else ""
        return own.format(written(at, form), written(at, clock()), last, beside), written(
            at, output
        )

    return row


def amounts(column: Column, places: int) -> Writer:
    """How a column writes its amounts: separators, units, and the sign of a negative one."""
    money = "${}|${}|€{}|£{}|{} USD|EUR {}"
    units = column.random.choice(["{}", "{}", money, money, "{} kg|{} km|{}%|{} lbs"])
    unit = column.forms(units, units + "|{}", 0.35)
    style = column.forms("|,", "|,", 0.15)
    negative, is_ragged = column.pick("-{}|-{}|-{}|({})|{}-"), column.chance(0.25)
    marks = _EUROPEAN if column.chance(0.08) else {}

    def write(number: Decimal) -> str:
        digits = fixed(abs(number), places, style())
        digits = digits.rstrip("0").rstrip(".") if is_ragged and places else digits
        return (negative if number < 0 else "{}").format(unit().format(digits.translate(marks)))

    return write


def _compact(number: Decimal, places: int) -> str:
    for power, letter in ((9, "B"), (6, "M"), (3, "K")):
        if abs(number) >= 10**power:
            return fixed(number.scaleb(-power), places) + letter
    return fixed(number, 0)


@messy
def numbering(column: Column) -> Job:
    random = column.random
    places, kept = random.choice([0, 0, 1, 2, 2, 2, 3, 4]), random.choice([0, 0, 1, 2, 2])
    amount, write = values.amount(column, places), amounts(column, places)
    outputs: dict[Writer, int] = {
        lambda number: fixed(number, places): 5,
        lambda number: fixed(number, kept): 4,
        lambda number: fixed(number, kept, ","): 3,
        lambda number: "-" * (number < 0) + "$" + fixed(abs(number), 2, ","): 2,
        lambda number: fixed(number, 2, ",").translate(_EUROPEAN): 1,
        lambda number: fixed(number, -1): 1,
        lambda number: fixed(number, places, "010"): 1,
        lambda number: str(int(number)): 1,
        lambda number: fixed(number * 100, max(places - 2, 0)): 1,
        lambda number: fixed(number / 1000, 1) + "k": 1,
        lambda number: _compact(number, 1): 2,
    }
    output = random.choices(list(outputs), list(outputs.values()))[0]
    source = column.pick("{0}|{0}|{0}|{0}|{0}|{0}|{1}: {0}|Total {0}|{1} ({0})")
    name = values.organisation(column)

    def row() -> tuple[str, str]:
        number = amount()
        return source.format(write(number), name()), output(number)

    return row


@messy
def expanding(column: Column) -> Job:
    """Writes out numbers like 1.2K, or turns measures into their smallest unit."""
    scales = column.pick("K:3 M:6 :0 B:9|M:6 K:3 B:9|k:3 :0 m:6|_kg:3 _g:0|_m:2 _cm:0|_million:6")
    usual, *rare = (pair.split(":") for pair in scales.split())
    scale = column.zipf([usual, *rare]) if column.chance(0.4) else column.rarely(usual, rare, 1)
    style = column.pick("||,")

    def row() -> tuple[str, str]:
        unit, power = scale()
        number = Decimal(column.random.randint(10, 999)).scaleb(-(power != "0"))
        cell = f"{number.normalize():f}{unit.replace('_', ' ')}"
        return cell, fixed(number.scaleb(int(power)), 0, style)

    return row
