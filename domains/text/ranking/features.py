"""The learned ranker's input: features of a program's structure and of its outputs on the probes.

Ranking by behaviour on unlabelled rows follows Ellis and Gulwani (2017), "Learning to Learn
Programs from Examples: Going Beyond Program Structure".
"""

import re
from collections import Counter
from collections.abc import Sequence
from math import log1p
from operator import eq
from statistics import fmean
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import regex

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.numbers.reading import read_number
from synthmill.domains.text.operators.origins import calls_in
from synthmill.domains.text.ranking.conversions import LEADING_ZERO
from synthmill.domains.text.ranking.structure import words_for
from synthmill.domains.text.shapes import count_unseen, layout, marks_in, outline, shape
from synthmill.search.core.networks import Request
from synthmill.search.core.ranker import Ranked
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import NO_OUTPUT, Row, Term

WORDS = 1024  # Each word that describes a program is hashed to a number below this. 0 is padding.
MOST_WORDS = 32
_VALUE_FEATURES = 24
WIDTH = 17 + 3 * _VALUE_FEATURES + 14
# Indexes of three features. The gap is log(1 + the written score's distance from the best), and the
# last is log(1 + the number of probes).
WRITTEN_GAP, IS_WRITTEN_BEST, PROBE_COUNT = 0, 2, WIDTH - 12
_MOST_CHARACTERS = 200  # Longer rows and values are cut short.

_RUN = regex.compile(r"\p{L}+|\p{N}+")
_DIGITS = re.compile(r"[0-9]+")
_STARTS_WITH_ZERO = regex.compile(r"^\D*0\d")
_STARTS_WITH_ONE_DIGIT = regex.compile(r"^\D*\d(?!\d)")
_DOUBLED = regex.compile(r"([^\p{L}\p{N}])\1")


class _Profile(NamedTuple):
    """The properties of one output, some of them relative to its row."""

    shape: str
    outline: str
    layout: str
    marks: frozenset[str]
    words: int
    kept: float  # The share of the row's words and numbers that it has.
    new: float  # The share of its own words and numbers that the row lacks.
    has_zero: bool
    is_doubled: bool
    is_padded: bool
    unclosed: int
    pads: bool  # It has a number with a leading zero that the row has without.
    strips: bool  # It has a number without the leading zero that the row has.
    is_copied: bool
    cuts_a_word: bool


def describe(problem: Problem, ranked: Ranked) -> Request:
    """The network's request, with a row for each program. The written ranker's best is first."""
    shown, shares = len(problem.inputs), np.array(problem.weights, np.float32)
    shares /= shares.sum()
    on_probes = _ProbeFeatures(problem)
    by_row = np.array([on_probes.features(term.values[shown:]) for term, _ in ranked], np.float32)
    usual = shares @ by_row
    best, least = ranked[0]
    prices = [
        (
            log1p(score - least),
            min(score - least, 100) / 20,
            term is best,
            log1p(term.cost),
            log1p(max(score - term.cost, 0)),
            fmean(map(eq, term.values[shown:], best.values[shown:])),
            *_digits_lost(term, best),
            *_variety(term.values),
        )
        for term, score in ranked
    ]
    context = np.tile(np.array(_task_features(problem), np.float32), (len(ranked), 1))
    columns = prices, usual, usual - usual[0], by_row.max(1), context
    words = np.zeros((len(ranked), MOST_WORDS), np.int64)
    for row, (term, _) in zip(words, ranked, strict=True):
        own = [crc32(word.encode()) % (WORDS - 1) + 1 for word in words_for(term.expr)][:MOST_WORDS]
        row[: len(own)] = own
    return {"features": np.concatenate(columns, 1, dtype=np.float32), "words": words}


