"""NewType, Literal, tuples and users' classes, tolerances, and telling programs apart."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum
from math import hypot, nan
from typing import Generic, Literal, NamedTuple, NewType, TypeVar

import pytest

import synthmill
from synthmill.search.core.task import Task
from synthmill.search.program.language import Example
from tests.domains.custom.making import add, language, solved, text, times, typed
from tests.domains.custom.test_check import faults
from tests.domains.custom.test_lambdas import each, reloaded

T, U = TypeVar("T"), TypeVar("U")
Cents, Count = NewType("Cents", int), NewType("Count", int)
Side = Literal["left", "right"]


@dataclass(frozen=True)
class Point:
    x: float
    y: float


@dataclass(frozen=True)
class Tree(Generic[T]):
    value: T
    children: "tuple[Tree[T], ...]" = ()


class Span(NamedTuple):
    start: int
    end: int


class Suit(Enum):
    HEARTS, SPADES = "hearts", "spades"


class Word:
    """Its text shows its address, as that of any class with no `__repr__` does."""

    def __init__(self, letters):
        self.letters = str.lower(letters)

    def __eq__(self, other):
        return isinstance(other, Word) and self.letters == other.letters

    def __hash__(self):
        return hash(self.letters)


def turn(point: Point, side: Side) -> Point:
    return Point(-point.y, point.x) if side == "left" else Point(point.y, -point.x)


def norm(point: Point) -> float:
    return hypot(point.x, point.y)


def price(each: Cents, count: Count) -> Cents:
    return each * count


def backward(word: Word) -> Word:
    return Word(word.letters[::-1])


def geometry(**options):
    own = language(turn, norm, each, **options)
    own.type(Point)
    return own


def words(*operators, **options):
    own = language(backward, *operators)
    own.type(Word, read=Word, write=lambda word: word.letters, **options)
    return own


def invented(own, *pairs):
    examples = [Example((given,), output) for given, output in pairs]
    loaded = own.for_task(Task(examples=examples))
    rows = [(loaded.read(e.inputs[0], loaded.signature(examples)[0]),) for e in examples]
    assert loaded.invent_rows(rows) == loaded.invent_rows(rows)
    return [loaded.write(value) for (value,) in loaded.invent_rows(rows)]


def test_a_new_type_is_no_argument_for_its_base():
    own = language(price, add)
    own.task_type(Cents, Count, gives=Cents)
    program = synthmill.solve({(2, 2): 4}, domain=own)
    assert (repr(program), program(150, 3)) == ("price(x1, x2)", 450)
    assert [column.type for column in program.columns] == ["Cents", "Count"]
    assert "wrong type" in solved(own, ((2, 2), 4), sketch="price(x2, x1)")["message"]
    assert text(own, ((2, 1), 14), ((3, 1), 21), sketch="price(x1, ??const)") == "price(x1, 7)"


def test_a_column_that_may_have_two_types_needs_a_task_type():
    message = solved(language(price), ((2, 2), 4))["message"]
    assert message == "examples[0]: 2 may be Cents or Count: own must say which, with task_type"
    assert text(language(typed(lambda n: 100 * n, Count, gives=Cents)), (2, 200)) == "f(x)"


def test_a_new_type_among_the_constants_allows_any_value():
    own = language(price, constants=[Count])
    own.task_type(Cents, gives=Cents)
    own.inverse(price)(lambda total, each: total // each)
    assert reloaded(own, text(own, (5, 60), (7, 84)), (1, 12))(2) == 24


def test_a_literals_values_are_its_constants():
    def cut(text: str, side: Side) -> str:
        return text[1:] if side == "left" else text[:-1]

    own = language(cut)
    assert reloaded(own, text(own, ("abcd", "bc")), ("abc", "b"))("wxyz!") == "xyz"
    program = synthmill.solve({("abc", "left"): "bc", ("abc", "right"): "ab"}, domain=own)
    assert repr(program) == "cut(x1, x2)"
    with pytest.raises(TypeError, match=r"x2 must have type Literal\['left', 'right'\]"):
        program("abc", "up")
    message = solved(own, ("ab", "b"), sketch='cut(x, "up")')["message"]
    assert message.endswith("it is no Literal['left', 'right']")
    assert text(own, ("ab", "a"), sketch="cut(x, ??const)") == 'cut(x, "right")'


def test_a_result_outside_its_literal_is_no_output():
    own = language(typed(lambda n: [0, 1, 2, True][n], int, gives=Literal[0, 1]))
    assert synthmill.solve({1: 1, 0: 0}, domain=own, sketch="f(x)").apply([2, 3]) == [None, None]


def test_tuples_are_read_from_arrays():
    def swap(pair: tuple[T, int]) -> tuple[int, T]:
        return pair[::-1]

    pairs = (([[["a"], 1], [[], 2]], [[1, ["a"]], [2, []]]),)
    program = reloaded(own := language(swap, each), text(own, *pairs), *pairs)
    assert program.columns[0].type == "(string list, integer) tuple list"
    assert program([(["b", "c"], 3)]) == [[3, ["b", "c"]]]


@pytest.mark.parametrize("annotation", [tuple[int, int], tuple[int]])
def test_a_loosely_annotated_tuple_still_passes_between_operators(annotation):
    def around(n: int) -> annotation:
        return Span(n - 1, n * n)

    def width(span: annotation) -> int:
        return span.end - span.start if annotation == tuple[int, int] else span[1] - span[0]

    assert text(language(around, width), (3, 7), (5, 21)) == "width(around(x))"


def test_a_dataclass_may_be_an_input_and_an_output():
    pairs = [([Point(1, 2), Point(0, 3)], [Point(2, -1), Point(3, 0)])]
    program = synthmill.solve(pairs, [[Point(4, 4)]], domain=geometry(), timeout=120)
    assert repr(program) == 'each(a -> turn(a, "right"), x)'
    twin = synthmill.load(json.loads(json.dumps(program.to_json())))
    assert twin([Point(5, 1)]) == twin([{"x": 5, "y": 1}]) == [{"x": 1, "y": -5}]
    result = solved("own", ({"x": 3, "y": 4}, 5), tests=[{"inputs": [Point(6, 8)], "output": 10}])
    assert result["tests"] == {"passed": 1, "total": 1}


@pytest.mark.parametrize(
    ("type", "function", "given", "other", "output"),
    [
        (Span, lambda span: Span(*span[::-1]), Span(1, 2), [3, 4], [4, 3]),
        (date, lambda day: day + timedelta(1), date(2024, 2, 28), "2023-12-31", "2024-01-01"),
        (Suit, lambda _: Suit.SPADES, Suit.HEARTS, "spades", "spades"),
        (frozenset[int], lambda own: own | {0}, frozenset([1]), [9, 8], [0, 8, 9]),
    ],
)
def test_common_classes_need_no_reader(type, function, given, other, output):
    own = language(typed(function, type, gives=type))
    own.type(type)
    assert synthmill.solve([(given, function(given))], [given], domain=own)(other) == output


def test_a_generic_class_may_be_a_tasks_type():
    def map_tree(change: Callable[[T], T], tree: Tree[T]) -> Tree[T]:
        return Tree(change(tree.value), tuple(map_tree(change, each) for each in tree.children))

    def fold_tree(step: Callable[[T, list[U]], U], tree: Tree[T]) -> U:
        return step(tree.value, [fold_tree(step, each) for each in tree.children])

    def largest(first: T, rest: list[T]) -> T:
        return max([first, *rest])

    own, tree = language(map_tree, fold_tree, largest, times), Tree(0.1, (Tree(0.7), Tree(0.3)))
    own.type(Tree[float])
    squares = synthmill.solve(
        [(Tree(0.1, (Tree(3.0),)), Tree(0.01, (Tree(9.0),)))], domain=own, timeout=120
    )
    assert squares(Tree(0.7)) == {"value": 0.49, "children": []}
    assert text(own, (tree, 0.7)) == "fold_tree((a, b) -> largest(a, b), x)"


def test_a_class_may_have_its_own_reader_and_writer():
    result = solved(words(), ("Ab", "BA"), ("AB", "ba"), inputs=[["Stop"]])
    assert result["outputs"] == ["pots"]
    assert solved(words(), ("Ab", "BA"), ("AB", "x"))["status"] == "conflict"
    assert "Reading it as Word raised TypeError" in solved(words(), (1, "a"))["message"]
    assert solved(words(), ("a", "a"), inputs=[[1]])["message"].startswith("inputs[0]: ")


def test_a_failing_writer_or_generator_is_named():
    own = language(backward)
    own.type(Word, read=Word, write=lambda word: word.spelling)
    assert "the writer of Word failed" in solved(own, ("ab", "ba"), inputs=[["c"]])["message"]
    own.type(Word, read=Word, write=lambda word: {word})
    assert "the writer of Word failed" in solved(own, ("ab", "ba"), inputs=[["c"]])["message"]
    own = words(generate=lambda random: 7)
    assert "the generator of Word failed" in solved(own, ("ab", "ba"), top_k=2)["message"]


class Unequal:
    pass


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda own: own.type(Word), "Word needs both read and write"),
        (lambda own: own.type(Point, read=Point), "Point needs both read and write"),
        (lambda own: own.type(Unequal, read=id, write=id), "needs __eq__ and __hash__"),
        (lambda own: own.type(Cents, read=int, write=int), "only a class has a reader"),
        (lambda own: own.type(list[T]), "no task can have values of type T list"),
        (lambda own: own.type(Point, generate=3), "must be functions"),
        (lambda own: own.type(Literal[0.5]), "may only have booleans, integers and strings"),
        (lambda own: own.type(Literal[Suit.HEARTS]), "use the Enum itself"),
        (lambda own: own.task_type(Point, gives=int), "a class needs type"),
        (lambda own: own.task_type(gives=int), "at least one input"),
    ],
)
def test_a_bad_type_is_refused(declare, message):
    with pytest.raises(TypeError, match=message):
        declare(language())


def test_a_generator_gives_check_its_arguments():
    assert faults(words())[0].startswith("backward was never given arguments of its types")
    assert faults(words(generate=lambda random: Word(str(random.random())))) == []


def test_check_finds_a_writer_that_its_reader_does_not_undo():
    own = language(backward)
    own.type(Word, read=Word, write=lambda word: word.letters[:1])
    assert faults(own, "ab") == ["""reading "b" as Word doesn't give the value that was written"""]


