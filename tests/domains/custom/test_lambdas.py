"""Operators that take functions, and generic ones."""

import json
import runpy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, count, groupby, pairwise, takewhile
from random import Random
from typing import Generic, TypeVar

import pytest

import synthmill
from synthmill.domains.custom.calls import MOST_CALLS
from synthmill.domains.custom.lambda_calls import lambda_calls
from synthmill.search.core.budget import Reason, Spent
from synthmill.search.deduction.spec import ANYTHING, UNASKED, UNKNOWN, OneOf
from synthmill.search.program.fuel import OutOfFuel
from tests.domains.custom.making import add, is_less, language, solved, text, typed
from tests.domains.custom.test_check import faults
from tests.helpers import ROOT

T, U = TypeVar("T"), TypeVar("U")
Number = TypeVar("Number", int, float)
LISTS = [3, 1, 2], [7], [], [5, 9, 4, 4], [2, 8]


@pytest.fixture
def lisp():
    return runpy.run_path(str(ROOT / "examples/lisp/lisp.py"))["lisp"]


def each(change: Callable[[T], U], items: list[T]) -> list[U]:
    return [change(item) for item in items]


def keep(test: Callable[[T], bool], items: list[T]) -> list[T]:
    return [item for item in items if test(item)]


def first_few(test: Callable[[T], bool], items: list[T]) -> list[T]:
    return list(takewhile(test, items))


def running(step: Callable[[T, T], T], items: list[T]) -> list[T]:
    return list(accumulate(items, step))


def sort_by(key: Callable[[T], int], items: list[T]) -> list[T]:
    return sorted(items, key=key)


def total_of(size: Callable[[T], int], items: list[T]) -> int:
    return sum(map(size, items))


def length(items: list[T]) -> int:
    return len(items)


def examples(function, inputs=LISTS):
    return [(given, function(given)) for given in inputs]


def reloaded(own, sketch, *pairs):
    """The program that a sketch with no holes is, after a trip through JSON."""
    saved = solved(own, *pairs, sketch=sketch)["programs"][0]["program"]
    return synthmill.load(json.loads(json.dumps(saved)))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: [a * a for a in x], "map(a -> a * a, x)"),
        (lambda x: [a > 1 for a in x], "map(a -> a > 1, x)"),
        (lambda x: [[a] for a in x], "map(a -> cons(a, empty), x)"),
        (lambda x: x + x, "fold(x, x, (a, b) -> cons(a, b))"),
    ],
)
def test_lisp_finds_lambdas_that_save_and_parse(lisp, function, expected):
    program = synthmill.solve(examples(function), domain=lisp, timeout=120)
    assert repr(program) == expected
    twin = reloaded(lisp, expected, *examples(function))
    assert (twin, twin([6, 0, 11])) == (program, function([6, 0, 11]))


def test_a_generic_language_takes_types_that_it_never_names(lisp):
    program = synthmill.solve([([["a"], ["b", "c"]], ["a", "b"])], domain=lisp, timeout=120)
    assert (repr(program), program([["z", "y"]])) == ("map(a -> car(a), x)", ["z"])
    assert program.columns[0].type == "string list list"
    assert "or lists of those, not {}" in solved(lisp, ({}, 1))["message"]


def test_lisp_keeps_its_values_small(lisp):
    assert reloaded(lisp, "length(range(x))", (3, 3)).apply([99, 100]) == [99, None]
    counting = reloaded(lisp, "length(unfold(0, a -> a == x, a -> a, a -> a + 1))", (3, 3))
    assert counting.apply([49, 50, -1]) == [49, None, None]
    squaring = reloaded(lisp, "fold(range(x), 2, (a, b) -> b * b)", (2, 16))
    assert squaring.apply([4, 99]) == [65536, None]
    doubling = "length(fold(range(x), range(1), (a, b) -> fold(b, b, (c, d) -> cons(c, d))))"
    assert reloaded(lisp, doubling, (2, 4)).apply([7, 99]) == [128, None]


