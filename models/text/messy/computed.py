"""Jobs that need arithmetic or knowledge, so that a text program fits them mostly by chance."""

import base64
import codecs
import operator
import zlib
from bisect import bisect
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from urllib.parse import quote

from synthmill.models.text.jobs.job import Job
from synthmill.models.text.messy import values
from synthmill.models.text.messy.column import Column, messy
from synthmill.models.text.messy.formats import amounts, day_forms, fixed, written
from synthmill.models.text.messy.records import TEXTS

_ANSWERS = "Yes/No|TRUE/FALSE|1/0|Y/N|OK/Check|pass/fail"
_BANDS = "Low/Medium/High|S/M/L/XL|F/D/C/B/A|1/2/3|Bronze/Silver/Gold|under/over|0%/5%/10%"
_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|"
    "fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "||twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ROMAN = "|I|II|III|IV|V|VI|VII|VIII|IX"
_COUNTRIES = (
    "France/FR/FRA/Paris/EUR/+33|Germany/DE/DEU/Berlin/EUR/+49|Italy/IT/ITA/Rome/EUR/+39|"
    "Brazil/BR/BRA/Brasília/BRL/+55|Canada/CA/CAN/Ottawa/CAD/+1|India/IN/IND/New Delhi/INR/+91|"
    "Japan/JP/JPN/Tokyo/JPY/+81|Spain/ES/ESP/Madrid/EUR/+34|Mexico/MX/MEX/Mexico City/MXN/+52|"
    "China/CN/CHN/Beijing/CNY/+86|Norway/NO/NOR/Oslo/NOK/+47|Kenya/KE/KEN/Nairobi/KES/+254|"
    "Australia/AU/AUS/Canberra/AUD/+61|Austria/AT/AUT/Vienna/EUR/+43|Peru/PE/PER/Lima/PEN/+51|"
    "United Kingdom/GB/GBR/London/GBP/+44|Switzerland/CH/CHE/Bern/CHF/+41|"
    "Poland/PL/POL/Warsaw/PLN/+48|Egypt/EG/EGY/Cairo/EGP/+20|Sweden/SE/SWE/Stockholm/SEK/+46"
)


@messy
def combining(column: Column) -> Job:
    """Arithmetic on two numbers, or a comparison of them."""
    random, places = column.random, column.random.choice([0, 0, 1, 2])
    yes, no = column.pick(_ANSWERS).split("/")
    amount, write = values.amount(column, places, signed=False), amounts(column, places)
    outputs: list[Callable[[Decimal, Decimal], str]] = [
        lambda a, b: fixed(a + b, places),
        lambda a, b: fixed(a - b, places),
        lambda a, b: fixed(a * b, places),
        lambda a, b: fixed(a / b, 2) if b else "",
        lambda a, b: fixed(100 * (b - a) / a, 0) + "%" if a else "",
        lambda a, b: fixed((a + b) / 2, 1),
        lambda a, b: fixed(max(a, b), places),
        lambda a, b: yes if a > b else no,
    ]
    output = random.choice(outputs[:3] + outputs)
    count = column.zipf([Decimal(each) for each in (1, 2, 3, 0, 4, 5, 10, 12)])
    is_count, joint = column.chance(0.4), column.pick("\t|\t|\t|\t| x | / |, ")

    def row() -> tuple[str, str]:
        a, b = amount(), count() if is_count else amount()
        return write(a) + joint + (str(b) if is_count else write(b)), output(a, b)

    return row


@messy
def converting(column: Column) -> Job:
    """Applies a tax or a unit's factor to an amount, or labels it by its size or its sign."""
    random, places = column.random, column.random.choice([0, 1, 2, 2])
    amount, write = values.amount(column, places), amounts(column, places)
    factor = Decimal(column.pick("1.2|1.08|1.19|0.85|2.54|1.609|0.4536|12|0.075|2|0.5|1.8"))
    offset, kept = random.choice([0, 0, 0, 0, 32, 5]), random.choice([0, 1, 2, 2])
    labels = column.pick(_BANDS).split("/")
    limits = sorted(Decimal(f"{amount():.1e}") for _ in labels[1:])
    up, down = column.pick("credit/debit|up/down|gain/loss|CR/DR").split("/")
    kind = random.choices(["factor", "band", "sign"], [5, 4, 1])[0]
    negatives = random.uniform(0.1, 0.5) * (kind == "sign")

    def row() -> tuple[str, str]:
        number = -amount() if column.chance(negatives) else amount()
        if kind == "factor":
            return write(number), fixed(number * factor + offset, kept)
        label = labels[bisect(limits, number)] if kind == "band" else down if number < 0 else up
        return write(number), label

    return row


