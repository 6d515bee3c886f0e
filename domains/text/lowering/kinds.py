"""The kinds of row in a table, as made-up rows that hold none of its text.

A row is *masked* by putting other letters and digits in place of its own, as far as it still shows
the same facts. What is left is what the program goes by: its own literals, punctuation, and words
such as `pm`. Lowering learns from the masked rows all that it would from the real ones.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from itertools import count, islice
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, NamedTuple

import regex

from synthmill.domains.text.lowering.alphabet import alike
from synthmill.domains.text.lowering.facts import Branch, Fact, Observer
from synthmill.domains.text.lowering.layouts.names import KINDS
from synthmill.domains.text.operators.choices.predicates import below
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.names import is_name, names
from synthmill.domains.text.operators.numbers.exact import from_amount
from synthmill.domains.text.shapes import shape
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Row, free_variables, inputs_of, walk
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program

_RUN = regex.compile(r"(\d+|[\p{L}\p{So}\p{Nl}\p{No}]+)")
_VALUE = regex.compile(r"-?\d(?:[-/.,\d]*\d)?")  # A number, or a date in digits.
_DAY_LAYOUTS = "%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y"
FEW_ROWS = 2000  # So many rows can all be looked at. `sampling.py` picks among more.
_MOST_KINDS = 500
# Further rows, which show only another shape or branch, are kept up to these limits.
_MOST_SHAPES, _MOST_CHARACTERS = 30, 4000
_MOST_TRIALS, _MOST_NAMES = 2000, 300  # For one row.

Keeps = Callable[[Row], bool]
Options = Callable[[str], Iterable[str]]  # What a run of letters or digits may be replaced by.


class _Run(NamedTuple):
    text: str
    place: int


def kinds_of(
    program: Program, rows: Iterable[Row], most_shapes: int = _MOST_SHAPES
) -> list[list[str]]:
    """Masked rows that together show all the facts that these rows do."""
    try:
        return [list(row) for row in _kinds(Observer(program), rows, most_shapes)]
    except (CannotExport, OutOfFuel):  # Such a program can be saved, though not exported.
        return []


def _kinds(observe: Observer, rows: Iterable[Row], most_shapes: int) -> list[Row]:
    kept, others = list[Row](), list[Row]()
    known, shapes = set[Fact](), set[object]()
    for row in sorted(rows, key=lambda row: sum(map(len, row))):
        output, facts = observe(row)
        kind = tuple(map(shape, row)), output is None, facts
        if any(not isinstance(fact.value, Branch) for fact in facts - known):
            kept.append(row)
        elif kind not in shapes:
            others.insert(len(others) * (facts <= known), row)
        known |= facts
        shapes.add(kind)
    room = _MOST_CHARACTERS
    kept += [row for row in others[:most_shapes] if (room := room - sum(map(len, row))) > 0]
    masked = (_masked(observe, row) for row in kept[:_MOST_KINDS])
    return list(dict.fromkeys(masked))


def _masked(observe: Observer, row: Row) -> Row:
    row = _renamed(observe, row, list)
    masked = _changed(row, _same_as(observe, row), _blanks)
    program, pairs = observe.program, zip(*map(_runs_in, (row, masked)), strict=False)
    functions = getattr(program.language, "functions", {}).keys() - set(KINDS)
    parts = list(walk(program.body))
    if not any(isinstance(part, Call) and part.operator in functions for part in parts):
        return masked
    # A text such as base64 may convert only as it is. Its output is then given up, to hide it.
    literals = " ".join(str(part.value) for part in parts if isinstance(part, Const))
    if any(old not in literals and _has_a_pair_of(old, new) for old, new in pairs):
        facts = observe(row)[1]
        return _changed(row, lambda other: observe(other)[1] == facts, _blanks)
    return masked


def _runs_in(row: Row) -> list[str]:
    return _RUN.findall(" ".join(row))


def _has_a_pair_of(old: str, new: str) -> bool:
    return any(old[at : at + 2] == new[at : at + 2] for at in range(len(old) - 1))


def _renamed(observe: Observer, row: Row, order: Callable[[list[str]], Iterable[str]]) -> Row:
    """The row with another country or the like, since no change to its letters would leave one."""
    keeps = _same_as(observe, row)
    for old, some in list(observe.named.items()):
        pattern = regex.compile(rf"(?i)(?<!\w){regex.escape(old)}(?!\w)")
        others = (tuple(pattern.sub(new, cell) for cell in row) for new in order(some))
        row = next(filter(keeps, islice(others, _MOST_NAMES)), row)
    return row


def rows_like(observe: Observer, kinds: Sequence[Row], size: int) -> Iterator[Row]:
    """The kinds themselves, seeded random rows of them, and rows near the program's limits."""
    random = Random(0)
    yield from kinds
    for number in range(size if kinds else 0):
        row = kinds[number % len(kinds)]
        # Masking makes a day equal its month, which would hide an export that swaps the two.
        is_tied = number // len(kinds) % 2 == 1
        row = _renamed(observe, row, lambda some: random.sample(some, len(some)))
        yield _changed(row, _same_as(observe, row), lambda run: _random(run, random), is_tied)
    known = set[Fact]().union(*(observe(row)[1] for row in kinds))
    for row in islice(dict.fromkeys(_near_limits(observe.program, kinds)), _MOST_TRIALS):
        output, facts = observe(row)
        if output is not None and all(isinstance(each.value, Branch) for each in facts - known):
            yield row