def test_an_operator_that_fits_no_known_type_brings_its_own():
    def pairs(items: list[T]) -> list[tuple[T, T]]:
        return list(pairwise(items))

    def gap(pair: tuple[Number, Number]) -> Number:
        return pair[1] - pair[0]

    own = language(pairs, gap, each)
    assert text(own, ([1, 4, 9], [3, 5])) == "each(a -> gap(a), pairs(x))"
    assert solved(own, ([0.1, 0.3], [0.2]), inputs=[[[1.5, 1]]])["outputs"] == [[-0.5]]
    assert text(own, (["a", "b"], ["ab"])) != "each(a -> gap(a), pairs(x))"
    refused = solved(own, (["a", "b"], ["c"]), sketch="each(a -> gap(a), pairs(x))")
    assert refused["message"].endswith("gap takes no string")


def test_a_generic_class_passes_between_operators():
    @dataclass(frozen=True)
    class Box(Generic[T]):
        held: T

    def box(items: list[T]) -> Box[T]:
        return Box(items[-1])

    def unbox(box: Box[T]) -> T:
        return box.held

    program = synthmill.solve(
        [([[1], [2, 3]], 3), ([[7, 5]], 5)], domain=language(box, unbox), timeout=120
    )
    assert (repr(program), program([[4], [6, 8]])) == ("unbox(box(unbox(box(x))))", 8)


def test_a_lambda_takes_and_gives_plain_values():
    def twice(change: Callable[[list[float]], list[float]], items: list[float]) -> list[float]:
        (changed := change(items)).append(1)
        return change(changed)

    def halve(items: list[float]) -> list[float]:
        assert {type(items), *map(type, items)} == {list, float}
        return [item / 2 for item in items]

    assert text(language(twice, halve), ([8], [2, 0.5])) == "twice(a -> halve(a), x)"


def careless(change: Callable[[int], int], n: int) -> int:
    with suppress(BaseException):
        return change(n)
    return 0


