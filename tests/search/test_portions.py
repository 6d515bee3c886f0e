"""How the units of a search are divided among processes."""

from hypothesis import given
from hypothesis import strategies as st

from synthmill.search.parallel.portions import FOR_OTHERS, WHOLE, Portion
from synthmill.search.parallel.team import Member

weights = st.lists(st.floats(0.001, 100), min_size=1, max_size=6)


def portions(processes):
    return [Portion.of(place, processes) for place in range(processes)]


@given(st.integers(1, 8), st.lists(weights, min_size=1, max_size=3), st.integers(0, 500))
def test_at_any_depth_every_unit_belongs_to_exactly_one_process(processes, levels, index):
    owners = portions(processes)
    for level in levels:
        parts = [portion.divide(level)[index % len(level)] for portion in owners]
        assert {factor for factor, _ in parts} <= {1, FOR_OTHERS}
        owners = [portion for factor, portion in parts if factor == 1]
    assert sum(portion.has(index) for portion in owners) == 1


def test_a_unit_is_shared_only_if_it_is_most_of_the_work():
    first, second = portions(2)
    assert first.divide([7, 3]) == [(1, WHOLE), (FOR_OTHERS, WHOLE)]
    assert second.divide([7, 3]) == [(FOR_OTHERS, WHOLE), (1, WHOLE)]
    assert [part.start for _, part in second.divide([4, 1])] == [0.625, 0]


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
