"""Quantities that are written with their units: lengths of time, and sizes in bytes."""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations, product
from typing import Literal

from synthmill.domains.text.computed.functions import Examples, conversion

SECONDS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
DURATION_PART = r"(\d+(?:\.\d+)?) ?(ms|[wdhms]|(?:we{,2}k|day|h(?:ou)?r|min(?:ute)?|sec(?:ond)?)s?)"
PREFIXES = "KMGTP"


@conversion("the seconds in the duration {0}", cost=20, invents=True)
def read_duration(text: str) -> Decimal | None:
    """Reads forms such as 1:02:05, 2:05, 1h 30m and PT1H30M. Months have no fixed length."""
    text = text.strip().lower()
    part = rf"(?<![\d.]){DURATION_PART}(?![a-su-z])"
    clock = r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)"
    rest = re.sub(part, "", text)
    found = re.search(rf"(?<![\d:]){clock}", rest)
    rest = rest.replace(found[0], "", 1) if found else rest
    if rest == text or re.search(r"\d|[ap]\.?m\b", rest) or re.match(r"-?p[^t]*m", text):
        return None
    amounts = re.findall(part, text)
    amounts += zip(found.groups("0"), "hms", strict=True) if found else []
    seconds = Decimal(0)
    for amount, unit in amounts:
        seconds += Decimal(amount) / 1000 if unit == "ms" else Decimal(amount) * SECONDS[unit[0]]
    return -seconds if text.startswith("-") else seconds


def _duration_patterns(examples: Examples) -> Iterator[tuple[str, str, str]]:
    """Takes the output with the most numbers, and tries each run of units for them."""
    runs = [re.search(r"\d+(?:\D{1,12}\d+){0,3}(?: ?[^\W\d]+|[\"″])?", o) for *_, o in examples]
    texts = [re.split(r"(\d+)", run[0] if run else "") for run in runs]
    parts = max(texts, key=len)
    count, fullest = len(parts) // 2, [text for text in texts if len(text) == len(parts)]
    labels = [gap.strip().lower()[:1] for gap in parts[2:-1:2]]
    for units in combinations("dhms", count) if count > 1 else ():
        are_labelled = all(
            own in (unit, ":", "'", "′") for own, unit in zip(labels, units, strict=False)
        )
        if are_labelled and "".join(units) in "dhms":
            fields = list(parts)
            for place, unit in zip(range(1, len(parts), 2), units, strict=True):
                is_padded = any(re.match(r"0\d", text[place]) for text in fullest)
                fields[place] = "{" + unit * (1 + (is_padded or parts[place - 1] == ":")) + "}"
            yield from product(["".join(fields)], "smh", ["keep", "skip"])


@conversion("the duration {0}, written like {1}", cost=26, propose=_duration_patterns, invents=True)
def format_duration(
    number: Decimal, *, pattern: str, unit: Literal["s", "m", "h"], zeros: Literal["keep", "skip"]
) -> str:
    """`unit` is that of the number. With `skip`, a unit that counts zero is left out."""
    fields = re.findall(r"\{(([dhms])\2?)\}([^{]*)", pattern)
    step = SECONDS[fields[-1][1]]
    left = int((abs(number) * SECONDS[unit] / step).to_integral_value(ROUND_HALF_UP)) * step
    text = ""
    for name, letter, label in fields:
        count, left = divmod(left, SECONDS[letter])
        if count or zeros == "keep" or (not text and letter == fields[-1][1]):
            text += str(count).zfill(len(name)) + label
    return ("-" if number < 0 else "") + text.rstrip(" ,")


@conversion("the bytes in {0}, at {1} to a kilobyte", cost=20, invents=True)
def read_bytes(text: str, kilo: Literal[1024, 1000]) -> Decimal | None:
    size = r"(\d*\.?\d+) ?(?:([KMGTP])(I?)B?|B|BYTES?)?"
    if not (found := re.fullmatch(size, text.strip().upper())):
        return None
    power = PREFIXES.index(found[2]) + 1 if found[2] else 0
    return Decimal(found[1]) * Decimal(1024 if found[3] else kilo) ** power


def _byte_patterns(examples: Examples) -> Iterator[tuple[int, str]]:
    found = [re.search(r"\d\.?(\d*)( ?)([kKMGTP])(i?B)", output) for *_, output in examples]
    if sizes := [each for each in found if each]:
        count, (_, space, _, rest) = max(len(each[1]) for each in sizes), sizes[0].groups()
        letter = "k" if any(each[3] == "k" for each in sizes) else "K"
        for kilo, digit in product((1024, 1000), "0#"):
            yield kilo, f"0.{digit * count}".removesuffix(".") + space + letter + rest


@conversion(
    "{0} bytes, written like {2} at {1} to a kilobyte", propose=_byte_patterns, invents=True
)
def format_bytes(number: Decimal, *, kilo: int, pattern: str) -> str | None:
    if not (found := re.fullmatch(r"0\.?(0*|#*)( ?)([kK])(i?B)", pattern)) or number < 0:
        return None
    decimals, space, letter, rest = found.groups()
    for power, prefix in enumerate(["", letter, *PREFIXES[1:]]):  # noqa: B007
        unit = Decimal(1).scaleb(-len(decimals) if power else 0)
        size = (number / kilo**power).quantize(unit, ROUND_HALF_UP)
        if size < kilo:
            break
    return (
        f"{size.normalize() if '#' in decimals else size:f}{space}{prefix}{rest if power else 'B'}"
    )


@conversion("the minutes from the time in {0} to UTC", cost=16, invents=True)
def minutes_to_utc(text: str) -> int | None:
    """Reads the offset after a time, such as +02:00 or Z."""
    found = re.search(
        r":\d\d(?:\.\d+)? ?(?:Z|(?:UTC|GMT)?([-+])(\d\d):?(\d\d)?|UTC|GMT)(?!\w)", text
    )
    if not found:
        return None
    minutes = 60 * int(found[2] or 0) + int(found[3] or 0)
    return minutes if found[1] == "-" else -minutes