def test_a_lambda_with_no_output_gives_the_call_none_whatever_the_operator_catches():
    own = language(careless, typed(lambda n: 60 // n, int, gives=int))
    assert reloaded(own, "careless(a -> f(a), x)", (6, 10)).apply([4, 0]) == [15, None]


@pytest.mark.parametrize("error", [OutOfFuel("empty"), Spent(Reason.WORK)])
def test_an_operator_can_not_swallow_the_end_of_the_budget(error):
    def spending(n):
        raise error

    with pytest.raises(type(error)):
        language(careless).operators["careless"].function(spending, 1)


def test_an_operator_that_calls_its_lambda_for_ever_has_no_output():
    def first(test: Callable[[int], bool]) -> int:
        return next(filter(test, count()))

    own = language(first, is_less, each)
    program = reloaded(own, "first(a -> is_less(x, a))", (1, 2))
    assert program.apply([MOST_CALLS - 2, MOST_CALLS - 1]) == [MOST_CALLS - 1, None]
    assert text(own, (1, 2), (5, 6), max_work=300_000) == "first(a -> is_less(x, a))"
    long = list(range(3 * MOST_CALLS))
    assert reloaded(own, "each(a -> a, x)", ([1], [1]))(long) == long


def test_a_variable_does_not_hide_an_operator():
    def a() -> int:
        return 10

    program = synthmill.solve([([1, 2], [11, 12])], domain=language(a, add, each), timeout=120)
    assert reloaded(program.language, repr(program), ([1], [11]))([5]) == [15]


@pytest.mark.parametrize(
    ("sketch", "message"),
    [
        ("map(1, x)", "column 5 of the sketch: map takes a lambda of 1 parameter as argument 1"),
        ("map((a, b) -> a, x)", "map takes a lambda of 1 parameter"),
        ("map(a -> car(a), x)", "argument 1 of car has the wrong type: it is integer, not ?? list"),
        ("cons(a -> a, x)", "this lambda is out of place"),
        ("cons(true, x)", "column 6 of the sketch: this constant has the wrong type: it is no int"),
    ],
)
def test_an_ill_typed_sketch_is_refused(lisp, sketch, message):
    assert message in solved(lisp, ([1], [1]), sketch=sketch)["message"]


@pytest.mark.parametrize(
    "column",
    ["boolean list", "integer", "integer tuple", "(integer, integer) tuple", " list" * 999],
)
def test_a_saved_program_with_other_types_is_refused(lisp, column):
    saved = reloaded(lisp, "map(a -> a + 1, x)", ([1], [2])).to_json()
    saved["columns"][0]["type"] = column
    with pytest.raises(ValueError, match="not a program that this version can read"):
        synthmill.load(saved)


@pytest.mark.parametrize(
    ("sketch", "function"),
    [
        ("map(??, x)", lambda x: [a * a + a for a in x]),
        ("map(a -> a * ??const + ??const, x)", lambda x: [17 * a + 230 for a in x]),
        ("cons(??const, x)", lambda x: [4711, *x]),
        ("fold(x, ??, ??)", lambda x: sum(x) + 1),
        ("fold(x, empty, (a, b) -> if(??, cons(a, b), b))", lambda x: [a for a in x if a > len(x)]),
        ("unfold(length(x), ??, ??, a -> a - 1)", lambda x: [n * n for n in range(len(x), 0, -1)]),
        ("map(a -> fold(x, 0, (b, c) -> ??), x)", lambda x: [a * len(x) for a in x]),
    ],
)
def test_a_hole_may_be_a_lambda_or_be_in_one(lisp, sketch, function):
    fresh = [6, 0, 11, 5, 2]
    result = solved(lisp, *examples(function), sketch=sketch, inputs=[[fresh]], stop="first")
    assert result["outputs"] == [function(fresh)]


def test_an_operators_runs_refute_a_sketch():
    own = language(each, keep, add, is_less, constants=[1])
    for sketch, output in ("each(??, x)", [1]), ("keep(??, x)", [2, 1]):
        assert solved(own, ([1, 2], output), sketch=sketch)["status"] == "unsolvable"


def calls(operator, output, items):
    own = language(operator)
    return lambda_calls(own.functions[operator.__name__], own.formats, 0, output, items)


def test_running_an_operator_gives_its_lambdas_examples():
    yes, no = OneOf((True,)), OneOf((False,))
    assert calls(each, (5, 6), (1, 2)) == [((1,), OneOf((5,))), ((2,), OneOf((6,)))]
    assert calls(each, UNKNOWN, (1, 2)) == [((1,), ANYTHING), ((2,), ANYTHING)]
    assert calls(keep, (2,), (1, 2, 1)) == [((1,), no), ((2,), yes)]
    assert calls(first_few, (1,), (1, 2, 3)) == [((1,), yes), ((2,), no)]
    assert calls(running, (1, 3, 6), (1, 2, 4)) == [((1, 2), OneOf((3,))), ((3, 4), OneOf((6,)))]
    assert calls(sort_by, (2, 1), (1, 2)) == [((1,), UNASKED), ((2,), UNASKED)]


@pytest.mark.parametrize("operator", [each, keep, first_few, running, sort_by, total_of, careless])
def test_what_is_deduced_holds_for_the_real_lambda(operator):
    random, run = Random(0), language(operator).operators[operator.__name__].function
    for _ in range(60):
        items = tuple(random.choices(range(12), k=random.randrange(13)))
        items, divisor = 3 if operator is careless else items, random.randint(2, 5)

        def real(*args, divisor=divisor):
            return (
                sum(args) % divisor == 0 if operator in (keep, first_few) else sum(args) % divisor
            )

        output = run(real, items)
        for args, constraint in calls(operator, output, items):
            assert UNKNOWN in args or constraint.accepts(real(*args))


def test_a_generic_operator_may_have_an_inverse(lisp):
    lisp.inverse(lisp.functions["cons"].own)(lambda items: (items[0], items[1:]) if items else None)
    lisp.check(trials=30)
    pairs = examples(lambda x: [len(x), 1, 0, len(x), 0, 1, 1, *x])
    result = solved(lisp, *pairs, inputs=[[[4]]], stop="first", max_work=300_000)
    assert result["outputs"] == [[1, 1, 0, 1, 0, 1, 1, 4]]


@pytest.mark.parametrize("takes_the_lambda", [False, True])
def test_a_higher_order_operator_may_have_an_inverse_for_its_other_arguments(takes_the_lambda):
    def shifted(change: Callable[[int], int], n: int, by: int) -> int:
        return change(n) + by

    def square(n: int) -> int:
        return n * n

    own = language(shifted, square, constants=[int])
    if takes_the_lambda:
        own.inverse(shifted)(lambda total, change, n: total - change(n))
        own.check(trials=30)
    else:
        own.inverse(shifted)(lambda total, n: iter([total - n, total - n * n]))
    result = solved(own, (2, 1004), (5, 1025), (9, 1081), inputs=[[10]], max_work=300_000)
    assert result["outputs"] == [1100]


def mixed_up(change: Callable[[T], U], items: list[T]) -> list[U]:
    return items


def misused(change: Callable[[T], U], items: list[T]) -> U:
    return change(items)


def made_up(items: list[T]) -> T:
    return sum(items)


def endless(change: Callable[[int], int]) -> int:
    while True:
        change(1)


@pytest.mark.parametrize(
    ("operator", "fault"),
    [
        (mixed_up, "which is no "),
        (misused, "called its Callable[["),
        (made_up, "gave 0, which is no string"),
        (endless, "endless never gave an output"),
    ],
)
def test_check_finds_a_faulty_generic_or_higher_order_operator(operator, fault):
    assert fault in faults(language(operator), trials=20 if operator is endless else 100)[0]


def test_check_passes_sound_ones(lisp):
    assert faults(lisp) == faults(language(each, keep, running, sort_by, length)) == []


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (Callable[[dict], T], "is not supported"),
        (dict[str, T], "is not supported"),
        (TypeVar("Items", list[int], list[float]), "too alike"),
        (TypeVar("Step", int, Callable[[int], int]), "may not stand for a function"),
    ],
)
def test_a_type_that_a_search_can_not_hold_is_refused(annotation, message):
    with pytest.raises(TypeError, match=message):
        language(typed(abs, annotation, gives=int))


