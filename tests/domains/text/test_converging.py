"""More examples lead to the right column, and don't make the search much longer."""

from math import inf
from random import Random
from string import ascii_lowercase

import pyarrow as pa
import pytest

from bench.converging import COLUMNS, corrections, log_summary, phones_with_extensions
from synthmill import solve_task
from synthmill.domains.text import DOMAIN, space
from synthmill.domains.text.checks.drift import observe
from synthmill.domains.text.operators.choices.branching import branches, routes, with_texts
from synthmill.domains.text.operators.choices.segments import joined, segmentations
from synthmill.domains.text.solver import subsearch
from synthmill.domains.text.solver.space import BoundedSpace
from synthmill.search.core.best_first import astar, search
from synthmill.search.core.budget import Budget, Reason
from synthmill.search.core.domain import CannotExport
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.policy import Policy
from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.fuel import OutOfFuel, clear_caches
from tests.domains.text import hostile
from tests.domains.text.jobs import fill, filled
from tests.domains.text.programs import TEXT, parse
from tests.helpers import task


def rows_of(column, count):
    random = Random(7)
    return [column(random) for _ in range(count)]


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: column.__name__)
def test_corrections_end_with_every_row_right(column):
    rounds = list(corrections(rows_of(column, 150), timeout=60))
    assert {each.result["status"] for each in rounds} == {"solved"}
    assert rounds[-1].wrong == []


def test_an_optional_field_is_copied_though_its_few_values_fall_into_bands():
    """The weekdays of these four lines happen to order their numbers of retries."""
    random = Random(0)
    rows = [(cells[0], output) for cells, output in (log_summary(random) for _ in range(9))]
    result = solve_task(task(*rows[:3], rows[8], timeout=60, accept=True))
    assert 'if(contains(x, "retry=")' in result["programs"][0]["text"]


def phones(count, **fields):
    pairs = [(cells[0], output) for cells, output in rows_of(phones_with_extensions, count)]
    return task(*pairs, timeout=60, accept=True, **fields)


@pytest.mark.parametrize("count", [5, 9, 40])
def test_many_examples_in_six_layouts_take_few_nodes(count):
    result = solve_task(phones(count))
    assert result["status"] == "solved"
    assert result["stats"]["nodes"] < 20_000


def test_a_search_that_settles_claims_no_proof_and_leaves_nothing_behind():
    first = solve_task(phones(9))
    assert not first["optimal"]
    assert subsearch._given_up.cache_info().currsize == subsearch._memo.cache_info().currsize == 0
    again = solve_task(phones(9))
    assert (again["programs"], again["stats"]["nodes"]) == (
        first["programs"],
        first["stats"]["nodes"],
    )


def test_a_worker_settles_for_the_choice_that_another_has_found():
    rows = rows_of(phones_with_extensions, 6)
    inputs, outputs = tuple(tuple(cells) for cells, _ in rows), tuple(text for _, text in rows)

    def cost_found(limit):
        problem = Problem(inputs, outputs, Budget(inf, inf))
        frontier, own = LocalFrontier(problem), space(TEXT, problem, BoundedSpace)
        frontier.limit = limit
        reason = search(own, frontier, astar, Policy(), problem.budget, "optimal", 3000)
        clear_caches()
        assert reason is Reason.EXHAUSTED
        return frontier.programs[0].cost

    cost = cost_found(INFINITY)
    assert cost_found(cost) == cost


