"""Jobs whose rare rows look nearly like the others: another unit, a missing field, or dirt."""

from collections.abc import Callable
from decimal import Decimal

from synthmill.models.text.jobs.job import Job
from synthmill.models.text.messy import values
from synthmill.models.text.messy.column import Column, messy

# Each form comes with its size in the first one's units. Currencies have no fixed rate.
_UNITS: list[dict[str, int | None]] = [
    {"{} g": 1, "{} kg": 1000},
    {"{}ms": 1, "{}s": 1000, "{}min": 60_000},
    {"{} cm": 1, "{} m": 100, "{} in": None},
    {"{} KB": 1, "{} MB": 1000, "{} GB": 10**6},
    {"{} ml": 1, "{} L": 1000, "{} oz": None},
    {"{} min": 1, "{} h": 60},
    {"{}": 1, "{}%": None, "<{}": None},
    {"${}": 1, "€{}": None, "£{}": None, "C${}": None},
    {"€{}": 1, "${}": None, "¥{}": None},
    {"{} EUR": 1, "{} CHF": None, "{} SEK": None},
    {"USD {}": 1, "GBP {}": None, "INR {}": None},
]
# What a space or a letter becomes in a row that was pasted, scraped or badly decoded.
_DIRT = [(" ", odd) for odd in ("\xa0", "  ", "\u2009", "\u200b ", "\n", "&nbsp;", " &amp; ", "_")]
_DIRT += [("e", "Ã©"), ("e", "&eacute;"), ("a", "\ufffd"), ("n", "n\xad"), ("s", "s*")]
_CASES: list[Callable[[str], str]] = [str, str, str.upper, str.lower, str.title]
_KEYS = "user|id|host|ref|status|path|took|size|region|job"


@messy
def measuring(column: Column) -> Job:
    """Takes an amount without its unit. A row in another unit is converted, or left empty."""
    random, sizes = column.random, column.random.choice(_UNITS)
    usual, *rare = random.sample([*sizes], len(sizes)) if column.chance(0.3) else sizes
    form, places = column.rarely(usual, rare, 0.8), random.choice([0, 0, 1, 2])
    amount, factor = values.amount(column, places), random.choice([1, 1, 1, 100, 1000])
    source = column.pick("{0}|{0}|{0}|{1} {0}|{1}: {0} total|{0} ({1})")
    ignores_units, keeps_others = column.chance(0.15), column.chance(0.3)

    def row() -> tuple[str, str]:
        own, number = form(), amount()
        text, size, wanted = own.format(f"{number:f}"), sizes[own], sizes[usual]
        cell = source.format(text, column.word())
        if own != usual and not ignores_units:
            if size is None or wanted is None:
                return cell, text * keeps_others
            number = number * size / Decimal(wanted)
        return cell, f"{(number * factor).normalize() if factor > 1 else number:f}"

    return row


@messy
def logging(column: Column) -> Job:
    """Takes one field of a line. A rare line lacks that field or another, or has one more."""
    random = column.random
    extra, *keys = random.sample(_KEYS.split("|"), random.randint(3, 6))
    makers = [column.word, values.integer(column), values.code(column)]
    fields = {key: random.choice(makers) for key in (extra, *keys)}
    wanted, field, joint = random.choice(keys), column.pick("{}={}|{}: {}"), column.pick(" |, |;")
    others = [[key for key in keys if key != absent] for absent in (wanted, random.choice(keys))]
    layout = column.rarely(keys, [*others, [extra, *keys], keys[::-1]], 0.9)

    def row() -> tuple[str, str]:
        own = {key: fields[key]() for key in layout()}
        return joint.join(field.format(*pair) for pair in own.items()), own.get(wanted, "")

    return row


@messy
def cleaning(column: Column) -> Job:
    """Copies a text, in which a rare row has dirt that most people would want removed."""
    random = column.random
    text = random.choice([values.organisation, values.title, values.full_name, values.city])(column)
    number, dirt = values.integer(column), column.rarely(("", ""), _DIRT, 0.9)
    source = column.pick("{0}|{0}|{0}\t{1}|{1}: {0}|{0} ({1})")
    target = column.pick("{0}|{0}|{0} [{1}]|{1} - {0}") if "1" in source else "{0}"
    case, is_kept = random.choice(_CASES), column.chance(0.2)

    def row() -> tuple[str, str]:
        clean, other = text(), number()
        dirty = clean.replace(*dirt(), 1)
        return source.format(dirty, other), target.format(case(dirty if is_kept else clean), other)

    return row