@messy
def spanning(column: Column) -> Job:
    """The time between two dates or two times of day."""
    random, moment = column.random, values.moment(column)
    if column.chance(0.35):
        form = column.forms("{HH}:{mm}|{h}:{mm} {AM}", "{H}:{mm}", 0.1)
        step, most = timedelta(minutes=random.choice([1, 15, 30])), random.choice([8, 20, 40])
        output = column.pick("{minutes}|{hours}:{rest:02}|{hours}h {rest}m|{minutes} min")
    else:
        form, step, most = day_forms(column), timedelta(1), random.choice([7, 30, 400, 9000])
        output = column.pick("{years}|{months}" if most > 400 else "{days}|{days} days|{weeks}")
    joint = column.pick("\t|\t|\t| - | to ")

    def row() -> tuple[str, str]:
        start, span, own = moment(), step * random.randint(1, most), form()
        end, minutes = start + span, span.seconds // 60
        months = (end.year - start.year) * 12 + end.month - start.month - (end.day < start.day)
        sizes = {"minutes": minutes, "hours": minutes // 60, "rest": minutes % 60}
        sizes |= {"days": span.days, "weeks": span.days // 7}
        sizes |= {"months": months, "years": months // 12}
        return written(start, own) + joint + written(end, own), output.format(**sizes)

    return row


@messy
def shifting(column: Column) -> Job:
    """Offsets, ages and fiscal periods of one date."""
    random, moment, form = column.random, values.moment(column), day_forms(column)
    days, first = random.choice([1, 7, 14, 30, 45, 90, -1]), random.choice([4, 7, 10])
    pattern, today = form(), datetime(2026, random.randint(1, 12), 15)
    outputs: list[Callable[[datetime], str]] = [
        lambda at: written(at + timedelta(days), pattern),
        lambda at: written(at - timedelta(at.weekday()), pattern),
        lambda at: written((at.replace(day=1) + timedelta(32)).replace(day=1), pattern),
        lambda at: f"FY{at.year + (at.month >= first)}",
        lambda at: f"Q{(at.month - first) % 12 // 3 + 1}",
        lambda at: f"{(year := at.year - (at.month < first))}/{(year + 1) % 100:02}",
        lambda at: str(today.year - at.year - ((today.month, today.day) < (at.month, at.day))),
        lambda at: str((today.date() - at.date()).days),
        lambda at: str((at - datetime(1899, 12, 30)).days),
        lambda at: "Weekend" if at.weekday() > 4 else "Weekday",
        lambda at: ("Winter", "Spring", "Summer", "Autumn")[at.month % 12 // 3],
    ]
    output = random.choice(outputs[:1] + outputs)
    return lambda: (written(at := moment(), form()), output(at))


@messy
def measuring(column: Column) -> Job:
    """Counts, checks and encodings of a text."""
    value, limit = column.random.choice(TEXTS)(column), column.random.randint(6, 16)
    yes, no = column.pick(_ANSWERS).split("/")
    outputs: list[Callable[[str], str]] = [
        lambda text: str(len(text)),
        lambda text: str(len(text.split())),
        lambda text: str(sum(map(str.isalpha, text))),
        lambda text: yes if len(text) > limit else no,
        lambda text: text[::-1],
        lambda text: " ".join(sorted(text.split())),
        lambda text: f"{text}-{sum(map(ord, text)) % 10}",
        lambda text: f"{zlib.crc32(text.encode()):08x}",
        lambda text: base64.b64encode(text.encode()).decode(),
        lambda text: codecs.encode(text, "rot13"),
        quote,
    ]
    output = column.random.choice(outputs[:2] + outputs)
    return lambda: (text := value(), output(text))


def _roman(number: int) -> str:
    numerals = _ROMAN.split("|")
    return "M" * (number // 1000) + "".join(
        numerals[number // unit % 10].translate(str.maketrans("IVX", letters))
        for unit, letters in ((100, "CDM"), (10, "XLC"), (1, "IVX"))
    )


def _in_words(number: int) -> str:
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = f" {_in_words(number % size)}" if number % size else ""
            return f"{_in_words(number // size)} {name}{rest}"
    if number < 20:
        return _SMALL.split("|")[number]
    rest = f"-{_in_words(number % 10)}" if number % 10 else ""
    return _TENS.split("|")[number // 10] + rest


@messy
def renumbering(column: Column) -> Job:
    """Writes a whole number in another notation, or computes another from it."""
    value, size = values.integer(column, column.random.randint(2, 3)), column.random.randint(2, 12)
    notations: list[Callable[[int], str]] = [_roman, _in_words, hex, "{:X}".format, "{:b}".format]
    functions: list[Callable[[int], str]] = [
        lambda number: str(number + 1),
        lambda number: str(number % size),
        lambda number: str(-(-number // size)),
        lambda number: "odd" if number % 2 else "even",
        lambda number: str(sum(map(int, str(number)))),
    ]
    output = column.random.choice(notations + functions)
    order = -1 if output in notations and column.chance(0.35) else 1
    label = column.pick("{}|{}|{}|{}|Part {}|No. {}|Row {}")
    result = column.random.choice(["{}", label])

    def row() -> tuple[str, str]:
        before, after = (number := value(), output(int(number)))[::order]
        return label.format(before), result.format(after)

    return row


@messy
def knowing(column: Column) -> Job:
    """Looks up a fact about a state or a country, which the row doesn't hold."""
    countries = [tuple(each.split("/")) for each in _COUNTRIES.split("|")]
    table = countries if column.chance(0.6) else list(values.STATES.items())
    entry, key = column.zipf(column.random.sample(table, len(table))), column.random.randrange(2)
    wanted = column.random.choice([at for at in range(len(table[0])) if at != key])
    pair, city = operator.itemgetter(key, wanted), values.city(column)
    source, output = column.pick("{0}={0}|{0}={0}|{1}, {0}={0}|{1}, {0}={1}, {0}").split("=")

    def row() -> tuple[str, str]:
        (known, fact), place = pair(entry()), city()
        return source.format(known, place), output.format(fact, place)

    return row