# Each job has the number of its rows that are examples, and then the rows.
JOBS = {
    "optional cells in a combination that no example has": (
        3,
        {
            ("Oak desk", "walnut", "120 cm"): "Oak desk / walnut (120 cm)",
            ("Lamp", "", "35 cm"): "Lamp (35 cm)",
            ("Rug", "grey", ""): "Rug / grey",
            ("Wall clock", "", ""): "Wall clock",
            ("Shelf", "matt black", "2 m"): "Shelf / matt black (2 m)",
        },
    ),
    "a default for a missing key": (
        3,
        {
            "op=read zone=north id=17": "17: north",
            "op=write id=204": "204: unknown",
            "op=read size=9 zone=west id=3": "3: west",
            "op=list size=40 id=88": "88: unknown",
            "zone=east op=write id=61": "61: east",
        },
    ),
    "digits in other groups": (
        3,
        {
            "12-34-56": "123 456",
            "905172": "905 172",
            "48 20 17": "482 017",
            "7.7.3.0.1.9": "773 019",
            "(66)0254": "660 254",
        },
    ),
    "letters and digits in other groups": (
        2,
        {
            "KQ71 0042 98": "KQ...4298",
            "ZB3355170": "ZB...5170",
            "MT90 8812 4476 1": "MT...4761",
            "HV20 7731": "HV...7731",
        },
    ),
    "a code that has lost its zeros": (
        2,
        {"71935286": "719-35-286", "4067251": "040-67-251", "83514": "000-83-514"},
    ),
    "numbers that are padded and run together": (
        2,
        {"731-48-9": "7310489", "62-905-4": "0629054", "8-7-3": "0080073"},
    ),
    "numbers around an E": (
        3,
        {"W03E07": "3/7", "W12E10": "12/10", "W04E25": "4/25", "W10E02": "10/2"},
    ),
    "entities that no example has": (
        2,
        {"Fish &amp; chips": "Fish & chips", "caf&eacute;": "café", "5 &#x3C; 7&#33;": "5 < 7!"},
    ),
    "the same part of two columns": (
        4,
        {
            ("B-12", "B-19"): "B-12..19",
            ("C-40", "D-02"): "C-40..D-02",
            ("D-31", "D-77"): "D-31..77",
            ("B-55", "C-60"): "B-55..C-60",
            ("C-08", "C-11"): "C-08..11",
            ("D-90", "B-14"): "D-90..B-14",
        },
    ),
    "a constant word that one row spells by chance": (
        4,
        {
            "Orwell/Huxley": "Orwell or Huxley",
            "Keats": "only Keats",
            "Plath/Hughes": "Plath or Hughes",
            "Blake": "only Blake",
            "Eliot/Pound": "Eliot or Pound",
            "Yeats": "only Yeats",
        },
    ),
    "a mark in the last field": (
        5,
        {
            "host:80/app/web:2.1": "2.1",
            "host:80/app/db": "none",
            "lib/cache:7": "7",
            "lib/queue": "none",
            "mirror:443/job:beta": "beta",
            "mirror:443/x/y/tool": "none",
            "lib/x/y/job:rc": "rc",
        },
    ),
}


@pytest.mark.parametrize(("shown", "rows"), JOBS.values(), ids=JOBS)
def test_a_few_examples_settle_the_other_rows(shown, rows):
    assert filled(rows, shown) == rows


def test_a_first_word_that_recurs_is_no_key_for_different_copies():
    rows = {
        "Ann Lee": "Lee",
        "Bo Ek, clerk": "Ek",
        "Ann Roy, cook": "Roy",
        "Bo Hay": "Hay",
        "Ann de Wit": "de Wit",
        "Bo van Dam, judge": "van Dam",
    }
    assert filled(rows, 5) == rows
    assert not any("lookup" in each["text"] for each in fill(rows, 2, top_k=5)["programs"])


def test_an_optional_part_takes_the_separator_on_either_side():
    rows = ("a", "b", "c"), ("d", "", "e")
    found = [list(map(joined, some)) for some in segmentations(rows, ("a, b, c", "d, e"))]
    assert found == [
        [("a", "d"), (", b", ""), (", c", ", e")],
        [("a, ", "d, "), ("b, ", ""), ("c", "e")],
    ]


def test_each_row_runs_the_branch_that_its_path_names():
    program = parse('x + if(empty(y), "", "-" + y) + "/" + (match(x, digits, 1) or "none")')
    rows = [("a1", "b"), ("a1", ""), ("c", "b"), ("c", "")]
    texts, paths = dict(branches(program)), routes(TEXT, program, rows)
    assert sorted(paths) == sorted(texts)
    outputs = [evaluator(texts[p], TEXT.operators)(row) for p, row in zip(paths, rows, strict=True)]
    assert outputs == ["a1-b/1", "a1/1", "c-b/none", "c/none"]
    assert with_texts(program, lambda text: text) == program


def test_a_program_that_joins_many_choices_is_recorded_as_one_branch():
    choices = " + ".join(f'if(contains(x, "{c}"), x, y)' for c in ascii_lowercase)
    program = hostile.program(f'split(x, "-", 1) + {choices}')
    assert next(branches(program.body)) == ((), program.body)
    assert observe(program, [pa.array(["a-b", "x-y"]), pa.array(["p", "q"])])["traits"]


def test_a_sketch_may_leave_the_width_of_padding_open():
    result = solve_task(task(("7", "007"), ("12", "012"), sketch="zero_pad(x, ??const)"))
    assert result["programs"][0]["text"] == "zero_pad(x, 3)"


def test_huge_padding_is_neither_run_nor_exported():
    program = hostile.program(f"zero_pad(x, {10**9})")
    with pytest.raises(OutOfFuel):
        program("1", "")
    with pytest.raises(CannotExport, match="too large"):
        DOMAIN.exporters["duckdb"](program)
