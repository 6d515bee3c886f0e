import json
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np
import pytest

import synthmill
from synthmill.domains import DOMAINS
from tests.domains.custom.making import add, is_less, language, solved, subtract, text, typed


def test_the_cheapest_program_wins_and_an_operator_stays_callable():
    for cost, expected in (1, ("double(x)", 2)), (3, ("x + x", 3)):
        own = synthmill.Language("own")
        assert own.operator(infix="+", commutative=True)(add) is add

        @own.operator(cost=cost)
        def double(n: int) -> int:
            return 2 * n

        program = synthmill.solve({3: 6}, domain=own)
        assert (repr(program), program.cost) == expected
        assert double("ab") == "abab"


@pytest.mark.parametrize(
    "fault",
    [lambda: 1 / 0, lambda: None, lambda: "7", lambda: 7.0, lambda: [7], lambda: next(iter(()))],
)
def test_an_operator_that_fails_gives_no_output_for_those_arguments(fault):
    own = language(typed(lambda n: 7 if n else fault(), int, gives=int | None))
    assert solved(own, (1, 7), inputs=[[0], [2]])["outputs"] == [None, 7]
    assert text(own, (0, 7)) == "unsolvable"


@pytest.mark.parametrize(
    ("type", "given", "output"),
    [
        (float, 7, 7.0),
        (int, True, 1),
        (int, np.int8(7), 7),
        (bool, 1, True),
        (bool, np.True_, True),
        (list[str], ("a",), ["a"]),
    ],
)
def test_a_narrower_result_passes_for_the_declared_type(type, given, output):
    own = language(typed(lambda _: given, str, gives=type))
    assert repr(synthmill.solve([("x", output)], domain=own)("y")) == repr(output)


def test_an_operator_may_change_its_lists_at_any_depth():
    def last(rows: list[list[int]], drop: bool) -> int:
        return rows[0].pop() if drop else rows.pop().pop(0)

    rows = [[1, 20], [300, 4]]
    own = language(last, subtract, constants=[True, False])
    program = synthmill.solve([(rows, 280)], domain=own)
    assert repr(program) == "subtract(last(x, false), last(x, true))"
    assert (program(rows), rows) == (280, [[1, 20], [300, 4]])


def test_a_conditional_runs_only_the_branch_that_it_takes():
    asked = []

    def share(n: int) -> int:
        asked.append(n)
        return 60 // n

    own = language(share, is_less, constants=[0], conditional=True)
    program = synthmill.solve({0: 0, 7: 8, 4: 15, 11: 5}, domain=own, stop="optimal")
    asked.clear()
    assert (program(0), program(5), asked) == (0, 12, [5])


def test_a_program_survives_json_and_pickle():
    def lengths(words: list[str], scale: float) -> list[float]:
        return [len(word) * scale for word in words]

    def is_one(words: list[str]) -> bool:
        return len(words) == 1

    own = language(lengths, is_one, constants=[1.0, 0.5], conditional=True)
    pairs = [(["abc"], [3]), (["a", "bc"], [0.5, 1])]
    program = synthmill.solve(pairs, domain=own, columns=["words"], stop="optimal")
    assert repr(program) == "lengths(words, if(is_one(words), 1.0, 0.5))"
    saved = json.loads(json.dumps(program.to_json()))
    for twin in synthmill.load(saved), pickle.loads(pickle.dumps(program)):
        assert twin == program
        assert twin.apply([["ab"], ["", "abc"]]) == [[2], [0, 1.5]]
    with pytest.raises(synthmill.CannotExport, match="own programs don't export"):
        synthmill.export(program, "python")


def test_a_program_loads_only_where_its_operators_are():
    program = synthmill.solve({3: 6}, domain=language(add))
    saved, pickled = program.to_json(), pickle.dumps(program)
    language(subtract)
    with pytest.raises(ValueError, match="there is no operator 'add'"):
        synthmill.load(saved)
    del DOMAINS._loaded["own"]
    with pytest.raises(ValueError, match="there is no domain 'own'"):
        synthmill.load(saved)
    with pytest.raises(ValueError, match="there is no domain 'own'"):
        pickle.loads(pickled)


def test_a_later_language_takes_the_name_and_the_earlier_one_still_works():
    earlier = language(typed(abs, int, gives=int))
    program = synthmill.solve({-3: 3}, domain="own")
    language(typed(lambda n: -n, int, gives=int))
    assert (synthmill.solve({-3: 3}, domain="own")(5), program(5)) == (-5, 5)
    assert synthmill.solve({-3: 3}, domain=earlier)(5) == 5


def test_an_operator_that_is_defined_again_drops_its_inverse():
    first = typed(abs, int, gives=int)
    own = language(first)
    own.inverse(first)(lambda size: iter([size, -size]))
    own.operator(typed(lambda n: ~n, int, gives=int))
    own.check()
    assert text(own, (3, -4)) == "f(x)"
    with pytest.raises(ValueError, match="f is not an operator of own, or was defined again"):
        own.inverse(first)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["text"], "text is a built-in language"),
        (["two words"], "a name is a letter"),
        ([3], "a name is a letter"),
        (["own", [[1]]], "make it an operator with no parameters"),
        (["own", [list]], "a constant is a bool"),
        (["own", [float("nan")]], "is NaN"),
    ],
)
def test_a_bad_language_is_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        synthmill.Language(*arguments)
    assert "own" not in DOMAINS


def unannotated(a: int, b): ...
def starred(*numbers: int) -> int: ...
def unlike(a: int, b: str) -> int: ...


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (unannotated, {}, "unannotated needs a type annotation for b, return"),
        (max, {}, "max needs a type annotation"),
        (starred, {}, "up to 16 plain parameters"),
        (lambda: 1, {}, "a function with a name"),
        (unlike, {"commutative": True}, "alike if it commutes"),
        (typed(abs, int, gives=int), {"infix": "+"}, "must have two parameters"),
        *((add, {"infix": infix}, "an infix is a sign") for infix in (" ", True)),
        *((add, {"cost": cost}, "from 1 to 100") for cost in (0, 101, 1.5, True)),
        *(
            (typed(abs, type, gives=int), {}, "in f, .* is not supported: use bool")
            for type in (
                list,
                [int],
                list[dict],
                int | None,
                Sequence[int],
                object,
                Any,
            )
        ),
        *((typed(abs, int, gives=type), {}, "is not supported") for type in (None, int | str)),
    ],
)
def test_a_bad_operator_is_refused(function, options, message):
    own = language()
    with pytest.raises((TypeError, ValueError), match=message):
        own.operator(**options)(function)
    assert not own.operators


def test_two_classes_of_one_name_are_refused():
    own = language(typed(abs, int, gives=type("Point", (), {})))
    with pytest.raises(TypeError, match=r"two types have the name Point: .* the language again"):
        own.operator(typed(abs, type("Point", (), {}), gives=int))
