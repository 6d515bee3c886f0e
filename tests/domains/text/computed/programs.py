"""A program for each operator that computes, with random constants and rows."""

import json
import re
from base64 import b64encode
from datetime import datetime, timedelta
from random import Random

from synthmill.domains.text.computed.library.notations import to_roman, to_words

_ROWS = 6
WORDS = ["oak", "Birch", "elder", "fir", "Yew", "ash", "larch", "Pine", "hornbeam", "sycamore"]
A, B = 'read_number(x, ".", 1)', 'read_number(y, ".", 1)'
DAY, OTHER_DAY = 'read_date(x, "mdy", "en", 1)', 'read_date(y, "mdy", "en", 1)'


def number(call, pattern="0.00"):
    return f'format_number({call}, "{pattern}")'


def date(call, pattern="{YYYY}-{MM}-{DD} {HH}:{mm}"):
    return f'format_date({call}, "{pattern}", "en")'


def amount(random):
    return f"{random.uniform(100, 9000):.2f}"


def count(random):
    return random.randint(100, 3999)


def words(random, separator=" "):
    return separator.join(random.sample(WORDS, random.randint(2, 7)))


def moment(random):
    return datetime(2020, 1, 1) + timedelta(minutes=random.randrange(2 * 10**6))


def day(random):
    return f"{moment(random):%Y-%m-%d}"


def stamp(random):
    return f"{moment(random):%Y-%m-%d %H:%M}"


def one_of(names):
    return lambda random: random.choice(names.split(", "))


def both(first, second=None):
    return lambda random: (first(random), (second or first)(random))


def person(random):
    title, suffix = random.choice(["Dr. ", "Mrs. ", "Prof. "]), random.choice([", Jr.", " III"])
    return title + " ".join(random.sample(WORDS, 2)).title() + suffix


def path(random):
    return words(random, "/") + random.choice(["", "/"])


def with_a_word(random):
    return (text := words(random)), random.choice(text.split())


