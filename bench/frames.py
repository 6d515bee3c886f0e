"""Fills and applies five columns of a data frame."""

import time
from collections.abc import Iterator
from datetime import date, timedelta
from random import Random

import polars as pl

import synthmill
from bench.generate import word

_SIZES, _EXAMPLES = (2000, 1_000_000), 3
_DATES = "%d/%m/%Y", "%Y-%m-%d", "%-d %b %Y"
_PHONES = "({}) {}-{}", "{}.{}.{}", "{}{}{}"


def _orders(count: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Cells in several layouts, some of them missing, and the five columns to make of them."""
    random, given, wanted = Random(0), [], []
    names = [word(random).title() for _ in range(5000)]
    for number in range(count):
        first, last = random.choices(names, k=2)
        parts = random.randint(200, 999), random.randint(200, 999), random.randint(1000, 9999)
        has_phone = number < _EXAMPLES or random.random() < 0.9
        phone = _PHONES[number % 3].format(*parts) if has_phone else None
        day = date(2019, 1, 23) + timedelta(random.randrange(2000) * (number > 0))
        cents, count = random.randint(100, 500_000), random.randint(2, 12)
        placed, price = day.strftime(_DATES[number % 3]), f"${cents / 100:,.2f}"
        given.append((f"{first} {last}", phone, placed, price, count))
        digits = "".join(map(str, parts)) if has_phone else None
        wanted.append((last, digits, day, cents * count / 100, f"{last.upper()}-{day.year}"))
    return (
        pl.DataFrame(given, ["customer", "phone", "placed", "price", "count"], orient="row"),
        pl.DataFrame(wanted, ["surname", "digits", "day", "total", "label"], orient="row"),
    )


def five_columns() -> Iterator[str]:
    """`synthmill.fill` and `synthmill.apply` on a frame of orders, in pandas and in Polars."""
    yield "| Rows | Library | `fill` | `apply` | Wrong cells |"
    yield "| --- | --- | --- | --- | --- |"
    given, wanted = _orders(max(_SIZES))
    examples = wanted.head(_EXAMPLES).to_dict(as_series=False)
    synthmill.fill(given.head(20), examples)  # This loads the networks.
    for size in _SIZES:
        for library, frame in ("pandas", given[:size].to_pandas()), ("Polars", given[:size]):
            start = time.perf_counter()
            filled = synthmill.fill(frame, examples)
            middle = time.perf_counter()
            applied = synthmill.apply(filled.recipe, frame)
            seconds = f"{middle - start:.1f} s | {time.perf_counter() - middle:.2f} s"
            results = (pl.DataFrame(each.frame) for each in (filled, applied))
            wrong = sum(r[c.name].ne_missing(c).sum() for r in results for c in wanted[:size])
            yield f"| {size:,} | {library} | {seconds} | {wrong:,} |"
