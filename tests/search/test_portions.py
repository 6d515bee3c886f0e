"""How the units of a search are divided among processes."""

from itertools import accumulate, pairwise

import pytest

from synthmill.search.enumeration.scheduler import next_round
from synthmill.search.parallel.portions import WHOLE, Portion
from synthmill.search.parallel.team import Member


def portions(processes):
    return [Portion.of(place, processes) for place in range(processes)]


def rounds_of(portion):
    return list(accumulate([portion] * 10, next_round, initial=0))


@pytest.mark.parametrize("processes", range(1, 9))
def test_every_unit_belongs_to_exactly_one_process(processes):
    for index in range(500):
        assert sum(portion.has(index) for portion in portions(processes)) == 1


def test_two_processes_take_the_rounds_of_one_in_turn():
    first, second = map(rounds_of, portions(2))
    assert (first[:4], second[:4]) == ([0, 2, 4, 6], [0, 1, 3, 5])
    assert rounds_of(WHOLE) == list(range(11))


@pytest.mark.parametrize("processes", range(2, 9))
def test_no_process_repeats_anothers_round_or_depends_on_it(processes):
    each = [rounds_of(portion)[1:] for portion in portions(processes)]
    assert len({round(number, 6) for own in each for number in own}) == 10 * processes
    assert [b - a for own in each for a, b in pairwise(own)] == pytest.approx([2] * 9 * processes)


def test_the_helpers_divide_all_of_their_own_work():
    assert [each.among_helpers() for each in portions(7)] == [None, *portions(6)]


def test_a_bound_holds_only_once_proofs_cover_every_portion():
    member, (left, middle, right) = Member(), portions(3)
    member.prove(WHOLE, 4)
    member.prove(left, 9)
    member.prove(right, 8)
    assert member.floor == 4
    member.prove(Portion.of(1, 2), 7)
    assert member.floor == 4
    member.prove(middle, 10)
    assert member.floor == 8