# For each operator: a program, and what makes a row. Its constants are written <one|another>.
PROGRAMS = {
    "add": (number(f'add({A}, <137|"2.75">)'), amount),
    "subtract": (number(f"subtract(<10000|360>, {A})"), amount),
    "significant": (
        number(f"significant(divide({A}, {B}), <3|4>)", "0.*"),
        both(amount, lambda r: str(r.randint(11, 99) ** r.randint(1, 4))),
    ),
    "convert": (number(f'convert({A}, <"mi"|"ft">, <"km"|"m">)'), amount),
    "shift_date": (date(f'shift_date({DAY}, <75|-3>, <"day"|"month">)'), stamp),
    "time_between": (
        number(f'time_between({DAY}, {OTHER_DAY}, <"day"|"workday">)', "0"),
        both(day),
    ),
    "with_time": (
        date(f"with_time({DAY}, {OTHER_DAY})", "{unix}"),
        both(day, lambda r: f"{moment(r):%H:%M}"),
    ),
    "to_zone": (date(f'to_zone({DAY}, <"UTC">, <"Europe/Berlin"|"America/Denver">)'), stamp),
    "below": (f'if({A} < <5000|4000>, "low", "high")', amount),
    "from_base": (number("from_base(x, <16>)", "0"), lambda r: f"{count(r):#x}"),
    "to_base": (f"to_base({A}, <2|16>, <12>)", count),
    "from_roman": (number("from_roman(x)", "0"), lambda r: to_roman(count(r))),
    "to_roman": (f"to_roman({A})", count),
    "from_words": (number("from_words(x)", "0"), lambda r: to_words(count(r), "-", " ")),
    "to_words": (f'to_words({A}, <"-"|" ">, <" "|" and ">)', count),
    "read_fraction": (number("read_fraction(x)"), lambda r: f"{count(r)} {r.randint(1, 3)}/4"),
    "to_fraction": (f'to_fraction({A}, <"plain"|"mixed">)', lambda r: (2 * count(r) + 1) / 8),
    "scientific": (f'scientific({A}, <2>, <2>, <"E+00">)', amount),
    "sum_in": (
        number("sum_in(x)"),
        lambda r: ";".join(amount(r) for _ in range(r.randint(2, 7))),
    ),
    "read_duration": (number("read_duration(x)", "0"), lambda r: f"{moment(r):%Hh %Mm}"),
    "format_duration": (
        f'format_duration({A}, <"{{h}}h {{m}}m {{s}}s">, <"s">, <"skip">)',
        lambda r: count(r) * 3,
    ),
    "read_bytes": (
        number("read_bytes(x, <1024|1000>)", "0"),
        lambda r: f"{count(r)} {r.choice('KMG')}B",
    ),
    "format_bytes": (
        f'format_bytes({A}, <1024|1000>, <"0.0 KB">)',
        lambda r: count(r) ** r.randint(2, 3),
    ),
    "minutes_to_utc": (
        date(f'shift_date({DAY}, minutes_to_utc(x), <"minute">)'),
        lambda r: f"{moment(r):%Y-%m-%dT%H:%M:%S}{r.randint(-9, 9):+03}:30",
    ),
    "character_count": (number("character_count(x)", "0"), words),
    "word_count": (number("word_count(x)", "0"), words),
    "item_count": (number('item_count(x, <";">)', "0"), lambda r: words(r, "; a ")),
    "mask": ('mask(x, <0|1>, <2|4>, <"*"|"#">, <"all"|"alphanumeric">)', words),
    "pad": ('pad(x, <10|12>, <"."|"_">, <"left"|"right">)', one_of(", ".join(WORDS))),
    "truncate": ('truncate(x, <23>, <20>, <"...">)', words),
    "with_affix": ('with_affix(x, <"/">, <"end">)', path),
    "without_affix": ('without_affix(x, <"/">, <"end">)', path),
    "bare_name": ("bare_name(x)", person),
    "name_title": ("name_title(x)", person),
    "name_suffix": ("name_suffix(x)", person),
    "translate": ('translate(x, <"ACGT">, <"TGCA">)', lambda r: "".join(r.choices("ACGT", k=9))),
    "backwards": ("backwards(x)", words),
    "replace_part": ('replace_part(x, y, <""|"?">)', with_a_word),
    "join_filled": (
        'join_filled(<"-"|", ">, x, y, z)',
        lambda r: tuple(r.sample([*r.sample(WORDS, 3), ""], 3)),
    ),
    "json_field": (
        'json_field(x, <"a.0.b"|"c">)',
        lambda r: json.dumps({"a": [{"b": words(r)}], "c": words(r)}),
    ),
    "url_decode": ('url_decode(x, <" "|"+">)', lambda r: words(r, "%C3%A9+")),
    "url_parameter": (
        'url_parameter(x, <"q"|"to">)',
        lambda r: f"/s?q={words(r, '%26+')}&to={words(r, '+%3D')}",
    ),
    "url_encode": ('url_encode(x, <"value"|"path"|"form">)', lambda r: words(r, "é /")),
    "from_base64": ("from_base64(x)", lambda r: b64encode(words(r).encode()).decode()),
    "to_base64": ("to_base64(x)", words),
    "html_escape": ("html_escape(x)", lambda r: words(r, r.choice([" & ", " < ", ' " ']))),
    "digest": ('digest(x, <"md5"|"sha1">)', words),
    "country": (
        'country(x, <"code"|"code3">)',
        one_of("Germany, Japan, Chile, Sweden, Spain, Algeria, Croatia, Portugal"),
    ),
    "subdivision": (
        'subdivision(x, <"US">, <"code"|"iso">)',
        one_of("Texas, Maine, Arizona, Nevada, Vermont, Kansas, Alaska, Iowa"),
    ),
    "currency": ('currency(x, <"name">)', one_of("CHF, USD, JPY, SEK, GBP, INR, MXN, PLN")),
    "language": ('language(x, <"name">)', one_of("de, es, ja, sv, nl, pl, zh, cs")),
}
CONSTANT = re.compile(r"<(?! )(.*?)>")


def drawn(operators, seed):
    """A program's text, and rows for it."""
    random, (template, make) = Random(f"{operators} {seed}"), PROGRAMS[operators]
    rows = dict.fromkeys(make(random) for _ in range(_ROWS))
    source = CONSTANT.sub(lambda found: random.choice(found[1].split("|")), template)
    return source, [row if isinstance(row, tuple) else (str(row),) for row in rows]
