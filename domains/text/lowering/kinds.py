"""The kinds of row in a table, as made-up rows that hold none of its text.

A row is *masked* by putting other letters and digits in place of its own, as far as it still shows
the same facts. What is left is what the program goes by: its own literals, punctuation, and words
such as `pm`. Lowering learns from the masked rows all that it would from the real ones.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

import regex

from synthmill.domains.text.lowering.alphabet import alike
from synthmill.domains.text.lowering.facts import Branch, Fact, Observer
from synthmill.domains.text.operators.dates.names import is_name, names
from synthmill.domains.text.shapes import shape
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Row
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program

_RUN = regex.compile(r"(\d+|[\p{L}\p{So}\p{Nl}\p{No}]+)")
FEW_ROWS = 2000  # So many rows can all be looked at. `sampling.py` picks among more.
_MOST_KINDS = 500
# Further rows, which show only another shape or branch, are kept up to these limits.
_MOST_SHAPES, _MOST_CHARACTERS = 30, 4000
_MOST_TRIALS = 2000  # For one row.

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
    masked = (_changed(row, _same_as(observe, row), _blanks) for row in kept[:_MOST_KINDS])
    return list(dict.fromkeys(masked))


def rows_like(observe: Observer, kinds: Sequence[Row], size: int) -> Iterator[Row]:
    """Seeded random rows of these kinds, and first the kinds themselves."""
    random = Random(0)
    yield from kinds
    for number in range(size if kinds else 0):
        row = kinds[number % len(kinds)]
        # Masking makes a day equal its month, which would hide an export that swaps the two.
        is_tied = number // len(kinds) % 2 == 1
        yield _changed(row, _same_as(observe, row), lambda run: _random(run, random), is_tied)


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
