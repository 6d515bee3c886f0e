"""Computed columns: jobs on generated rows, each solved from its first three."""

import base64
import json
import math
from calendar import monthrange
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from random import Random
from statistics import median
from typing import Any
from urllib.parse import quote_plus
from zoneinfo import ZoneInfo

import synthmill
from bench.generate import word

_ROWS, _EXAMPLES, _MOST_EXAMPLES = 40, 3, 9
_PLACES = [("Japan", "JP", "JPN"), ("Peru", "PE", "PER"), ("Germany", "DE", "DEU")]
_PLACES += [("Spain", "ES", "ESP"), ("Ireland", "IE", "IRL"), ("South Africa", "ZA", "ZAF")]
_PLACES += [("Chile", "CL", "CHL"), ("Denmark", "DK", "DNK"), ("South Korea", "KR", "KOR")]
_PROVINCES = [("ON", "Ontario"), ("AB", "Alberta"), ("NS", "Nova Scotia"), ("MB", "Manitoba")]
_PROVINCES += [("BC", "British Columbia"), ("SK", "Saskatchewan"), ("NB", "New Brunswick")]
_TOPICS = {"refund": "Billing", "password": "Account", "crash": "Bug"}


class _Values:
    """Random values for one row. A job takes those that it needs."""

    def __init__(self, random: Random) -> None:
        self.pick = random.choice
        self.n, self.m, self.big = (random.randint(1, most) for most in (60, 400, 10**7))
        self.a, self.b, self.c = (Decimal(random.randint(100, 99999)) / 100 for _ in range(3))
        self.at = datetime(2021, 1, 1) + timedelta(minutes=random.randrange(2_000_000))
        self.later = self.at + timedelta(minutes=random.randrange(300_000))
        self.born = self.at - timedelta(random.randrange(6000, 25000))
        self.first, self.last = word(random).title(), word(random).title()
        self.words = [word(random) for _ in range(random.randint(2, 7))]
        self.text = " ".join(self.words)


def _fixed(number: Any, places: int = 2) -> str:
    return f"{Decimal(number).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):f}"


def _iso(at: datetime) -> str:
    return f"{at:%Y-%m-%d}"


def _workdays_later(at: datetime, count: int) -> datetime:
    days = (at + timedelta(n) for n in range(1, 4 * count))
    return [day for day in days if day.weekday() < 5][count - 1]


def _in_zone(at: datetime, zone: str) -> str:
    return f"{at.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M}"


def _age(born: datetime, at: datetime) -> int:
    return at.year - born.year - ((at.month, at.day) < (born.month, born.day))


