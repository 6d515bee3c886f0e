"""Groups the rows on which a program has the same traits, so that one row can stand for each group.

The rows of a group take the same branch, and have the same layout in each column. The layouts are
as coarse as the program allows, since the groups must be few.
"""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from string import ascii_lowercase, digits
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import Numbers
from synthmill.domains.text.layouts import Layouts
from synthmill.domains.text.operators.choices.branching import (
    CHOOSERS,
    branches,
    conditional,
    fallback,
    is_choice,
    lookup,
)
from synthmill.domains.text.operators.choices.predicates import below, empty
from synthmill.domains.text.operators.concat import concat, constant
from synthmill.domains.text.operators.dates import rules as dates
from synthmill.domains.text.operators.numbers import rules as numbers
from synthmill.domains.text.operators.patterns import FURTHER_TOKENS, TOKENS
from synthmill.domains.text.operators.rewrites import unaccent
from synthmill.domains.text.runner import ColumnRunner
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Input,
    Lambda,
    Var,
    free_variables,
    inputs_of,
    walk,
)
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.program import Program

# These operators take parts of a text, or say where those lie, and change nothing in them.
_CUTS = {token.name for token in (*TOKENS, *FURTHER_TOKENS)} - {"url"} | set(
    """split match substring end after before between trim digits_of like whole enclosed matches
    items after_each chunks having drop reverse""".split()  # noqa: SIM905
)
# These tell letters and digits apart only by comparing them with their arguments.
_LAYOUT_ONLY = _CUTS | set(
    """constant concat lower upper title sentence replace squeeze unaccent strip_marks join rewrite
    if or lookup nothing empty contains starts_with ends_with count length at_least equals
    not""".split()  # noqa: SIM905
)
_ON_VALUES = {operator.name for operator in (*dates.OPERATORS, *numbers.OPERATORS)}
_COUNT_LETTERS = {"letter", "chunks", "length"}
_LENGTHS = {"length", "source length"}
# Each of these may set a run's first or last letter apart from the others.
_SPLIT_RUNS = {"title", "sentence", "hump"}
_SHORTEST_RUN, _LONGEST_RUN = 3, 16
_REACH = 4  # A unit, or enough of a month's name, is a space and three letters.
_WORD = re.compile("[a-z0-9]+")


class Groups(NamedTuple):
    keys: list[Hashable]  # Groups of different blocks belong together if their keys are equal.
    samples: Numbers  # The index of one row of each group.
    group_of: Numbers  # The index of each row's group.

    def spread(self, values: Sequence[int]) -> Numbers:
        """Gives each row the value of its group."""
        if not any(values):
            return np.zeros(len(self.group_of), np.int32)
        return np.array(values, np.int32).take(self.group_of)


def group_by(parts: Sequence[pa.DictionaryArray]) -> Groups:
    """Groups the rows that are equal in all the parts, in the order in which they first occur."""
    group_of, count = np.zeros(len(parts[0]), np.int32), 1
    for part in parts:
        if count == 1:
            group_of, count = np.asarray(part.indices), len(part.dictionary)
        elif len(part.dictionary) > 1:
            pairs = group_of.astype(np.int64) * len(part.dictionary) + np.asarray(part.indices)
            coded = pc.dictionary_encode(pairs)
            group_of, count = np.asarray(coded.indices), len(coded.dictionary)
    samples = np.zeros(count if len(group_of) else 0, int)
    samples[group_of] = np.arange(len(group_of))
    values = (part.take(samples).dictionary_decode().to_pylist() for part in parts)
    return Groups(list(zip(*values, strict=True)), samples, group_of)


