"""Reading a date or a time from a row, by one convention for the whole column."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.dates.forms import BARE_STYLES, ORDERS, moments
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.names import WORD, language_cost, languages_of, names
from synthmill.domains.text.operators.patterns import locator_price, nth_index
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.specs import DATE
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import ANYTHING, Spec
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, Input, NoOutput, Row, Term
from synthmill.search.program.operators import operator, priced_by_literals

READ_COST = 4
_STYLE_COSTS = {"mdy": 0, "dmy": 1, "ymd": 4, "ydm": 24} | dict.fromkeys(BARE_STYLES, 14)
_MOST_IN_A_CELL = 4
_MOST_JOINED = 3
_MOST_COLUMNS_TO_JOIN = 8  # In a wider table, no date is looked for across columns.
_LONGEST_TO_JOIN = 20  # Nor is it looked for across cells with more characters than this.


@operator(0)
def spaced(*cells: str) -> str:
    return " ".join(cells)


@cached(256)
def _price(style: str, language: str, n: int) -> int:
    return (
        READ_COST + _STYLE_COSTS.get(style, 0) + language_cost(language) + locator_price(Const(n))
    )


@operator(priced_by_literals(_price))
def read_date(text: str, style: str, language: str, n: int) -> Moment | NoOutput:
    if style not in _STYLE_COSTS or language not in names():
        return NO_OUTPUT
    found = moments(text, style, language)
    index = nth_index(n, len(found))
    return NO_OUTPUT if index is None else found[index] or NO_OUTPUT


def read_date_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    """Yields every way to read a date in the first example, and ignores the spec.

    A row has few readings, so the deducer can afford to check them all.
    """
    source = cache(lambda text: deducer.language.term(text, deducer.rows))
    for text, *rest in read_date_arguments(deducer.rows):
        yield source(text), *map(deducer.literal, rest)


def read_date_arguments(rows: Sequence[Row]) -> Iterator[tuple[Expr, str, str, int]]:
    """Every way to read a date in the first row."""
    for columns in _sources(rows[0]):
        texts = [" ".join(row[column] for column in columns) for row in rows]
        for style, language in product(_styles(texts[0]), _languages(tuple(texts))):
            found = moments(texts[0], style, language)
            for index in _first_and_last(found):
                for n in index + 1, index - len(found):
                    yield _joined(columns), style, language, n


def readings(deducer: TextDeducer) -> list[Term]:
    """The `read_date` terms that give a date on every example."""
    return deducer.terms(Spec(DATE, (ANYTHING,) * len(deducer.problem.inputs)))


@cached(64)
def moments_in(row: Row) -> set[Moment]:
    """Every date or time that the row can be read as having, in any style."""
    texts = [" ".join(row[column] for column in columns) for columns in _sources(row)]
    found = (
        moments(text, style, language)
        for text in texts
        for style, language in product(_styles(text), _languages((text,)))
    )
    return {moment for some in found for i in _first_and_last(some) if (moment := some[i])}


def _sources(row: Row) -> Iterator[range]:
    """Each column, and runs of short adjacent columns, since a date may span several."""
    for start in range(len(row)):
        yield range(start, start + 1)
        for stop in range(start + 2, min(start + _MOST_JOINED, len(row)) + 1):
            if (
                len(row) <= _MOST_COLUMNS_TO_JOIN
                and max(map(len, row[start:stop])) <= _LONGEST_TO_JOIN
            ):
                yield range(start, stop)


def _joined(columns: range) -> Expr:
    return spaced.call(*map(Input, columns)) if len(columns) > 1 else Input(columns[0])


def _styles(text: str) -> Iterable[str]:
    if any(map(str.isdecimal, text)):
        return _STYLE_COSTS
    return ORDERS[:1] if len(text.split()) == 1 else ()  # A month or a weekday may stand alone.


@cached(64)
def _languages(texts: tuple[str, ...]) -> list[str]:
    return languages_of({word for text in texts for word in WORD.findall(text) if len(word) > 2})


def _first_and_last(found: Sequence[Moment | None]) -> list[int]:
    """The indexes of the valid moments among the first few and the last."""
    last = len(found) - 1
    places = (*range(min(last, _MOST_IN_A_CELL - 1)), last) if found else ()
    return [place for place in places if found[place]]