# Each gives a row's cells, and then its output.
JOBS: dict[str, Callable[[_Values], tuple[Any, ...]]] = {
    "tax": lambda v: (f"${v.a:.2f}", f"${_fixed(v.a * Decimal('1.0825'))}"),
    "net of tax": lambda v: (v.a, _fixed(v.a / Decimal("1.19"))),
    "discount": lambda v: (v.a, f"{v.n}%", _fixed(v.a * (100 - v.n) / 100)),
    "line with shipping": lambda v: (v.n, v.a, v.b, _fixed(v.n * v.a + v.b)),
    "margin": lambda v: (v.a, v.b, f"{_fixed(100 * (v.a - v.b) / v.a, 1)}%"),
    "growth": lambda v: (v.a, v.b, f"{_fixed(100 * (v.b - v.a) / v.a, 0)}%"),
    "share": lambda v: (f"{v.n} of {v.m}", f"{_fixed(Decimal(100 * v.n) / v.m, 1)}%"),
    "mean": lambda v: (v.a, v.b, v.c, _fixed((v.a + v.b + v.c) / 3)),
    "area": lambda v: (f"{v.n} x {v.m} cm", f"{v.n * v.m} cm2"),
    "body mass": lambda v: (
        w := 45 + v.n,
        h := Decimal(150 + v.m % 50) / 100,
        _fixed(w / h / h, 1),
    ),
    "boxes": lambda v: (v.m, math.ceil(v.m / 12)),
    "sum of a list": lambda v: (
        ";".join(map(str, sizes := [len(w) * v.n for w in v.words])),
        sum(sizes),
    ),
    "larger": lambda v: (v.a, v.b, max(v.a, v.b)),
    "fahrenheit": lambda v: (f"{v.n + 30}°F", f"{_fixed(Decimal(v.n - 2) * 5 / 9, 1)}°C"),
    "miles": lambda v: (v.a, f"{_fixed(v.a * Decimal('1.609344'), 1)} km"),
    "height": lambda v: (140 + v.n, "{}'{}\"".format(*divmod(round((140 + v.n) / 2.54), 12))),
    "european": lambda v: (
        f"{v.a:.2f}".replace(".", ","),
        v.n,
        f"{v.a * v.n:.2f} €".replace(".", ","),
    ),
    "next number": lambda v: (f"INV-{v.m:05}", f"INV-{v.m + 1:05}"),
    "exponent": lambda v: (v.big, f"{v.big + 0.01:.2e}"),
    "colour": lambda v: (
        f"#{v.n:02x}{v.m % 256:02x}{v.big % 256:02x}",
        f"rgb({v.n}, {v.m % 256}, {v.big % 256})",
    ),
    "binary": lambda v: (v.m % 256, f"{v.m % 256:08b}"),
    "megabytes": lambda v: (v.big, f"{_fixed(Decimal(v.big) / 2**20, 1)} MB"),
    "week later": lambda v: (f"{v.at:%d/%m/%Y}", f"{v.at + timedelta(14):%d/%m/%Y}"),
    "day before": lambda v: (f"{v.at:%b %d, %Y}", _iso(v.at - timedelta(1))),
    "terms": lambda v: (_iso(v.at), f"Net {v.n}", _iso(v.at + timedelta(v.n))),
    "workdays": lambda v: (_iso(v.at), _iso(_workdays_later(v.at, 5))),
    "month's end": lambda v: (
        _iso(v.at),
        _iso(v.at.replace(day=monthrange(v.at.year, v.at.month)[1])),
    ),
    "week's end": lambda v: (_iso(v.at), _iso(v.at + timedelta(6 - v.at.weekday()))),
    "nights": lambda v: (
        f"{v.at:%m/%d/%Y} - {v.later:%m/%d/%Y}",
        f"{(v.later.date() - v.at.date()).days} nights",
    ),
    "age": lambda v: (_iso(v.born), _iso(v.at), _age(v.born, v.at)),
    "age on a day": lambda v: (_iso(v.born), _age(v.born, datetime(2026, 1, 1))),
    "serial": lambda v: (_iso(v.at), (v.at - datetime(1899, 12, 30)).days),
    "shift": lambda v: (
        f"{v.at:%H:%M}",
        f"{v.at + timedelta(minutes=v.m):%H:%M}",
        f"{v.m // 60}:{v.m % 60:02}",
    ),
    "hours": lambda v: (f"{v.m // 60}h {v.m % 60}m", _fixed(Decimal(v.m) / 60)),
    "iso duration": lambda v: (f"PT{v.n}M{v.m % 60}S", v.n * 60 + v.m % 60),
    "fiscal year": lambda v: (
        _iso(v.at),
        f"{(y := v.at.year - (v.at.month < 4))}-{(y + 1) % 100}",
    ),
    "local time": lambda v: (f"{v.at:%Y-%m-%dT%H:%M}:00Z", _in_zone(v.at, "America/New_York")),
    "to utc": lambda v: (
        f"{v.at:%Y-%m-%dT%H:%M}:00{(h := v.pick([-7, -3, 1, 2, 9])):+03}:00",
        f"{v.at - timedelta(hours=h):%Y-%m-%d %H:%M}",
    ),
    "grade": lambda v: (40 + v.n, "pass" if v.n >= 20 else "fail"),
    "size": lambda v: (v.a, "small" if v.a < 250 else "medium" if v.a < 600 else "large"),
    "over budget": lambda v: (v.a, v.b, "over" if v.b > v.a else "within"),
    "late": lambda v: (
        _iso(v.at),
        _iso(v.at + timedelta(v.n - 30)),
        "late" if v.n > 30 else "on time",
    ),
    "topic": lambda v: (f"{v.text} {(k := v.pick([*_TOPICS]))} {v.first}", _TOPICS[k]),
    "length": lambda v: (v.text, len(v.text)),
    "words": lambda v: (v.text, f"{len(v.words)} words"),
    "card": lambda v: (s := str(v.big * 7919), "*" * (len(s) - 4) + s[-4:]),
    "address": lambda v: (
        f"{v.first}@{v.last}.org",
        f"{v.first[0]}{'*' * (len(v.first) - 1)}@{v.last}.org",
    ),
    "dots": lambda v: (v.first, v.n, f"{v.first:.<16}{v.n}"),
    "teaser": lambda v: (v.text, v.text[:20] + "..." if len(v.text) > 20 else v.text),
    "brand": lambda v: (f"{v.text} {v.first} {v.last}", v.first, f"{v.text} {v.last}"),
    "blanks": lambda v: (
        *(c := [v.pick([v.first, ""]), v.last, v.pick([v.words[0], ""])]),
        ", ".join(filter(None, c)),
    ),
    "scheme": lambda v: (f"{v.pick(['', 'https://'])}{v.last}.org", f"https://{v.last}.org"),
    "surname": lambda v: (
        f"{v.pick(['', 'Dr. ', 'Ms '])}{v.first} {v.last}{v.pick(['', ' Jr.', ', PhD'])}",
        v.last,
    ),
    "swap in a list": lambda v: (
        "; ".join(f"{w}, {w[::-1]}" for w in v.words),
        "; ".join(f"{w[::-1]} {w}" for w in v.words),
    ),
    "nested json": lambda v: (json.dumps({"id": v.n, "user": {"name": v.first, "a": 1}}), v.first),
    "query": lambda v: (f"/find?q={quote_plus(v.text + ' & co')}&p={v.n}", v.text + " & co"),
    "base64": lambda v: (base64.b64encode(v.text.encode()).decode(), v.text),
    "country": lambda v: (f"{v.last}, {(p := v.pick(_PLACES))[0]}", f"{v.last} ({p[2]})"),
    "country's name": lambda v: ((p := v.pick(_PLACES))[1].lower(), p[0]),
    "province": lambda v: (f"{v.last}, {(p := v.pick(_PROVINCES))[0]}", f"{v.last}, {p[1]}"),
}


