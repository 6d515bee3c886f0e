"""Jobs that reformat numbers, round them, scale them, or put them in ranges."""

from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, ROUND_UP, Decimal
from random import Random

from faker import Faker

from synthmill.models.text.jobs.job import Job, framed, mixed

_MODES = {ROUND_HALF_UP: 12, ROUND_FLOOR: 2, ROUND_CEILING: 2, ROUND_DOWN: 2, ROUND_UP: 1}
_STEPS = {"1": 6, "5": 3, "2.5": 0.5, "2": 0.3}

Writer = Callable[[Decimal], str]


def numbering(random: Random, fake: Faker) -> Job:
    digits = random.choice([0, 1, 2, 2, 3, 3, 4, 5, 6])
    places = random.choice([0, 0, 1, 2, 2, 3, 4])
    places = places if digits > 1 else max(places, 2)
    spread, negatives = random.choice([0, 1, 1, 2]), random.choice([0, 0, 0.3])
    is_ragged = places > 0 and random.random() < 0.5
    forms = ["{:f}"] * 14 + ["{:,f}", "${:,f}", "{:f} kg", "{:f}%", "EUR {:f}", "{:06f}"]
    form = mixed(random, forms, 0.1)
    maker = random.choices([_formatting, _rounding, _scaling, _binning], [5, 6, 2, 2])[0]
    write = maker(random, digits, places)

    def row() -> tuple[str, str]:
        own = random.randint(0, places + 1) if is_ragged else places
        size = max(digits - random.randint(0, spread), 0) + own
        number = Decimal(random.randrange(1, 10 ** max(size, 1))).scaleb(-own)
        number = -number if random.random() < negatives else number
        return form().format(number), write(number)

    return framed(random, fake, row)


def _formatting(random: Random, digits: int, places: int) -> Writer:
    decimals = random.choice([0, 1, 2, 2, 2, 3, 4] if places else [0, 0, 2])
    style = random.choice(["", "", "", ",", ",", f"0{digits + 1 + decimals}", f"{digits + 5}"])
    label = random.choice(["{}"] * 6 + ["${}", "{} USD", "{}%"])
    style = random.choice([style, ","]) if "$" in label else style
    step = Decimal(1).scaleb(-decimals)
    if random.random() < 0.25:  # Only the whole part changes.
        whole = random.choice([",", f"0{digits + 1}", f"0{digits + 2}"])
        return lambda number: _sign(number) + f"{abs(int(number)):{whole}}" + _fraction(number)
    return lambda number: label.format(f"{_rounded(number, step, ROUND_HALF_UP):{style}f}")


def _sign(number: Decimal) -> str:
    return "-" * (number < 0)


def _fraction(number: Decimal) -> str:
    return "".join(f"{number:f}".partition(".")[1:])


def _rounding(random: Random, digits: int, places: int) -> Writer:
    power = random.randint(min(1 - places, digits - 2), max(digits - 2, -1))
    step = Decimal(random.choices(list(_STEPS), list(_STEPS.values()))[0]).scaleb(power)
    mode = random.choices(list(_MODES), list(_MODES.values()))[0]
    needed = max(0, -int(step.as_tuple().exponent))
    decimals = random.choice([needed, needed, max(needed, 2 * (places > 1))])
    if random.random() < 0.3:
        return lambda number: f"{_rounded(number, step, mode).normalize():f}"
    return lambda number: f"{_rounded(number, step, mode):.{decimals}f}"


def _scaling(random: Random, digits: int, places: int) -> Writer:
    factor, unit = random.choice(
        [("100", "%"), ("100", ""), ("0.01", ""), ("0.001", "K"), ("0.001", ""), ("1000", "")]
    )
    if random.random() < 0.3:
        form, by = random.choice([("{}:{:02}", 60), ("{}h {}m", 60), ("{} ft {} in", 12)])
        return lambda number: form.format(*divmod(abs(int(number)), by))
    if random.random() < 0.65:
        return lambda number: f"{(number * Decimal(factor)).normalize():f}{unit}"
    step = Decimal(1).scaleb(-random.randint(0, 2))
    return lambda number: f"{_rounded(number * Decimal(factor), step, ROUND_HALF_UP):f}{unit}"


def _binning(random: Random, digits: int, places: int) -> Writer:
    step = random.choice([10, 10, 10, 5, 5, 20, 25]) * 10 ** max(digits - 2, 0)
    low, high = random.choice([(0, step - 1), (0, step - 1), (0, step), (1, step)])
    between = random.choice(["-", "-", " - ", " to "])

    def write(number: Decimal) -> str:
        start = int(_rounded(number - low, Decimal(step), ROUND_FLOOR))
        return f"{start + low}{between}{start + high}"

    return write


def _rounded(number: Decimal, step: Decimal, mode: str) -> Decimal:
    return (number / step).quantize(Decimal(1), mode) * step + 0  # The sum drops the sign of -0.


def extracting(random: Random, fake: Faker) -> Job:
    """Copies a number out of other text as it is written, though its decimals vary."""
    digits, places = random.randint(1, 5), random.choice([0, 1, 2, 2])
    style, raggedness = random.choice(["f", "f", ",f"]), random.choice([0.1, 0.3, 0.6])
    source = random.choice(["{1} {0}", "{1}: {0}", "{0} {1}", "{1} ({0})", "{1}={0};", "${0}"])
    word = fake.word()

    def row() -> tuple[str, str]:
        own = random.randint(0, 3) if random.random() < raggedness else places
        size = max(digits - random.randint(0, 2), 1) + own
        number = format(Decimal(random.randrange(1, 10**size)).scaleb(-own), style)
        return source.format(number, word), number

    return framed(random, fake, row)


def padding(random: Random, fake: Faker) -> Job:
    """Pads codes with leading zeros, or strips those zeros."""
    widths = [random.randint(2, 6) for _ in range(random.choice([1, 1, 2, 3]))]
    source, joint = random.choice(["\t", "\t", "-", " "]), random.choice("-/.")
    prefix, strips = random.choice(["", "", "", "ID"]), random.random() < 0.35

    def row() -> tuple[str, str]:
        numbers = [random.randrange(10 ** (width - random.choice([0, 0, 1]))) for width in widths]
        padded = [f"{number:0{width}}" for number, width in zip(numbers, widths, strict=True)]
        plain = list(map(str, numbers))
        before, after = (padded, plain) if strips else (plain, padded)
        return source.join(before), prefix + joint.join(after)

    return row


def ranging(random: Random, fake: Faker) -> Job:
    """Joins the two ends of a range, or writes one of them if they are equal."""
    low, spread = random.choice([1, 10, 100, 1990, 2015]), random.choice([3, 6, 20])
    joint, equal_share = random.choice(["-", " - ", " to ", ".."]), random.uniform(0.25, 0.5)

    def row() -> tuple[str, str]:
        start = low + random.randrange(spread)
        if random.random() < equal_share:
            return f"{start}\t{start}", str(start)
        stop = start + random.randint(1, spread)
        return f"{start}\t{stop}", f"{start}{joint}{stop}"

    return row
