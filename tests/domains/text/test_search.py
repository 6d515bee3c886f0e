import pytest
from hypothesis import given

from synthmill import load, solve_task
from tests.domains.text.random_programs import TEXT, cases
from tests.helpers import best_costs, problem, task


@pytest.mark.parametrize("stop", [None, "optimal"])
@given(case=cases())
def test_a_random_programs_examples_lead_to_a_program_that_fits_them(stop, case):
    result = solve_task(
        task(*zip(case.rows, case.outputs, strict=True), timeout=60, stop=stop, accept=True)
    )
    assert result["status"] == "solved"
    assert result["optimal"] or not stop
    program = load(result["programs"][0]["program"])
    assert [program(*row) for row in case.rows] == case.outputs


@given(cases())
def test_no_program_is_cheaper_than_the_one_found(case):
    (cost,) = best_costs(TEXT, problem(case.rows, case.outputs))
    assert cost <= TEXT.cost(case.expr)


@given(cases(most_pieces=2, most_rows=2))
def test_both_strategies_reach_the_same_cost(case):
    asked = problem(case.rows, case.outputs)
    assert best_costs(TEXT, asked, "astar") == best_costs(TEXT, asked, "bnb")


@pytest.mark.parametrize("rule", ["bounds", "duplicates"])
@given(case=cases(most_pieces=2, most_rows=2))
def test_a_pruning_rule_changes_no_best_cost(rule, case):
    without = problem(case.rows, case.outputs, disabled=frozenset([rule]))
    assert best_costs(TEXT, without) == best_costs(TEXT, problem(case.rows, case.outputs))


def test_a_tail_may_start_in_padding():
    cells = ["id: a:b1xyz", "name:  c:e9fgh ij", "k: f:h1i2:7", "zz top:   r:s8 t", "q:ab:cdef"]
    asked = problem([(cell,) for cell in cells], [c.split(":", 1)[1][:5].strip() for c in cells])
    assert best_costs(TEXT, asked) != []


def test_probes_change_no_best_cost():
    rows = [("a=1 user=bo c=2",), ("user=cy d=3 e=4",), ("f=5 g=6 h=7 user=di",)]
    plain = problem(rows, ["bo", "cy", "di"])
    probed = problem(rows, plain.outputs, probes=(("x y",), ("z",)), weights=(0.5, 0.5), keep=2)
    assert best_costs(TEXT, probed)[:1] == best_costs(TEXT, plain)


def test_pieces_that_each_serve_one_example_do_not_memorise_the_outputs():
    pairs = ("ab-cdefg", "ab"), ("hijkl", "kj"), ("m.nop", "pm")
    assert solve_task(task(*pairs))["status"] == "unsolvable"


@pytest.mark.parametrize(
    "pairs",
    [
        [("a" * 3000, "a" * 1500), ("a" * 2993, "a" * 997)],
        [("a" * 100_000, "A" * 25_000 + "-a")],
        [("a," * 1000, "a;" * 500)],
    ],
)
def test_a_cell_of_repeats_gives_an_answer_or_a_timeout(pairs):
    assert solve_task(task(*pairs, timeout=0.2))["status"] in ("solved", "timeout")


def test_a_long_template_copies_a_cell_whole_and_not_in_pieces():
    template = "INSERT INTO contacts (address, owner) VALUES ('{1}', {0});"
    rows = [("41", "kim@alder.org"), ("7", "r.osei@birch.net"), ("305", "lu@cedar.io")]
    examples = [(row, template.format(*row)) for row in rows[:2]]
    result = solve_task(task(*examples, inputs=[list(rows[2])]))
    assert result["outputs"] == [template.format(*rows[2])]
    assert "split" not in result["programs"][0]["text"]
