"""Other ways to write a number: bases, Roman numerals, words, fractions and exponents."""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import Literal
from unicodedata import normalize

from synthmill.domains.text.computed.functions import Examples, conversion

NUMBER = r"(?:(?<![\w.])-)?\d+(?:\.\d+)?"
ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}
SMALL = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
SMALL += ["eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"]
SMALL += ["eighteen", "nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}


def _bases(examples: Examples) -> Iterator[tuple[int]]:
    """Decimal digits read in any base, so for those the output has to show which."""
    texts, output = [text for text, _ in examples], examples[0][1]
    for base in 16, 2, 8:
        if base == 2 or not all(map(str.isdecimal, texts)):
            yield (base,)
        elif re.fullmatch("[0-7]{1,80}" if base == 8 else "[0-9]{1,80}", texts[0]):
            number = int(texts[0], base)
            yield from [(base,)] * (str(number) in output or f"{number:b}" in output)


@conversion("{0} read in base {1}", propose=_bases, invents=True)
def from_base(text: str, *, base: Literal[16, 2, 8]) -> int | None:
    digits = text.strip().removeprefix("#")
    return int(digits, base) if re.fullmatch(r"-?[0-9A-Za-z]{1,80}", digits) else None


def _bases_and_widths(examples: Examples) -> Iterator[tuple[int, int]]:
    padded = (word for *_, output in examples for word in re.findall(r"\b0[0-9A-Fa-f]+", output))
    widths = [1, 2, *(len(word) for word in padded)]
    yield from ((base, width) for width in widths for base in (16, 2, 8))


@conversion("{0} in base {1}, with {2} or more digits", propose=_bases_and_widths, invents=True)
def to_base(number: int, *, base: int, width: int) -> str:
    return format(number, {2: "b", 8: "o", 16: "x"}[base]).zfill(width)


def roman(number: int) -> str:
    letters = ""
    for numeral, value in ROMAN.items():
        count, number = divmod(number, value)
        letters += numeral * count
    return letters


@conversion("{0} as a Roman numeral", invents=True)
def to_roman(number: int) -> str | None:
    return roman(number) if 0 < number < 4000 else None


@conversion("{0} read as a Roman numeral", invents=True)
def from_roman(text: str) -> int | None:
    letters = text.strip().upper()
    number = sum(ROMAN[each] for each in re.findall("C[MD]|X[CL]|I[XV]|.", letters[:20]))
    return number if number and roman(number) == letters else None


def spelt(number: int, hyphen: str, link: str) -> str:
    for name, size in SCALES.items():
        if number >= size:
            rest = number % size
            tail = (link if rest < 100 else " ") + spelt(rest, hyphen, link) if rest else ""
            return f"{spelt(number // size, hyphen, link)} {name}{tail}"
    if number < 20:
        return SMALL[number]
    return TENS[number // 10 - 2] + (hyphen + SMALL[number % 10] if number % 10 else "")


@conversion("{0} in English words", invents=True)
def to_words(number: int, hyphen: Literal["-", " "], link: Literal[" ", " and "]) -> str | None:
    if abs(number) >= 10**15:
        return None
    return ("minus " if number < 0 else "") + spelt(abs(number), hyphen, link)


@conversion("{0} read as a number in English words", invents=True)
def from_words(text: str) -> int | None:
    words = [word for word in re.findall(r"[^\s,-]+", text.lower()) if word != "and"]
    total = group = 0
    for word in words[:40]:
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group += SMALL.index(word) if word in SMALL else 10 * (TENS.index(word) + 2)
    # Writing the number again refuses words in another order, such as "nineteen eighty".
    return total + group if spelt(total + group, " ", " ").split() == words else None


@conversion("the fraction in {0}", cost=20, invents=True)
def read_fraction(text: str) -> Decimal | None:
    plain = normalize("NFKC", re.sub("(?=[¼-¾⅐-⅞])", " ", text)).replace("⁄", "/")
    found = re.fullmatch(r"[^\d-]*(-?)(?:(\d+(?:\.\d+)?)[ -]*)??(?:(\d+) ?/ ?(\d+))?\D*", plain)
    if not found or not (found[2] or found[3]):
        return None
    number = Decimal(found[2] or 0) + Decimal(found[3] or 0) / Decimal(found[4] or 1)
    return round(-number if found[1] else number, 12)


def _if_listed(examples: Examples) -> Iterator[tuple[()]]:
    """A few numbers that every cell has are added one by one, since those may have groups."""
    counts = {len(re.findall(NUMBER, text)) for text, _ in examples}
    if len(counts) > 1 or min(counts) > 4:
        yield ()


@conversion("the sum of the numbers in {0}", propose=_if_listed, invents=True)
def sum_in(text: str) -> Decimal | None:
    """Commas separate the numbers, and don't group their digits."""
    numbers = re.findall(NUMBER, text)
    return sum(map(Decimal, numbers), Decimal(0)) if numbers else None


@conversion("{0} as a {1:bare} fraction", invents=True)
def to_fraction(number: Decimal, kind: Literal["plain", "mixed"]) -> str:
    """A number with many decimals stands for the nearest simple fraction, as 0.3333 for 1/3."""
    exact = abs(Fraction(number))
    near, places = exact.limit_denominator(100), -int(number.as_tuple().exponent)
    fraction = near if places > 3 and round(near, places) == exact else exact
    whole, rest = divmod(fraction, 1)
    text = f"{whole} {rest}" if kind == "mixed" and whole and rest else str(fraction)
    return "-" + text if number < 0 else text


def _exponent_forms(examples: Examples) -> Iterator[tuple[int, int, str]]:
    found = [re.search(r"\d\.?(\d*)([eE])([-+]?)(\d+)", output) for *_, output in examples]
    if all(found):
        counts = [len(each[1]) for each in found if each]
        for each in filter(None, found):
            for sign in dict.fromkeys([each[3].strip("-"), "+"]):
                form = each[2] + sign + "0" * len(each[4])
                yield max(counts), max(counts), form
                yield from ((min(counts) and 1, most, form) for most in (max(counts), 15))
                yield 0, 15, form


@conversion(
    "{0} with {1} to {2} decimals and an exponent like {3}", propose=_exponent_forms, invents=True
)
def scientific(number: Decimal, *, least: int, most: int, exponent: str) -> str:
    rounded = Context(prec=most + 1, rounding=ROUND_HALF_UP).normalize(number)
    power = rounded.adjusted()
    whole, _, decimals = f"{rounded.scaleb(-power):f}".partition(".")
    sign = "-" if power < 0 else "+" * ("+" in exponent)
    digits = f"{whole}.{decimals.ljust(least, '0')}".removesuffix(".")
    return digits + exponent[0] + sign + str(abs(power)).zfill(exponent.count("0"))