@pytest.mark.parametrize(
    "annotation", [Callable, Callable[..., int], Callable[[], int], Callable[[int], int | None]]
)
def test_a_function_that_no_lambda_can_be_is_reported(annotation):
    own = language(typed(abs, annotation, gives=int), add)
    with pytest.warns(UserWarning, match="f is never used, since no lambda can be built for x"):
        assert text(own, (1, 2)) == "add(x, x)"
    assert faults(own)[0].startswith("f is never used")


@pytest.mark.parametrize("sketch", [None, "f(??)"])
def test_nothing_is_proved_of_programs_that_pass_through_other_types(sketch):
    def runs(items: list[T]) -> list[list[T]]:
        return [list(run) for _, run in groupby(items)]

    pairs = ([[1], [1], [2]], 2), ([[1], [2], [3], [3]], 3), ([[5], [5]], 1)
    own = language(runs, length, typed(abs, int, gives=int))
    assert text(own, *pairs, sketch=sketch) == "timeout"
    own.type(list[list[list[int]]])
    assert "length(runs(x))" in text(own, *pairs, sketch=sketch)


def test_a_sketch_is_not_refuted_for_lack_of_a_lambda_that_the_sample_hides():
    def has(test: Callable[[int], bool], items: list[int]) -> bool:
        return any(map(test, items))

    def both(a: bool, b: bool) -> bool:
        return a and b

    def is_negative(n: int) -> bool:
        return n < 0

    own = language(is_negative, typed(lambda n: n == 977, int, gives=bool), has, both)
    pairs = ([*range(100), 977], True), ([*range(100)], False)
    assert text(own, *pairs, sketch="both(??, ??)") != "unsolvable"


def test_sampling_a_lambdas_calls_does_not_run_through_a_long_list():
    calls = count()

    def counted(change: Callable[[int], int], items: list[int]) -> list[int]:
        return [change(item) for item, _ in zip(items, calls, strict=False)]

    long = list(range(5000))
    solved(language(counted), (long, [7] * len(long)), max_work=1000)
    assert next(calls) < len(long)