def test_a_generator_gives_the_rows_that_are_invented():
    own = words(each, generate=lambda random: Word(random.choice(["up", "down"])))
    assert {word for row in invented(own, (["ab"], ["ba"])) for word in row} == {"up", "down"}


def test_invented_rows_differ_at_every_depth_and_keep_their_form():
    own = language(typed(len, list[list[int]], gives=int))
    grids = invented(own, ([[1, 2, 3], [4, 5, 6]], 2))
    assert all(len(set(map(len, grid))) == 1 for grid in grids)
    assert len({len(grid) for grid in grids}) > 2 < len({len(grid[0]) for grid in grids})
    assert {cell for grid in grids for row in grid for cell in row} > set(range(1, 7))
    assert len(invented(geometry(), ({"x": 3, "y": 4}, 5))) > 1


def test_top_k_tells_programs_apart_deep_in_a_value():
    def corner(rows: list[list[int]]) -> int:
        return rows[0][0]

    def smallest_first(rows: list[list[int]]) -> int:
        return min(rows[0])

    own = language(corner, smallest_first)
    programs = solved(own, ([[1, 2]], 1), ([[3, 5], [4, 6]], 3), top_k=2)["programs"]
    assert {each["text"] for each in programs} == {"corner(x)", "smallest_first(x)"}


