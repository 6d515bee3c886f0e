"""Enumerates the predicates that a task's conditionals may use."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, pairwise, product

import regex

from synthmill.domains.text.operators.casing import lower
from synthmill.domains.text.operators.choices.predicates import (
    at_least,
    contains,
    count,
    empty,
    ends_with,
    equals,
    length,
    starts_with,
)
from synthmill.domains.text.operators.fields import split
from synthmill.domains.text.operators.patterns import (
    DIGIT,
    LETTERS_OR_DIGITS,
    TOKEN,
    Pattern,
    pattern_expr,
)
from synthmill.search.program.expression import Call, Const, Expr, Input, Row

_TOKENS: list[Pattern] = [
    TOKEN[n] for n in ("digits", "letters", "spaces", "lowercase", "capitals")
]
_COUNTED: list[Pattern] = [TOKEN["word"], TOKEN["digits"], TOKEN["alphanumeric"], DIGIT]
_KEY = regex.compile(r"(?<![\p{L}\p{M}])[\p{L}\p{M}]++[^\p{L}\p{M}\d\s]")
_MOST_WORDS = 40
_MOST_LENGTHS = 4  # A column with more distinct lengths than this holds no fixed-length codes.
_SHORT = 3
_COLUMNS_COMPARED = 8
_MOST_DELIMITERS = 4
_RARE_SHARE = 0.1


def tests_for(
    rows: Sequence[Row], literals: Sequence[str], sample: Sequence[Row]
) -> Iterator[Expr]:
    """Candidate predicates on a row's shape, and on words that recur in the sample.

    A test for a word that only one row has would just memorise that row.
    """
    marks = [literal for literal in literals if not any(map(str.isalnum, literal))]
    for a, b in combinations(range(min(len(rows[0]), _COLUMNS_COMPARED)), 2):
        yield equals.call(Input(a), Input(b))
        for mark, n in _fields([row[index] for row in rows for index in (a, b)], marks):
            yield equals.call(*(split.call(Input(i), Const(mark), Const(n)) for i in (a, b)))
    for index, cells in enumerate(zip(*rows, strict=True)):
        column, others = Input(index), [row[index] for row in sample]
        if len(set(cells)) > 1:
            yield empty.call(column)
            yield from _shape_tests(column, cells, marks, others)
            yield from _word_tests(column, cells, others)
            lowered = [cell.lower() for cell in cells], [cell.lower() for cell in others]
            yield from _word_tests(lower.call(column), *lowered)
            for mark, n in _fields([cell for cell in cells if cell], marks, is_in_all=False):
                own = [[split.function(cell, mark, n) for cell in some] for some in (cells, others)]
                field = split.call(column, Const(mark), Const(n))
                yield from _field_tests(field, own[0], marks, own[1])


def is_rare(test: Expr, sample: Sequence[Row]) -> bool:
    """Whether the test is for a word or a cell that few of the sampled rows have."""
    match test:
        case Call(_, (_, Const(str(word)))) if any(map(str.isalnum, word)):
            rows_with = sum(word.lower() in "\0".join(row).lower() for row in sample)
            return rows_with < _RARE_SHARE * len(sample)
    return False


def _fields(
    cells: Sequence[str], marks: Sequence[str], is_in_all: bool = True
) -> Iterator[tuple[str, int]]:
    """The first and the last field by each delimiter that all the cells have, or else most."""
    least = len(cells) if is_in_all else len(cells) / 2
    common = (m for m in marks if len(m) == 1 and sum(m in cell for cell in cells) >= least)
    return product(islice(common, _MOST_DELIMITERS), (1, -1))


def _field_tests(
    field: Expr, cells: Sequence[str], marks: Sequence[str], others: Sequence[str]
) -> Iterator[Expr]:
    patterns: list[Pattern] = [*marks, *_TOKENS]
    for pattern in patterns:
        if len({contains.function(cell, pattern) for cell in cells}) > 1:
            yield contains.call(field, pattern_expr(pattern))
    if all(map(_is_code, cells)) and _are_few(map(length.function, others)):
        yield from _comparisons(length.call(field), list(map(length.function, cells)))


def _shape_tests(
    column: Expr, cells: Sequence[str], marks: Sequence[str], others: Sequence[str]
) -> Iterator[Expr]:
    patterns: list[Pattern] = [*marks]
    for pattern in patterns + _TOKENS:
        for test in contains, starts_with, ends_with:
            if len({test.function(cell, pattern) for cell in cells}) > 1:
                yield test.call(column, pattern_expr(pattern))
    for pattern in patterns + _COUNTED:
        counts = [count.function(cell, pattern) for cell in cells]
        if pattern is not DIGIT or _are_few(count.function(cell, DIGIT) for cell in others):
            yield from _comparisons(count.call(column, pattern_expr(pattern)), counts)
    if all(map(_is_code, cells)) and _are_few(map(length.function, others)):
        yield from _comparisons(length.call(column), list(map(length.function, cells)))


def _comparisons(number: Expr, values: Sequence[int]) -> Iterator[Expr]:
    for below, value in pairwise(sorted(set(values))):
        yield from (at_least.call(number, Const(n)) for n in dict.fromkeys([value, below + 1]))
        yield from (equals.call(number, Const(n)) for n in (below, value))


def _are_few(lengths: Iterator[int]) -> bool:
    return len(set(lengths)) <= _MOST_LENGTHS


def _is_code(cell: str) -> bool:
    return len(cell) <= _SHORT or cell.isupper() or any(map(str.isdecimal, cell))


def _word_tests(text: Expr, cells: Sequence[str], others: Sequence[str]) -> Iterator[Expr]:
    rows_with = Counter(word for cell in others for word in set(_words(cell)))
    words = dict.fromkeys(word for cell in cells for word in _words(cell) if rows_with[word] > 1)
    keys_first = sorted(words, key=str.isalnum)
    telling = [w for w in keys_first if not all(w in cell for cell in cells)]
    for word in [*telling, *(w for w in keys_first if w not in telling)][:_MOST_WORDS]:
        # Most numbers contain any given digit somewhere, so only a leading digit is tested.
        for test in (starts_with,) if word.isdecimal() else (contains, starts_with, ends_with):
            if len({test.function(cell, word) for cell in cells}) > 1:
                yield test.call(text, Const(word))
    for cell in dict.fromkeys(cells):
        if cell and (others.count(cell) > 1 or (len(cell) <= _SHORT and cell.isupper())):
            yield equals.call(text, Const(cell))


def _words(cell: str) -> list[str]:
    """A cell's words, each word with the punctuation after it, and its first digit if it leads."""
    return [*LETTERS_OR_DIGITS.findall(cell), *_KEY.findall(cell), *filter(str.isdecimal, cell[:1])]