class Grouper:
    """Several threads may call one at once."""

    def __init__(self, program: Program, traits: Collection[str]) -> None:
        """The groups are fine enough to decide the traits of these names."""
        body = program.body
        texts = (text for _, text in branches(body))
        calls = _calls_in({piece for text in texts for piece in concat.parts(text)})
        choices = (call for call in _calls_in([body]) if call.operator in CHOOSERS and call.args)
        tests = _calls_in(c if c.operator == lookup.name else c.args[0] for c in choices)
        # Layouts that decided tests on words or values would be too many, so those tests are run.
        self._route = None
        if is_choice(body) and (_words(tests) or not all(map(_goes_by_layout, tests))):
            self._route = branch_finder(program)
            # How a compared number or date is written is a trait too.
            sides = (side for test in tests if test.operator == below.name for side in test.args)
            calls += _calls_in(sides)
        else:
            calls += tests
        plain = _for_texts(calls, traits)
        columns = range(len(program.columns))
        self._layouts = [_for_values(index, calls, traits) or plain for index in columns]
        # A conversion's text may differ in layout where its cell doesn't.
        converted = _converted(program, calls)
        self._converters = [ColumnRunner(replace(program, body=each)) for each in converted]
        self._of_converted = _for_values(None, calls, traits) or plain
        self._of_outputs = plain if _depend_on_values(calls, traits) else None

    def stop(self) -> None:
        for runner in filter(None, [self._route, *self._converters]):
            runner.stop()

    def __call__(self, columns: Sequence[pa.Array], outputs: pa.Array) -> Groups:
        parts = [layouts(cells) for layouts, cells in zip(self._layouts, columns, strict=True)]
        parts.append(_has_output(outputs))
        if self._of_outputs:
            parts.append(self._of_outputs(outputs))
        if self._route:
            routes = columns  # The route may take more fuel than the program, and then cells serve.
            with suppress(OutOfFuel):
                routes = [self._route(columns).fill_null("")]
            parts += [route.dictionary_encode() for route in routes]
        for convert in self._converters:
            try:
                parts.append(self._of_converted(convert(columns)))
            except OutOfFuel:
                parts += [column.dictionary_encode() for column in columns]
        return group_by(parts)


def branch_finder(program: Program) -> ColumnRunner:
    """It writes which branches each row takes. The program has to be a choice."""
    return ColumnRunner(replace(program, body=_route(program.body)))


def _converted(program: Program, calls: Sequence[Call]) -> list[Call]:
    """The conversions that give a text, unless that is the whole output."""
    functions = getattr(program.language, "functions", {})
    own = (c for c in calls if c.operator in functions and functions[c.operator].gives is str)
    return [c for c in dict.fromkeys(own) if c != program.body and not free_variables(c)]


def _calls_in(exprs: Iterable[Expr]) -> list[Call]:
    return [part for expr in exprs for part in walk(expr) if isinstance(part, Call)]


def _has_output(outputs: pa.Array) -> pa.DictionaryArray:
    if outputs.null_count:
        return outputs.is_valid().dictionary_encode()
    return pa.DictionaryArray.from_arrays(np.zeros(len(outputs), np.int32), [True], safe=False)


def _route(program: Expr) -> Expr:
    """A program that writes which branch each choice of this one takes."""

    def marked(place: int, branch: Expr) -> Expr:
        mark = constant.call(Const(f"{place} "))
        return concat.call(mark, _route(branch)) if is_choice(branch) else mark

    assert isinstance(program, Call)
    if program.operator == concat.name:
        return concat.call(*(_route(piece) for piece in program.args if is_choice(piece)))
    first, *others = program.args
    if program.operator == fallback.name:  # The test is only there to fail where `first` does.
        own = conditional.call(empty.call(first), marked(0, first), marked(0, first))
        return fallback.call(own, *(marked(1, other) for other in others))
    step = 1 if program.operator == conditional.name else 2
    args = (arg if n % step else marked(n, arg) for n, arg in enumerate(others, 1))
    return Call(program.operator, (first, *args))


def _depend_on_values(calls: Sequence[Call], traits: Collection[str]) -> bool:
    """Whether a trait describes a text that may differ in layout where the cells don't."""
    if all(map(_goes_by_layout, calls)):
        return False
    on_texts = (call for call in calls if call.operator not in _ON_VALUES)
    return "outline" in traits or not all(map(_all_go_by_layout, on_texts))