def rows_of(name: str, seed: int = 0) -> list[dict[str, Any]]:
    random = Random(f"{name} {seed}")
    made = ([*map(str, JOBS[name](_Values(random)))] for _ in range(_ROWS))
    return [{"inputs": cells, "output": output} for *cells, output in made]


def _solve(rows: list[dict[str, Any]], examples: list[dict[str, Any]]) -> tuple[Any, bool]:
    result = synthmill.solve_task({"examples": examples, "inputs": [r["inputs"] for r in rows]})
    return result, [text or "" for text in result["outputs"] or ()] == [r["output"] for r in rows]


def computed() -> Iterator[str]:
    """Jobs of 40 generated rows: from three examples, and from one by answering the questions."""
    first, ends, times = [], [], []
    for name in JOBS:
        rows = rows_of(name)
        result, is_right = _solve(rows, rows[:_EXAMPLES])
        first += [name] * (not is_right)
        times.append(result["stats"]["seconds"])
        examples = rows[:1]
        result, is_right = _solve(rows, examples)
        while result["doubtful"] and len(examples) < _MOST_EXAMPLES:
            examples.append(rows[result["doubtful"][0]["row"]])
            result, is_right = _solve(rows, examples)
        is_sure = result["status"] == "solved" and result["doubtful"] == []
        ends.append((name, is_sure, is_right))
    yield f"right: {len(JOBS) - len(first)} of {len(JOBS)}, in a median of {median(times):.3f} s"
    yield f"not right: {', '.join(first)}"
    yield f"by questions, sure and right: {sum(sure and right for _, sure, right in ends)}"
    yield f"sure but wrong: {', '.join(n for n, sure, right in ends if sure and not right)}"
    yield f"not sure: {', '.join(name for name, sure, _ in ends if not sure)}"
