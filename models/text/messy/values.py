"""Samplers of field values, with the oddities that real values have."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import count
from string import ascii_uppercase

from synthmill.models.text.messy.column import Column, Sampler

_STATES = (
    "CA=California|TX=Texas|FL=Florida|OH=Ohio|IL=Illinois|GA=Georgia|WA=Washington|"
    "CO=Colorado|MI=Michigan|AZ=Arizona|OR=Oregon|UT=Utah|VA=Virginia|NY=New York|ME=Maine|"
    "NC=North Carolina|NV=Nevada|NJ=New Jersey|AL=Alabama|DC=District of Columbia"
)
STATES = dict(pair.split("=") for pair in _STATES.split("|"))
_HOLE = re.compile(r"%[wWFLC]|[#@^]")


def spelled(column: Column, form: Sampler[str]) -> Sampler[str]:
    """Fills forms: `%w` a word, `%W` with a capital, `%C` in capitals, `%F` and `%L` a first and
    a last name, `#` a digit, `^` a digit but zero, and `@` a capital."""
    choice = column.random.choice
    holes: dict[str, Sampler[str]] = {
        "%w": lambda: column.word().lower(),
        "%W": lambda: column.word().capitalize(),
        "%C": lambda: column.word().upper(),
        "%F": lambda: column.first_name(),
        "%L": lambda: column.last_name(),
        "#": lambda: choice("0123456789"),
        "^": lambda: choice("123456789"),
        "@": lambda: choice(ascii_uppercase),
    }
    return lambda: _HOLE.sub(lambda hole: holes[hole[0]](), form())


def text(column: Column, usual: str, rare: str = "", natural: str = "") -> Sampler[str]:
    """Values of one of the `usual` forms. The `natural` forms vary a regular column too."""
    first, others = column.pick(usual), natural.split("|") if natural else []
    others = column.random.sample(others, column.random.randint(0, len(others)))
    common = column.zipf([first, first, *others])
    odd = column.rarely("", rare.split("|") if rare else [], 0.4)
    return spelled(column, lambda: odd() or common())


def first_name(column: Column) -> Sampler[str]:
    return text(column, "%F", "%F %F|@.|@.@.|%F-%F|D'%F", "%F|%F|%F|José|Zoë|%F-%F")


def last_name(column: Column) -> Sampler[str]:
    rare = "van %L|de la %L|%L %L|von %L|St. %L|Van Der %L|al-%L|Mac%L"
    return text(column, "%L", rare, "%L|%L|%L|%L|%L-%L|O'%L|Mc%L|Muñoz|Ng")


def full_name(column: Column) -> Sampler[str]:
    rare = "%F %L, Jr.|%F|Dr. %F %L|%F (%F) %L|%F & %F %L|@. @. %L|%F van der %L|%F %L III"
    return text(column, "%F %L", rare, "%F %L|%F @. %L|%F %L-%L|%F O'%L|%F %F %L|%F Mc%L")


def organisation(column: Column) -> Sampler[str]:
    rare = "%L, Inc.|%L, %L & %L|%L (UK) Ltd|^M %W|%L - %W|%W.com|@&@|%L/%L|%C %C|%L Co.|e%W"
    natural = "%L %W Group|%L|%L & Sons|%L's %W|Bank of %L|@@@ %W|%L-%L|%W %W %W LLC"
    return text(column, "%L %W|%W %W|%L %W Ltd|%L", rare, natural)


def title(column: Column) -> Sampler[str]:
    rare = (
        '%W: %W %W|%W, %W and %W|%W (%W)|The "%W" %W|%W - %W|^### %W|%W?|%W!|%W/%W|%C|%W, The|'
        "%W Vol. ^|%W [%w]|%W & %W|Mr. %L|^#% %W|%W – %W|Café %W|(%W) %W|%W; %w|^###"
    )
    natural = "%W|%W %W %W|The %W of %W|%L's %W|%W ^|%W-%W %W|A %W in the %W %W"
    return text(column, "%W %W|%W %w %w|The %W", rare, natural)


def city(column: Column) -> Sampler[str]:
    rare = "St. %F|%L-%L|%L upon %L|Coeur d'%F|%L (%W)|São %F|Ft. %L|Lake %F Heights"
    return text(column, "%Lton|%Lville|%L", rare, "%Lburg|%L|San %F|New %L|%L City|%Lfield")


def message(column: Column) -> Sampler[str]:
    rare = "%W: %w %w|%W %w, %w %w|%W %w (%w ^#)|%W '%w' %w|%W %w=^#|%W - %w|%W [%w]|%W /%w/%w"
    return text(column, "%W %w %w|%w %w", rare, "%W %w|%W %w %w %w %w|%W %w ^## %w|%W")


def category(column: Column) -> Sampler[str]:
    return column.some(
        column.random.choice(
            [
                "Sales|Finance|Legal|Marketing|Support|IT|Human Resources|R&D|Operations",
                "open|closed|pending|shipped|cancelled|on hold|in-progress",
                "Red|Blue|Black|White|Green|Navy Blue|Off-White|Black/Red",
                "North|South|East|West|Central|North East|EMEA",
            ]
        )
    )


def integer(column: Column, digits: int = 0) -> Sampler[str]:
    """Whole numbers: a counter, numbers of one length, or numbers of any length."""
    random, digits = column.random, digits or column.random.randint(1, 6)
    if column.chance(0.15) and digits > 1:
        counter = count(random.choice([1, 10 ** (digits - 1), 10**digits - 60]))
        return lambda: str(next(counter))
    if column.chance(0.5):
        return lambda: str(int(10 ** random.uniform(0, digits)))
    length = column.rarely(digits, [digits + 1, max(digits - 1, 1)], 0.4)
    return lambda: str(random.randrange(10 ** ((own := length()) - 1), 10**own))


def code(column: Column) -> Sampler[str]:
    usual = column.pick("@@####|@###|######|@@@-###|^#@##|00####|@@##@@@|##-####|^#######")
    return text(column, usual, f"{usual}@|{usual}#|{usual}-^|@{usual}|{usual[:-1]}|{usual}/@")


def host(column: Column) -> Sampler[str]:
    rare = "%w.co.uk|%w.%w.com|%w-%w.com|%w^#.net|%w.%w.ac.jp|%w.museum"
    return text(column, "%w.com", rare, "%w.org|%w%w.com|%w.io|%w.net|%w.de")


def amount(column: Column, places: int, signed: bool = True) -> Sampler[Decimal]:
    """Log-normal amounts, with rare ones that are negative, zero, round, tiny or huge."""
    random = column.random
    middle, spread = random.uniform(0.8, 5), random.choice([0.1, 0.25, 0.5, 0.9])
    rare: list[Callable[[float], float]] = [
        lambda size: 0,
        lambda size: size * 1000,
        lambda size: size % 1,
        lambda size: round(size, -1),
    ]
    if signed:
        rare += [lambda size: -size] * 2
    change = column.rarely(lambda size: size, rare, 0.6)
    return lambda: Decimal(f"{change()(10 ** random.gauss(middle, spread)):.{places}f}") + 0


def moment(column: Column) -> Sampler[datetime]:
    """Times over days or decades, either round the clock or mostly in office hours."""
    random = column.random
    year, days = random.choice([(2024, 20), (2023, 200), (2021, 900), (2005, 7000), (1972, 18000)])
    start = datetime(year, random.randint(1, 12), 1)
    hours = column.rarely(random.choice([(0, 24), (0, 24), (8, 18), (13, 23)]), [(0, 24)])

    def sample() -> datetime:
        day, hour = random.randrange(days), random.randrange(*hours())
        return start + timedelta(days=day, hours=hour, seconds=random.randrange(3600))

    return sample