def _for_texts(calls: Sequence[Call], traits: Collection[str]) -> Layouts:
    """The layouts of a column from which no date or number is read."""
    names = {call.operator for call in calls}
    literals = "".join(literal for call in calls for literal in _sought(call)).upper().casefold()
    may_fold = partial(_may_fold, set(literals), names)
    return Layouts(_words(calls), may_fold=may_fold, longest_run=_longest_run(calls, traits))


def _longest_run(calls: Sequence[Call], traits: Collection[str]) -> int | None:
    """The length from which runs of letters are all alike to the program, if there is one."""
    positions = (arg for call in calls if call.operator == "substring" for arg in call.args[1:])
    run = _SHORTEST_RUN + sum(call.operator in _SPLIT_RUNS for call in calls)
    run += any(call.operator == "read_number" for call in calls)  # A currency has three letters.
    run += sum(abs(p.value) for p in positions if isinstance(p, Const) and isinstance(p.value, int))
    ignores_lengths = (
        run <= _LONGEST_RUN
        and _LENGTHS.isdisjoint(traits)
        and _COUNT_LETTERS.isdisjoint(call.operator for call in calls)
        and all(call.operator in _ON_VALUES or _goes_by_layout(call) for call in calls)
    )
    return run if ignores_lengths else None


def _for_values(
    index: int | None, calls: Sequence[Call], traits: Collection[str]
) -> Layouts | None:
    """The layouts of a column from which a date or a number is read, or else None.

    With no index, they are for a text that may come from any column.
    """
    readers = {
        call.operator
        for call in calls
        if call.operator in ("read_date", "read_number")
        and (index is None or index in inputs_of(call) or free_variables(call))
    }
    if not readers:
        return None
    has_dates = "read_date" in readers
    reach = _REACH * has_dates, _REACH * (has_dates or "unit" in traits)
    keeps_zeros = "read_number" in readers and "sign" in traits
    longest_run = None if has_dates else _longest_run(calls, traits)
    return Layouts(_words(calls), reach, keeps_zeros, longest_run=longest_run)


def _may_fold(literals: Collection[str], operators: Collection[str], character: str) -> bool:
    """Whether a program treats this character as it does the other letters of its class."""
    if "tag" in operators or "normalize" in operators:
        return False
    if "unaccent" in operators or "strip_marks" in operators:
        plain = unaccent.function(character).lower()
        if len(plain) != 1 or not plain.isascii() or plain in literals:
            return False
    return character.upper().casefold() not in literals


def _words(calls: Sequence[Call]) -> set[str]:
    """The runs of ASCII letters and digits that must stay as they are in a layout."""
    words = set[str]()
    for call in calls:
        if is_choice(call) and call.args and not _all_go_by_layout(call.args[0]):
            return set(ascii_lowercase + digits)
        found = [word for literal in _sought(call) for word in _WORD.findall(literal.lower())]
        sources = _calls_in(call.args[:1])
        is_only_cut = not free_variables(call) and all(each.operator in _CUTS for each in sources)
        # A text that is rewritten may come to hold a word that its cell doesn't.
        words.update(found if is_only_cut else "".join(found))
    return words


def _sought(call: Call) -> Iterator[str]:
    """The literals that a call may look for in its first argument, or compare it with."""
    if call.operator not in _ON_VALUES and call.operator != concat.name:
        for expr in (expr for arg in call.args[1:] for expr in walk(arg)):
            if isinstance(expr, Const) and isinstance(expr.value, str):
                yield expr.value


def _all_go_by_layout(expr: Expr) -> bool:
    return all(map(_goes_by_layout, _calls_in([expr])))


def _goes_by_layout(call: Call) -> bool:
    """Whether a call treats all letters alike, and all digits, except those in its literals."""
    # The text that another is compared with, or searched for, must not come from the row.
    sought = call.args[1::2] if call.operator == "lookup" else call.args[1:]
    sought = () if call.operator in ("concat", "if", "or") else sought
    parts = (part for arg in sought if not isinstance(arg, Lambda) for part in walk(arg))
    return call.operator in _LAYOUT_ONLY and not any(isinstance(p, Input | Var) for p in parts)