def _near_limits(program: Program, kinds: Sequence[Row]) -> Iterator[Row]:
    """Rows at each limit of a comparison, and on both sides of it, which random ones would miss."""
    tests = [c for c in walk(program.body) if isinstance(c, Call) and c.operator == below.name]
    limits = {side for test in tests for side in test.args if not inputs_of(side)}
    values = [program.language.evaluator(side)(()) for side in limits if not free_variables(side)]
    texts = sorted(text for value in values for text in _around(value))
    for row in kinds[:_MOST_SHAPES] if tests else ():
        for place, cell in enumerate(row):
            others = (_VALUE.sub(text, cell, count=1) for text in texts)
            yield from ((*row[:place], own, *row[place + 1 :]) for own in (*row, *others))
        yield row[::-1]


def _around(limit: Any) -> Iterator[str]:
    """A number or a day and its neighbours, in the usual layouts."""
    if isinstance(limit, Moment):
        days = (limit.at + timedelta(step) for step in (-1, 0, 1))
        yield from (day.strftime(layout) for day in days for layout in _DAY_LAYOUTS)
    elif isinstance(limit, Decimal | int | str) and (number := from_amount(limit)) is not None:
        yield from (f"{number + Decimal(step):f}" for step in ("-1", "-0.01", "0", "0.01", "1"))


def _same_as(observe: Observer, row: Row) -> Keeps:
    output, facts = observe(row)

    def keeps(other: Row) -> bool:
        own_output, own_facts = observe(other)
        return own_facts == facts and (own_output is None) == (output is None)

    return keeps


def _changed(row: Row, keeps: Keeps, options: Options, is_tied: bool = True) -> Row:
    """Replaces as many of the row's runs as `keeps` allows. If tied, equal runs stay equal."""
    places = count(0, not is_tied)
    cells = [[_Run(piece, next(places)) for piece in _RUN.split(cell)] for cell in row]
    table = {run: run.text for cell in cells for run in cell[1::2]}
    trials = iter(range(_MOST_TRIALS))

    def built(changes: dict[_Run, str]) -> Row:
        runs = table | changes
        return tuple("".join([runs.get(piece, piece.text) for piece in cell]) for cell in cells)

    def attempt(changes: dict[_Run, str]) -> bool:
        # Past the limit a change is made unchecked, since a mask must not let text through.
        if is_made := next(trials, None) is None or keeps(built(changes)):
            table.update(changes)
        return is_made

    def change(runs: list[_Run]) -> None:
        if runs[1:]:
            if not attempt({run: next(iter(options(run.text))) for run in runs}):
                change(runs[: len(runs) // 2])
                change(runs[len(runs) // 2 :])
        elif runs and not any(attempt({runs[0]: new}) for new in options(runs[0].text)):
            for place, old in enumerate((run := runs[0]).text):
                now = table[run]
                any(attempt({run: now[:place] + new + now[place + 1 :]}) for new in options(old))

    change(list(table))
    return built({})


def _blanks(run: str) -> Iterator[str]:
    """Stand-ins that say nothing of the run but its length and the classes of its characters."""
    if run.isascii() and run.isdecimal():
        for filler in "1", "0111111111", "20010101", "01012001", "2", "3", "0", "9":
            yield (filler * len(run))[: len(run)]
    else:
        for index in -3, -2:
            yield "".join([(some := _like(character))[index % len(some)] for character in run])
        yield from _names_like(run)


def _random(run: str, random: Random) -> Iterator[str]:
    for attempt in range(4):
        # A word may be of any length, which is tried first.
        stretched = run + run[-1] * random.randrange(3) * (not attempt and run.isalpha())
        yield "".join([random.choice(_like(character)) for character in stretched])
    others = list(_names_like(run))
    yield from islice(random.sample(others, len(others)), 12)
    if run.isascii() and run.isdecimal():  # Smaller numbers are likelier to make a valid date.
        for _ in range(4):
            yield "".join(random.choice(digits if n % 2 else "012") for n in range(len(run)))


def _like(character: str) -> Sequence[str]:
    for alphabet in ascii_lowercase, ascii_uppercase, digits:
        if character in alphabet:
            return alphabet
    return alike(character)


def _names_like(run: str) -> Iterator[str]:
    """If the run names a month or a weekday, the other names of its form."""
    if len(run) > 2 and run.isalpha() and is_name(run):
        case = str.upper if run.isupper() else str.lower if run.islower() else str.title
        forms = (
            [n.rstrip(".").lower() for n in own] for f in names().values() for own in f.values()
        )
        yield from map(case, next((form for form in forms if run.lower() in form), ()))