class _ProbeFeatures:
    """Compares a program's output on each probe with the examples' outputs."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        shown = [_profile(*pair) for pair in zip(problem.inputs, problem.outputs, strict=True)]
        self._shown = _Profile(*map(set, zip(*shown, strict=True)))  # type: ignore[arg-type]
        self._first = shown[0]
        self._marks = frozenset().union(*(own.marks for own in shown))
        self._known: dict[tuple[int, Any], tuple[float, ...]] = {}

    def features(self, values: Sequence[Any]) -> list[tuple[float, ...]]:
        for key in enumerate(values):
            if key not in self._known:
                self._known[key] = self._compare(self._problem.probes[key[0]], key[1])
        return [self._known[key] for key in enumerate(values)]

    def _compare(self, row: Row, value: Any) -> tuple[float, ...]:
        if value is NO_OUTPUT or not value:
            has_digits = any("0" in layout(cell[:_MOST_CHARACTERS]) for cell in row)
            return (value is NO_OUTPUT, value == "", has_digits, *[0] * (_VALUE_FEATURES - 3))
        own, first, outputs = _profile(row, value), self._first, self._problem.outputs
        shown: Any = self._shown
        return (
            *(0, 0, 0),
            value in row,
            value in outputs,
            own.shape not in shown.shape,
            own.outline not in shown.outline,
            own.layout not in shown.layout,
            len(value) > max(map(len, outputs)),
            len(value) < min(map(len, outputs)),
            not own.marks <= self._marks,
            not own.marks >= first.marks,
            own.words not in shown.words,
            max(own.kept - first.kept, 0),
            max(first.kept - own.kept, 0),
            abs(own.new - first.new),
            own.has_zero not in shown.has_zero,
            own.is_doubled not in shown.is_doubled,
            own.is_padded not in shown.is_padded,
            own.unclosed not in shown.unclosed,
            own.pads > first.pads,
            own.strips > first.strips,
            own.is_copied < first.is_copied,
            own.cuts_a_word != first.cuts_a_word,
        )


def _profile(row: Row, value: str) -> _Profile:
    value = value[:_MOST_CHARACTERS]
    text = " ".join(row)[:_MOST_CHARACTERS]
    had, has = _runs(text), _runs(value)
    both = len(had & has)
    return _Profile(
        shape(value),
        outline(value),
        layout(value),
        frozenset(marks_in(value)),
        len(value.split()),
        both / max(len(had), 1),
        1 - both / max(len(has), 1),
        bool(_STARTS_WITH_ZERO.match(value)),
        bool(_DOUBLED.search(value)),
        value != value.strip(),
        sum(map(value.count, "([{<")) - sum(map(value.count, ")]}>")),
        _has_padded(value, text),
        _has_padded(text, value),
        value in text,
        any(run in text.casefold() for run in has - had),
    )


def _has_padded(text: str, other: str) -> bool:
    """Whether a number has leading zeros in one text, and none in the other."""
    padded = {run.lstrip("0") or "0" for run in _DIGITS.findall(text) if run[0] == "0" and run[1:]}
    return not padded.isdisjoint(_DIGITS.findall(other))


def _digits_lost(program: Term, best: Term) -> tuple[bool, bool, bool]:
    """Whether it loses digits that the best keeps, does so by rounding a copy, or keeps more."""
    pairs = [
        (_digits(own), _digits(other))
        for own, other in zip(program.values, best.values, strict=True)
        if own != other and NO_OUTPUT not in (own, other)
    ]
    loses = not all(other <= own for own, other in pairs)
    rounds = loses and _reads_a_number(program) and not _reads_a_number(best)
    return loses, rounds, not all(own <= other for own, other in pairs)


@cached(256)
def _digits(value: str) -> Counter[str]:
    return Counter("".join(_DIGITS.findall(value[:_MOST_CHARACTERS])).replace("0", ""))


def _reads_a_number(program: Term) -> bool:
    return any(call.operator == read_number.name for call in calls_in(program.expr))


def _variety(values: Sequence[Any]) -> list[float]:
    """How much a program's outputs vary, and whether their last digits never do."""
    texts = [value[:_MOST_CHARACTERS] for value in values if value is not NO_OUTPUT and value]
    kinds = [len(set(map(kind, texts))) for kind in (str, len, layout, shape, outline)]
    numbers = [_DIGITS.findall(text) or [""] for text in texts]
    lasts, total = {some[-1] for some in numbers}, len(values)
    return [
        *(count / total for count in kinds),
        kinds[2] == 1,
        len(lasts) == 1 < kinds[0] and lasts != {""},
        kinds[0] > 1 and all(last.endswith("0") for last in lasts),
    ]


@cached(256)
def _runs(text: str) -> set[str]:
    return set(_RUN.findall(text.casefold()))


def _task_features(problem: Problem) -> list[float]:
    """The features of the task itself, which are the same for every program."""
    shown, probes = (
        [" ".join(row)[:_MOST_CHARACTERS] for row in rows]
        for rows in (problem.inputs, problem.probes)
    )
    output, count = problem.outputs[0][:_MOST_CHARACTERS], len(probes)
    return [
        len(shown) == 1,
        log1p(len(shown)),
        log1p(count),
        log1p(len(output)),
        all(o in row for row, o in zip(problem.inputs, problem.outputs, strict=True)),
        "a" in outline(output),
        "0" in layout(output),
        *(new / count for new in count_unseen(shown, probes)),
        any(map(_STARTS_WITH_ZERO.match, shown + probes)),
        any(map(_STARTS_WITH_ONE_DIGIT.match, shown + probes)),
        any(map(LEADING_ZERO.search, shown + probes)),
        bool(LEADING_ZERO.search(output)),
    ]
