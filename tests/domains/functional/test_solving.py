from itertools import product

import polars as pl
import pytest

import synthmill
from bench import functional_tasks
from synthmill.domains import DOMAINS
from tests.helpers import as_lines, cli, from_lines, solve_with_parts, task

GENERATED = {each["id"]: each for each in functional_tasks.tasks(seed=0)}
FEW_MINUTES = {"timeout": 200}


def tree(value, *children):
    return {"value": value, "children": list(children)}


def run(*pairs, **fields):
    return synthmill.solve_task(task(*pairs, **FEW_MINUTES | fields))


def text(result):
    return result["programs"][0]["text"]


@pytest.mark.parametrize(
    ("name", "program"),
    [
        ("affine", "map(a -> (a * x2) - x3, x1)"),
        ("add 37", "map(a -> a + 37, x)"),
        ("singles", "filter(a -> count(x, a) == 1, x)"),
        ("rows by sum", "sort_by(a -> sum(a), x)"),
        ("row shares", "map(a -> map(b -> b - head(a), a), x)"),
        ("rename", 'map(a -> if(a == "fir", "pine", a), x)'),
        ("differences", "zip_with((a, b) -> b - a, x, tail(x))"),
        ("decay", "scan((acc, a) -> (acc // 2) + a, x)"),
        ("tally", "map(a -> pair(a, count(x, a)), unique(x))"),
        ("tree scale", "map_tree(a -> (a * x2) + 1, x1)"),
        ("tree mirror", "fold_tree((a, results) -> node(a, reverse(results)), null, x)"),
    ],
)
def test_the_program_is_the_one_that_was_meant(name, program):
    result = synthmill.solve_task(GENERATED[name] | FEW_MINUTES | {"domain": "functional"})
    assert text(result) == program
    assert result["tests"]["passed"] == result["tests"]["total"]


def test_the_cartesian_product():
    lists = [], [[7, 8]], [[1], []], [[1, 2], [3], [4, 5]]
    pairs = [(each, list(map(list, product(*each)))) for each in lists]
    other = [[9, 8, 7], [6, 5], [4], [3, 2]]
    assert synthmill.solve(pairs, **FEW_MINUTES)(other) == list(map(list, product(*other)))


def test_a_fold_s_step_is_deduced_from_examples_that_differ_by_one_item():
    digits = [3, 1, 4, 1, 5, 9]
    pairs = [(digits[:n], int("0" + "".join(map(str, digits[:n])))) for n in range(7)]
    assert synthmill.solve(pairs, **FEW_MINUTES)([2, 7, 1, 8]) == 2718


def test_the_leaves_of_a_tree_and_the_empty_tree_first():
    pairs = (
        (None, []),
        (tree(4), [4]),
        (tree(9, tree(2), tree(5, tree(7))), [2, 7]),
        (tree(1, tree(8, tree(6), tree(3)), tree(0)), [6, 3, 0]),
    )
    other = tree(1, tree(2, tree(3, tree(4), tree(5))), tree(6))
    assert run(*pairs, inputs=[[other]])["outputs"] == [[4, 5, 6]]


def test_a_general_rule_beats_a_table_of_special_cases():
    assert text(run((2, 5), (3, 10), (7, 50))) == "(x * x) + 1"


def test_a_short_program_is_not_passed_over_for_one_that_is_deduced_sooner():
    pairs = ((2, [30, 5, 12, 7]), 12), ((3, [9, 1, 40, 6, 2]), 9), ((1, [8, 3]), 3)
    assert run(*pairs, domain="functional")["programs"][0]["cost"] == 8


def test_a_threshold_is_deduced():
    pairs = ([30, 75, 48, 52, 99], [75, 52, 99]), ([51, 10, 49], [51]), ([64, 50, 3, 80], [64, 80])
    assert text(run(*pairs)) == "filter(a -> a > 50, x)"


def test_a_few_labels_are_constants():
    pairs = [(n, "odd" if n % 2 else "even") for n in (2, 3, 8, 5, 1, 14)]
    assert text(run(*pairs)) == 'if(even(x), "even", "odd")'
    assert run(([[1]], "yes"), ([[1, 2]], "no"))["status"] == "solved"
    assert run(*((n, "abcdefghi"[n % 9]) for n in range(18)))["message"].startswith(
        "the outputs may"
    )


@pytest.mark.parametrize(
    "pairs",
    [
        [(12345, "12,345"), (7000, "7,000")],
        [(("Ada", 36), "Ada is 36"), (("Bob", 4), "Bob is 4"), (("Ada", 36), "Ada is 36")],
        [(f"{n**3} kg", n**3) for n in range(2, 12)],
    ],
)
def test_a_text_task_with_a_bare_number_is_told_to_quote_it(pairs):
    result = run(*pairs, timeout=0.3 if len(pairs) > 3 else 200)
    assert (result["programs"], "numbers in quotes" in result["message"]) == ([], True)