@pytest.mark.parametrize("inputs", [[], [["abc"], ["level"]]])
def test_top_k_goes_by_a_classes_equality(inputs):
    own = words(generate=lambda random: Word(str(random.random())))
    programs = solved(own, ("aba", "aba"), top_k=5, inputs=inputs)["programs"]
    assert [each["text"] for each in programs] == ["x", "backward(x)"]


def test_floats_in_a_class_may_have_rounding_errors():
    own = language(typed(lambda point: Point(point.x + point.y, 0), Point, gives=Point))
    own.type(Point)
    assert text(own, (Point(0.1, 0.2), Point(0.3, 0))) == "f(x)"
    assert text(own, (Point(0.1, 0.2), Point(0.3000001, 0))) == "unsolvable"


def test_a_float_may_be_within_a_tolerance():
    pairs = ({"x": 1, "y": 1}, 1.41), ({"x": 20, "y": 10}, 22.36)
    assert text(geometry(tolerance=0.005), *pairs) == "norm(x)"
    assert text(geometry(relative_tolerance=0.005), *pairs) == "norm(x)"
    for options in {}, {"tolerance": 0.004}, {"relative_tolerance": 0.002}:
        assert text(geometry(**options), *pairs, max_work=50_000) != "norm(x)"


def test_a_tolerance_holds_in_lists_classes_sketches_and_tests():
    own, pair = geometry(tolerance=0.05), ([Point(1.04, 2)], [Point(-2, 1)])
    tests = [{"inputs": [[Point(0.26, 0)]], "output": [Point(0, y)]} for y in (0.3, 0.2)]
    for sketch in None, "each(a -> ??, x)":
        result = solved(own, pair, tests=tests, sketch=sketch)
        assert result["programs"][0]["text"] == 'each(a -> turn(a, "left"), x)'
        assert result["tests"] == {"passed": 1, "total": 2}


@pytest.mark.parametrize("sketch", [None, "times(x, ??const)"])
def test_a_constant_is_deduced_from_rounded_outputs(sketch):
    own = language(times, constants=[float], tolerance=0.05)
    own.inverse(times)(lambda product, a: product / a)
    pairs = [(x, round(x * 2.54, 1)) for x in (1.0, 3.3, 17.0, 41.0)]
    assert text(own, *pairs, sketch=sketch, max_work=300_000) == "times(x, 2.54)"


@pytest.mark.parametrize("tolerance", [-1, nan, "0.1", True])
def test_a_bad_tolerance_is_refused(tolerance):
    with pytest.raises(ValueError, match="a tolerance is 0 or more"):
        language(tolerance=tolerance)


def test_a_sketch_keeps_its_program_if_the_search_for_a_second_uses_up_the_budget():
    result = solved(language(add), (1, 2), (5, 10), sketch="??", top_k=2, max_work=30_000)
    assert (result["programs"][0]["text"], result["stats"]["stopped_by"]) == ("add(x, x)", "work")


def test_each_hole_gets_a_term_before_the_search_for_a_second():
    pairs = ((True, 1), 2), ((False, 1), 3)
    asked = {"sketch": "if(x1, ??, ??)", "top_k": 3, "max_work": 60_000}
    # With only a sum, two terms that agree on an example agree everywhere.
    found = text(language(add, conditional=True), *pairs, **asked)
    assert found == "if(x1, add(x2, x2), add(x2, add(x2, x2)))"
    several = solved(language(add, constants=[1], conditional=True), *pairs, **asked)
    assert len(several["programs"]) == 3
