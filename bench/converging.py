"""Long columns in several layouts, on which a user corrects one wrong row after another."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from random import Random
from time import process_time
from typing import Any, NamedTuple

from synthmill import solve_task

Row = tuple[list[str], str]  # The inputs and the right output.
_ROWS, _MOST_EXAMPLES = 2000, 9
_FIRST = "Ada Bruno Chen Dara Emil Farah Goran Hana Ivo Jun Kofi Lena Mateo Noor Olga".split()  # noqa: SIM905
_LAST = "Abara Berg Costa Dunn Eze Fox Gill Haas Ito Joshi Kerr Lund Moss Novak Ortiz".split()  # noqa: SIM905


def _phone(random: Random, *layouts: str) -> tuple[str, tuple[int, int, str]]:
    parts = random.randint(201, 989), random.randint(200, 999), f"{random.randrange(10_000):04}"
    return random.choice(layouts).format(*parts), parts


def phones(random: Random) -> Row:
    layouts = "({}) {}-{}", "{}-{}-{}", "{}.{}.{}", "{}{}{}", "+1 {} {} {}", "1-{}-{}-{}"
    text, parts = _phone(random, *layouts)
    return [text], "({}) {}-{}".format(*parts)


def international_phones(random: Random) -> Row:
    layouts = "({}){}-{}", "{} {} {}", "{}/{}{}", "+1{}{}{}", "+1 ({}) {}-{}", "tel: {}-{}-{}"
    text, parts = _phone(random, *layouts)
    return [text], "+1{}{}{}".format(*parts)


def phones_with_extensions(random: Random) -> Row:
    layouts = "({}) {}-{}", "{}.{}.{}", "{}{}{}", "+1 {} {} {}", "{}-{}-{} x#", "({}) {} {} ext. #"
    text, parts = _phone(random, *layouts)
    return [text.replace("#", str(random.randint(1, 450)))], "{}-{}-{}".format(*parts)


def dates(random: Random) -> Row:
    day = date(1990, 1, 1) + timedelta(random.randrange(12_000))
    layouts = "%Y-%m-%d", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d", "%d.%m.%Y"
    return [day.strftime(random.choice(layouts))], day.isoformat()


def names(random: Random) -> Row:
    first, middle, last = random.choice(_FIRST), random.choice(_FIRST), random.choice(_LAST)
    layouts = [
        f"{first} {last}",
        f"{last}, {first}",
        f"{first} {middle[0]}. {last}",
        f"Dr. {first} {last}",
        f"{last.upper()}, {first} {middle}",
        f"{first}.{last}@example.org".lower(),
    ]
    return [random.choice(layouts)], f"{first} {last}"


def money(random: Random) -> Row:
    amount = random.randrange(100, 10 ** random.randint(4, 8)) / 100
    layouts = "${:,.2f}", "USD {:.2f}", "{:,.2f} USD", "{:.2f}", "$ {:,.2f}", "US${:,.2f} net"
    return [random.choice(layouts).format(amount)], f"{amount:.2f}"


def _log_line(random: Random) -> tuple[str, dict[str, str]]:
    fields = {
        "host": f"web-{random.randint(1, 40)}.example.org",
        "pid": str(random.randint(100, 32_000)),
        "method": random.choice(["GET", "POST", "PUT"]),
        "path": "/api/v{}/{}/{}".format(
            random.randint(1, 3), random.choice(["items", "carts"]), random.randrange(9999)
        ),
        "user": random.choice(_FIRST).lower() + str(random.randrange(99)),
        "status": random.choice(["200", "201", "404", "500"]),
        "bytes": str(random.randrange(90_000)),
        "retry": str(random.randint(1, 5)),
        "took": f"{random.randrange(2000)}ms",
        "trace": f"{random.getrandbits(64):016x}",
    }
    for key in "pid", "user", "bytes", "retry":
        if random.random() < 0.35:
            del fields[key]
    clock = ":".join(f"{random.randrange(most):02}" for most in (24, 60, 60))
    start = f"2026-03-{random.randint(1, 28):02}T{clock}Z {random.choice(['INFO', 'WARN'])}"
    return " ".join([start, *map("=".join, fields.items())]), fields


def log_default(random: Random) -> Row:
    line, fields = _log_line(random)
    return [line], f"{fields.get('user', 'anonymous')} {fields['method']} {fields['status']}"


def log_summary(random: Random) -> Row:
    line, fields = _log_line(random)
    user = f" by {fields['user']}" if "user" in fields else ""
    retry = f" (retry {fields['retry']})" if "retry" in fields else ""
    return [line], f"{fields['method']} {fields['path']}{user}: {fields['status']}{retry}"


def addresses(random: Random) -> Row:
    cells = [
        f"{random.randint(1, 300)} {random.choice(_LAST)} Road",
        random.choice(["", f"Flat {random.randint(1, 30)}"]),
        random.choice(["Leeds", "Bath", "St Albans", "Ely"]),
        random.choice(["", "Kent", "North Yorkshire"]),
        random.choice(["", f"LS{random.randint(1, 20)} {random.randint(1, 9)}AB"]),
    ]
    return cells, ", ".join(filter(None, cells))


COLUMNS: list[Callable[[Random], Row]] = [
    phones,
    international_phones,
    phones_with_extensions,
    dates,
    names,
    money,
    log_default,
    log_summary,
    addresses,
]


class Round(NamedTuple):
    result: dict[str, Any]
    wrong: list[int]  # The rows whose output is wrong.
    seconds: float


def corrections(rows: list[Row], timeout: float = 10) -> Iterator[Round]:
    """Starts with the first row as the example, and adds the first wrong row after each round."""
    shown = [0]
    while len(shown) <= _MOST_EXAMPLES:
        examples = [{"inputs": rows[index][0], "output": rows[index][1]} for index in shown]
        inputs, start = [row for row, _ in rows], process_time()
        result = solve_task(
            {"examples": examples, "inputs": inputs, "timeout": timeout, "accept": True}
        )
        seconds, outputs = process_time() - start, result["outputs"] or [None] * len(rows)
        wrong = [index for index, row in enumerate(rows) if (outputs[index] or "") != row[1]]
        yield Round(result, wrong, seconds)
        if not (unseen := [index for index in wrong if index not in shown]):
            return
        shown.append(unseen[0])


def converging() -> Iterator[str]:
    """2,000 rows in several layouts, with the first wrong row as the next example. CPU time."""
    for column in COLUMNS:
        random = Random(0)
        rounds = list(corrections([column(random) for _ in range(_ROWS)]))
        yield (
            f"{column.__name__}: {len(rounds[-1].wrong)} rows wrong after {len(rounds)} examples; "
            f"slowest round {max(each.seconds for each in rounds):.2f} s"
        )
