"""Jobs that need arithmetic or knowledge. A program fits some of them only by chance."""

import base64
import codecs
import operator
import textwrap
import zlib
from bisect import bisect, bisect_left
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from synthmill.models.text.jobs.job import Job
from synthmill.models.text.messy import values
from synthmill.models.text.messy.column import Column, messy
from synthmill.models.text.messy.formats import amounts, day_forms, fixed, written
from synthmill.models.text.messy.records import TEXTS

_ANSWERS = "Yes/No|TRUE/FALSE|1/0|Y/N|OK/Check|pass/fail"
_BANDS = "Low/Medium/High|S/M/L/XL|F/D/C/B/A|1/2/3|Bronze/Silver/Gold|under/over|0%/5%/10%"
_SIDES = "credit/debit|down/up|loss/gain|early/late|No/Yes|old/new|FALSE/TRUE"
_UNITS = (
    "in/cm/2.54|mi/km/1.609344|lb/kg/0.45359237|kg/lb/2.20462262|m/ft/3.2808399|"
    "gal/l/3.785411784|oz/g/28.349523|km/mi/0.62137119|USD/EUR/0.9173|mph/kph/1.609"
)
_TWO_UNITS = (
    "12/{}'{}\"/2.54|12/{} ft {} in/1|16/{} lb {} oz/28.349523|60/{}h {}m/1|60/{}:{:02}/1|"
    "14/{} st {} lb/1|60/{} min {} s/1|24/{}d {}h/1"
)
_TOPICS = (
    "Billing/invoice/refund|Travel/taxi/hotel|Bug/crash/error|Account/password/login|"
    "Food/cafe/pizza|Urgent/asap/urgent|Shipping/delivery/parcel|Pay/salary/bonus"
)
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
        lambda a, b: fixed(a * (1 - b / 100), 2),
        lambda a, b: fixed(a * b * Decimal("1.2"), 2),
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
    """Applies a tax, a fee or a unit's factor to an amount."""
    random, places = column.random, column.random.choice([0, 1, 2, 2])
    amount, write = values.amount(column, places), amounts(column, places)
    if column.chance(0.4):
        old, new, size = column.pick(_UNITS).split("/")
    else:
        old, new, size = "", "", column.pick("1.2|1.08|1.19|0.85|12|0.075|2|0.5|1.8|1.0625|0.029")
    offset, kept = random.choice([0, 0, 0, 0, 0, 32, 5]) * (not old), random.choice([0, 1, 2, 2])
    source, output = column.pick("{}={}|{} {}={} {}|{}={} {}|{}{}={}{}").split("=")

    def row() -> tuple[str, str]:
        result = fixed((number := amount()) * Decimal(size) + offset, kept)
        return source.format(write(number), old).strip(), output.format(result, new).strip()

    return row


@messy
def dividing(column: Column) -> Job:
    """Writes an amount in a larger and a smaller unit, or reads it from them."""
    size, pattern, factor = column.pick(_TWO_UNITS).split("/")
    most, is_read = column.random.choice([3, 8, 30]) * int(size), column.chance(0.4)

    def row() -> tuple[str, str]:
        small = column.random.randint(int(size), most)
        total = fixed(small * Decimal(factor), 0)
        parts = divmod(small if is_read else int(fixed(int(total) / Decimal(factor), 0)), int(size))
        return (pattern.format(*parts), total) if is_read else (total, pattern.format(*parts))

    return row


@messy
def banding(column: Column) -> Job:
    """Labels an amount by its size or its sign, a date by its period, or two by their order."""
    random, places = column.random, column.random.choice([0, 0, 1, 2])
    kind = random.choices(["band", "sign", "period", "order"], [12, 2, 2, 3])[0]
    labels = column.pick(_BANDS if kind == "band" else _SIDES).split("/")
    draw: Callable[[], Any] = values.amount(column, places)
    write: Callable[[Any], str] = amounts(column, places)
    limits: list[Any] = [Decimal(f"{draw():.{random.choice([0, 0, 1])}e}") for _ in labels[1:]]
    if kind == "period" or (kind == "order" and column.chance(0.5)):
        draw, form = values.moment(column), day_forms(column)
        write = lambda at: written(at, form())  # noqa: E731
        limits = [datetime(draw().year, random.choice([1, 1, 4, 7]), 1)]
    place = random.choice([bisect, bisect, bisect_left])
    negatives = random.uniform(0.1, 0.5) * (kind == "sign")

    def row() -> tuple[str, str]:
        value = -draw() if column.chance(negatives) else draw()
        if kind == "order":
            return f"{write(value)}\t{write(other := draw())}", labels[value > other]
        return write(value), labels[place([0] if kind == "sign" else sorted(limits), value)]

    return row


@messy
def tagging(column: Column) -> Job:
    """Labels a free text by the keywords in it. Some labels have a second, rarer one."""
    random, text = column.random, column.random.choice(TEXTS)(column)
    topics = [each.split("/") for each in random.sample(_TOPICS.split("|"), random.randint(1, 4))]
    tags = [(word, own[0]) for own in topics for word in own[1 : random.choice([2, 2, 3])]]
    tag = column.zipf(random.sample([*tags, ("", column.pick("Other||General"))], len(tags) + 1))

    def row() -> tuple[str, str]:
        (word, label), words = tag(), f"{text()} {text()}".split()
        words.insert(random.randint(0, len(words)), word.title() if column.chance(0.2) else word)
        return " ".join(filter(None, words)), label

    return row


@messy
def fitting(column: Column) -> Job:
    """Masks, pads or shortens a text, whatever its length."""
    random, value = column.random, column.random.choice(TEXTS)(column)
    first, last = random.choice([(0, 4), (0, 4), (1, 0), (2, 2), (1, 1), (0, 3), (3, 0)])
    filler, width = column.pick("*|*|X|#"), len(value()) + random.randint(-3, 3)

    def masked(text: str, hides: Callable[[str], bool]) -> str:
        inner = range(first, len(text) - last)
        return "".join(filler if n in inner and hides(c) else c for n, c in enumerate(text))

    outputs: list[Callable[[str], str]] = [
        lambda text: masked(text, bool),
        lambda text: masked(text, str.isalnum),
        lambda text: masked(text, str.isdecimal),
        lambda text: text.ljust(width + 6, "."),
        lambda text: text if len(text) <= width else text[:width] + "...",
        lambda text: textwrap.shorten(text, max(width, 8), placeholder="..."),
    ]
    output = random.choice(outputs)
    return lambda: (text := value(), output(text))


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


def _next_month(at: datetime) -> datetime:
    return (at.replace(day=1) + timedelta(32)).replace(day=1)


@messy
def shifting(column: Column) -> Job:
    """Offsets, ages and fiscal periods of one date."""
    random, moment, form = column.random, values.moment(column), day_forms(column)
    days, first = random.choice([1, 7, 14, 30, 45, 90, -1]), random.choice([4, 7, 10])
    pattern, today = form(), datetime(2026, random.randint(1, 12), 15)
    outputs: list[Callable[[datetime], str]] = [
        lambda at: written(at + timedelta(days), pattern),
        lambda at: written(at - timedelta(at.weekday()), pattern),
        lambda at: written(_next_month(at) - timedelta(1), pattern),
        lambda at: f"FY{(at.year + (at.month >= first)) % 100} Q{(at.month - first) % 12 // 3 + 1}",
        lambda at: written(_next_month(at), pattern),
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
