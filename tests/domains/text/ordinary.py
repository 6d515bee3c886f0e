"""Seeded columns of the texts, numbers and dates that tables hold, each in a few layouts."""

import calendar
from random import Random

_WORDS = """Ada lovelace O'Neil it's McCoy José ÉMILE van St AB x9 3rd 7 40 2024 007 1,234.50 e a
    aa PAY-87 a.1b [x] (old) <b> a@b.org www.b.org/x getHTTPCode the of &amp; well-known"""
_GAPS = " ", " ", " ", ", ", ",", "-", "  ", ". ", "/", ": ", "\\"
NUMBERS = """{i}|{i}.{f}|{s}{i}.{f}|{s}{g}|{g}.{f}|${g}.{f}|{s}${i}|({g}.{f})|{i}.{f}-|−{i}|{i} kg
    |USD {s}{i}|{i}%|{e},{f}|{e},{f} €|{i},{f}|{u} {t},{f}|{i}.{f}K|${i}.{f}M|{i} bn
    |{i}e{s}{d}|.{f}|{l}| {i} |0{i}|No. {i}|SKU-{i}|{i};{i}|{i} x {i}.{f} cm|{i}:{i}
    |{i} {i}|Total: {s}{g} (net)|{i}'{t}|{i}{i}{i}{i}{i}|{i}.{f}{f}{f}{f}{f}"""
DATES = """{Y}-{mm}-{dd}|{m}/{d}/{Y}|{dd}.{mm}.{Y}|{m}/{d}/{y}|{y}-{mm}-{dd}|{Y}{mm}{dd}|{dd}{mm}{Y}
    |{y}{mm}{dd}|{d} {B} {Y}|{b} {d}, {Y}|{d}-{b}-{y}|{y} {b} {dd}|{B} {d}{th}, {Y}|{b} {Y}|{b}-{y}
    |{m}/{Y}|{m}/{d}|{B}|{Y}|{A}|{a}, {dd} {b} {Y} {HH}:{M}:{S} GMT|{a} {b} {d} {HH}:{M}:{S} CET {Y}
    |{Y}-{mm}-{dd}T{HH}:{M}:{S}Z|{Y}-{mm}-{dd} {HH}:{M}:{S}.{f}+0100|{m}/{d}/{Y} {H}:{M} {p}
    |{Y}{mm}{dd}{HH}{M}{S}|{Y}-{mm}-{dd} {HH}{M}|{H}:{M}|{H}:{M}:{S}|{H}{p}|{H}:{M} {pp}|{H}h{M}
    |{H}:{M} on {d} {b} {Y}|{Y}-W{w}|{Y}-W{w}-{u}|Q{q} {Y}|{Y}-{j}|{Y}{j}|{d} {fr} {Y}
    |{d} de {es} de {Y}|{Y}年{m}月{d}日|{HH}{M}|{H}{M}|{M}:{S}|{mm}{y}|1{n}|1{n}{j}|1{n}.{f}
    |4{Y}|4{Y}.{f}| {m}/{d}/{Y}|due {m}/{d}/{Y} (late)|{Y}-{mm}-{dd} {HH}:{M}:{S} INFO up
    |{m}/{d}/{Y} - {m}/{d}/{Y}|{Y} {m} {d}
    |the report of {B} was due on {d}/{m}/{Y} at {H}{p} in room {d}"""
_FRENCH = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"
_SPANISH = (
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"
)


class _Fields(dict):
    """Gives a new value each time that a field is asked for. Some of them are invalid."""

    def __init__(self, random):
        self.random = random

    def __missing__(self, name):
        random = self.random
        pick, below = random.choice, random.randrange
        size = below(10 ** pick([1, 1, 2, 3, 4, 7]))
        month, day, hour = below(1, 14), pick([below(1, 13), below(33), 29]), below(25)
        values = {
            "i": size,
            "f": pick(["5", "05", "50", "0", "005", "995", "125", below(1000)]),
            "s": pick(["", "-"]),
            "g": f"{size:,}",
            "e": f"{size:,}".replace(",", "."),
            "b": calendar.month_abbr[month % 13 or 5],
            "l": f"{below(1, 100)},{below(100):02},{below(1000):03}",
            "t": f"{below(1000):03}",
            "Y": pick([below(1901, 2100), 2024, 2020, 2000]),
            "y": f"{below(100):02}",
            "m": month,
            "mm": f"{month:02}",
            "d": day,
            "dd": f"{day:02}",
            "H": hour,
            "HH": f"{hour:02}",
            "M": f"{below(61):02}",
            "S": f"{below(61):02}",
            "B": calendar.month_name[month % 13 or 5],
            "th": pick(["st", "th"]),
            "A": pick(calendar.day_name),
            "a": pick(calendar.day_abbr),
            "p": pick(["AM", "PM", "pm"]),
            "pp": pick(["a.m.", "p.m."]),
            "w": f"{below(1, 53):02}",
            "u": below(1, 8),
            "q": below(1, 5),
            "j": f"{below(1, 366):03}",
            "n": f"{below(10**9):09}",
            "fr": pick(_FRENCH.split()),
            "es": pick(_SPANISH.split()),
        }
        return values[name]


def layouts(source):
    """The layouts that suit a program. For plain text there is just one."""
    listed = DATES if "read_date" in source else NUMBERS if "read_number" in source else ""
    return listed.replace("\n    ", "").split("|")


def rows(some_layouts, count, seed=0):
    random = Random(seed)

    def text():
        words = random.choices(_WORDS.split(), k=random.choice([0, 1, 1, 2, 2, 3, 4, 6]))
        return "".join(word + random.choice(_GAPS) for word in words)[: random.choice([-1, 99])]

    def cell():
        return random.choice(some_layouts).format_map(_Fields(random)) or text()

    return [(x := cell(), random.choice([x, text(), ""])) for _ in range(count)]