def test_no_program_rests_on_a_number_past_the_limit():
    result = run((1, 2**31), (-1, 10**1000 - 1), timeout=0.3, domain="functional")
    assert all(synthmill.load(each["program"]) for each in result["programs"])
    assert synthmill.solve({3: 6, 10: 20, 7: 14}, timeout=200)(10**1000 - 1) is None


def test_a_program_applies_to_columns_of_lists_and_takes_tuples():
    pairs = ([("a", 1), ("b", 2)], [[1, "a"], [2, "b"]]), ([("c", 3)], [[3, "c"]])
    assert synthmill.solve(pairs, timeout=200)([("z", 9)]) == [[9, "z"]]
    program = synthmill.solve([([[1, 2], [3]], [3, 3]), ([[4, 9, 1]], [14])], timeout=200)
    column = pl.Series([[[5, 6], [1]], None])
    assert (
        program.apply(column).to_list()
        == list(program.apply(column.to_pandas()))
        == [[11, 1], None]
    )
    with pytest.raises(TypeError, match="give this one a Series"):
        program.apply(pl.col("x"))
    paired = synthmill.solve([(["a"], ["a", 1]), (["c", "b"], ["c", 2])], timeout=200)
    assert paired.apply(pl.Series([["x", "y", "z"]])).to_list() == [["x", 3]]


def test_deduction_spares_work():
    def candidates(*disabled):
        domain, asked = DOMAINS["functional"], GENERATED["affine"]
        result = solve_with_parts(domain, asked, FEW_MINUTES, disabled=frozenset(disabled))
        assert result.tests.passed == result.tests.total
        return result.stats.candidates

    assert candidates() < candidates("deduction")


# The last of each, or the largest?
AMBIGUOUS = ([[1, 2], [0, 1, 3]], [2, 3]), ([[4, 9], [6]], [9, 6])


def test_top_k_gives_programs_that_differ_on_the_inputs():
    rows = [[[[5, 1], [2, 8, 3]]], [[[7, 7, 0]]]]
    result = run(*AMBIGUOUS, inputs=rows, top_k=2)
    programs = [synthmill.load(each["program"]) for each in result["programs"]]
    assert {repr(each) for each in programs} == {"map(a -> last(a), x)", "map(a -> maximum(a), x)"}


def test_a_row_on_which_rivals_differ_is_in_doubt_until_it_is_an_example():
    rows = [[[[1, 6]]], [[[5, 1], [2, 8, 3]]]]
    first, *_ = run(*AMBIGUOUS, inputs=rows)["doubtful"]
    assert (first["row"], [5, 8] in first["alternatives"]) == (1, True)
    result = run(*AMBIGUOUS, (rows[1][0], [5, 8]), inputs=rows)
    assert (result["outputs"], result["doubtful"]) == ([[6], [5, 8]], [])


def test_a_row_that_gets_no_output_is_in_doubt():
    pairs = ([[4, 9, 1], [7, 3, 8]], [9, 8]), ([[6, 2], [1, 5], [11]], [6, 5, 11])
    result = run(*pairs, inputs=[[[[1], []]]])
    assert (result["outputs"], result["doubtful"][0]["row"]) == ([None], 0)


def test_a_program_that_fits_by_chance_is_in_doubt():
    result = run((1, 17), (2, 4), inputs=[[3]], domain="functional")
    assert [doubt["row"] for doubt in result["doubtful"]] == [0]


def test_a_short_program_is_proved_cheapest_and_stop_optimal_cuts_nothing():
    assert run(([[1], [2]], [[2], [1]]), ([[5], [], [3]], [[3], [], [5]]))["optimal"]
    default, asked = run(*AMBIGUOUS), run(*AMBIGUOUS, stop="optimal", timeout=0.3)
    assert [each["settings"]["stop"] for each in (default, asked)] == ["improve", "optimal"]
    assert not default["optimal"]


def test_long_lists_are_searched_on_some_of_their_items():
    numbers = [n * 37 % 1001 for n in range(500)]
    result = run((numbers, [3 * n + 7 for n in numbers]), inputs=[[[1, 2]]], domain="functional")
    assert result["outputs"] == [[10, 13]]


def test_a_search_with_no_program_ends_within_its_memory():
    pairs = [([[n, 1]], [[n**5 % 9973, n**7 % 8191]]) for n in range(20, 32)]
    # It needs a new process, since one that has freed much memory would never seem to grow.
    done = cli("solve", "-", "--memory", 2, input=as_lines([task(*pairs, **FEW_MINUTES)]))
    (result,) = from_lines(done.stdout)
    assert (result["status"], "2 MB" in result["message"]) == ("timeout", True)
