from math import inf

import numpy as np
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

from synthmill.domains.intlists import compiled, kernel
from synthmill.domains.intlists.jit import Compiled
from synthmill.domains.intlists.plain import next_statements
from synthmill.domains.intlists.space import magnitude
from synthmill.domains.intlists.statements import KINDS, catalogue
from synthmill.search.program.expression import NO_OUTPUT, Input
from tests.domains.intlists.random_programs import LISTS, SMALL, cases
from tests.helpers import problem

EDGES = [sign * (2**bits + d) for sign in (1, -1) for bits in (31, 32, 60, 61) for d in (-1, 0, 1)]
numbers = SMALL | st.sampled_from([*EDGES, kernel.LIMIT - 1, 1 - kernel.LIMIT])
EVALUATE = Compiled(kernel.evaluate)


@given(st.integers(-7, 7), st.lists(numbers, max_size=30), st.lists(numbers, max_size=30))
def test_every_statement_agrees_with_the_evaluator_or_is_skipped_for_its_size(n, xs, ys):
    for index, kind in enumerate(KINDS):
        args = [xs if kind.takes_lists[0] else n, ys][-len(kind.takes_lists) :]
        (expected,) = LISTS.term(kind.call(*map(Input, range(len(args)))), [tuple(args)]).values
        values, sizes = np.zeros((3, 1, 31), np.int64), np.zeros((3, 1), np.int64)
        for slot, items in enumerate([xs if kind.takes_lists[0] else [n], ys]):
            values[slot, 0, : len(items)], sizes[slot, 0] = items, len(items)

        size = EVALUATE(index, 0, 1, 2, 0, values, sizes)
        if expected is NO_OUTPUT:
            assert size == kernel.NO_OUTPUT, kind
        elif magnitude(expected) >= kernel.LIMIT:
            assert size == kernel.TOO_LARGE, kind
        else:
            assert size >= 0, kind
            assert values[2, 0, :size].tolist() == (expected if kind.gives_list else [expected])


def by_kernel(asked, length, prefix=()):
    sweeper, cursor, found = compiled.Sweeper(asked), (), []
    while cursor is not None:
        program, cursor, skipped = sweeper.sweep(length, prefix, cursor)
        if skipped is None:
            reject()
        found += [p for places in skipped for p in by_evaluator(asked, length, places)]
        found += [program] * (program is not None)
    return sorted(found)


def by_evaluator(asked, length, prefix=()):
    if len(prefix) == length:
        return [prefix]
    known = catalogue(len(asked.inputs[0]) + length)
    places = next_statements(asked, known, prefix, length)
    return [found for place in places for found in by_evaluator(asked, length, (*prefix, place))]


@given(cases(most_statements=2) | cases(most_statements=2, numbers=numbers))
def test_a_sweep_finds_or_hands_back_the_programs_that_the_evaluator_finds(case):
    assume(max(map(magnitude, case.outputs)) < kernel.LIMIT)
    asked = problem(case.rows, case.outputs)
    assert by_kernel(asked, 2) == by_evaluator(asked, 2)


@settings(max_examples=30)
@given(cases(most_statements=3) | cases(most_statements=3, numbers=numbers))
def test_a_sweep_gives_the_same_and_counts_the_same_uncompiled(case):
    assume(max(map(magnitude, case.outputs)) < kernel.LIMIT)

    def sweeps(is_loaded):
        asked = problem(case.rows, case.outputs)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(compiled, "_LOADING_SECONDS", -1 if is_loaded else inf)
            patch.setattr(kernel.sweep, "is_loaded", False)
            swept = [compiled.Sweeper(asked).sweep(length, (), ()) for length in (1, 2)]
            assert kernel.sweep.is_loaded == is_loaded
        return swept, asked.budget.candidates, asked.budget.work

    assert sweeps(is_loaded=False) == sweeps(is_loaded=True)


@given(cases(most_statements=3))
def test_the_screen_hides_no_program(case):
    assume(max(map(magnitude, case.outputs)) < kernel.LIMIT)
    without = problem(case.rows, case.outputs, disabled=frozenset(["screen"]))
    assert by_kernel(problem(case.rows, case.outputs), 3) == by_kernel(without, 3)


@pytest.mark.parametrize("elements", [1, 100, 10**9])
def test_pausing_or_splitting_a_sweep_loses_nothing(monkeypatch, elements):
    asked = problem([([3, -1, 4],), ([2, 6],)], [[7, -1, 9], [5, 13]])
    expected = by_evaluator(asked, 3)
    monkeypatch.setattr(compiled, "_ELEMENTS_A_SWEEP", elements)
    firsts = next_statements(asked, catalogue(4), (), 3)
    assert [found for first in firsts for found in by_kernel(asked, 3, (first,))] == expected
    assert by_kernel(asked, 3) == expected != []
