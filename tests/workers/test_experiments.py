"""Work budgets, stats and ablations. `test_conformance.py` holds every domain to the first two."""

import re
from itertools import count
from random import Random

import pytest

from bench.generate import branching_task
from bench.sketches import SKETCHED, from_a_formula
from synthmill import solve_task
from synthmill.domains import DOMAINS
from synthmill.search.core.clock import Clock
from synthmill.search.pipeline.defaults import Defaults
from synthmill.workers import runs
from synthmill.workers.runner import prepare
from tests.domains.custom.making import language, own_registry  # noqa: F401
from tests.helpers import (
    ROOT,
    as_lines,
    assert_repeats,
    cli,
    endless,
    from_lines,
    set_clock,
    task,
    timeless,
)

EASY = task(("Ada Lovelace", "Lovelace, A."), inputs=[["Grace B. Hopper"]])
PRODUCT = "(bvmul (bvxor x ??) ??)"
CUBES = """(synth-fun f ((x Int)) Int ((S Int (x))))
(declare-var x Int) (declare-var y Int) (declare-var z Int)
(constraint (=> (and (> x 0) (> y 0)) (distinct (+ (* x x (f x)) (* y y y)) (* z z z))))
(check-synth)"""
_PEOPLE = [["Ada King", 3], ["Bo Li", 14], ["Cy Young", 5], ["Di Ross", 26]]
TASKS = {
    **{
        name: each.task() | {"domain": each.domain, "sketch": each.sketch}
        for name, each in SKETCHED.items()
    },
    "constants from a formula": {"source": from_a_formula(PRODUCT), "sketch": PRODUCT},
    "a proof that never ends": {"source": CUBES},
    "a guided list search": branching_task(Random(1), 7),
    "two list languages": endless() | {"domain": None},
    "a text column in a table": task(
        (
            {"columns": ["name", "n"], "rows": _PEOPLE},
            {
                "columns": ["name", "n"],
                "rows": [[f"{a[0]}. {a.split()[1]}", n] for a, n in _PEOPLE],
            },
        )
    ),
}


@pytest.mark.parametrize("name", TASKS)
def test_a_work_budget_gives_the_same_result_on_any_machine(name, monkeypatch):
    stats = assert_repeats(TASKS[name] | {"max_work": 200_000}, monkeypatch)["stats"]
    assert stats["stopped_by"] in ("finished", "work")
    assert 0 < stats["work"] < 400_000


def test_neither_the_order_of_tasks_nor_the_hash_seed_changes_a_result(monkeypatch):
    tasks, results = [each | {"id": name} for name, each in TASKS.items()], []
    for seed, order in (1, 1), (2, -1):
        monkeypatch.setenv("PYTHONHASHSEED", str(seed))
        done = cli(
            "solve", "-", "--max-work=100000", "--jobs", seed, input=as_lines(tasks[::order])
        )
        results.append(timeless(from_lines(done.stdout))[::order])
    assert results[0] == results[1] != []


def test_a_search_under_a_work_budget_is_unshared_and_infers_locally(monkeypatch):
    def refuse(*_):
        raise AssertionError("the search left its process")

    monkeypatch.setattr(runs, "model_client", refuse)
    result = prepare(as_lines([endless()]), 1, Defaults(max_work=100_000)).run(refuse)
    assert (result.stats.stopped_by, result.stats.policy_calls > 0) == ("work", True)
    assert "in 100,000 units of work: allow a larger max_work" in result.message


@pytest.mark.parametrize(
    ("flags", "own", "timeout"),
    [
        ([], {}, 5),
        (["--max-work=2000000"], {}, 100),
        (["--max-work=2000000", "--timeout=5"], {}, 5),
        (["--max-work=2000000", "--max-timeout=70"], {"max_work": 10**12}, 70),
    ],
)
def test_a_work_budget_comes_with_an_ample_timeout(flags, own, timeout):
    (result,) = from_lines(cli("solve", "-", *flags, input=as_lines([EASY | own])).stdout)
    assert result["settings"]["timeout"] == timeout


def test_a_tasks_own_work_budget_lengthens_its_batchs_timeout_but_not_its_own():
    def timeout(batch, **own):
        line = as_lines([EASY | {"max_work": 1000} | own])
        return prepare(line, 1, Defaults(timeout=batch)).settings.timeout

    assert (timeout(5), timeout(500), timeout(500, timeout=2)) == (60, 500, 2)


def test_stopped_by_names_the_limit_that_was_reached(monkeypatch):
    def stopped_by(asked):
        return solve_task(asked)["stats"]["stopped_by"]

    assert stopped_by(EASY | {"timeout": 100}) == "finished"
    # The short search in the first of two list languages has a limit on work of its own.
    assert (
        stopped_by(task(([1, 2], [8, 9]), ([5], [12]), ([0, 3], [7, 10]), timeout=100))
        == "finished"
    )
    assert stopped_by(task()) is None
    set_clock(monkeypatch, count(step=0.1).__next__)
    assert stopped_by(endless(max_work=10**9, timeout=5)) == "time"
    monkeypatch.setattr(Clock, "_memory_growth", lambda _: 2**40)
    assert stopped_by(endless(max_work=10**9)) == "memory"


def test_first_seconds_is_when_the_first_program_was_found_and_not_the_best(monkeypatch):
    set_clock(monkeypatch, count(step=1e-6).__next__)
    source = (ROOT / "examples/initials.sl").read_text()
    first, improved = (
        solve_task({"source": source, "stop": stop})["stats"] for stop in ("first", "improve")
    )
    assert 0 < improved["first_seconds"] <= first["seconds"] < improved["seconds"]
    assert solve_task(endless(max_work=1000))["stats"]["first_seconds"] is None


def test_cpu_seconds_include_those_of_z3(monkeypatch):
    monkeypatch.setattr("synthmill.search.core.clock.thread_time", lambda: 0)
    assert solve_task({"source": CUBES, "max_work": 200_000})["stats"]["cpu_seconds"] > 0


def test_a_rule_is_switched_off_in_the_domains_that_have_it():
    tasks = as_lines([EASY, endless(), EASY | {"disable": []}])
    flags = "--disable=duplicates", "--disable=bounds", "--disable=trees", "--max-work=200000"
    without, lists, whole = from_lines(cli("solve", "-", *flags, input=tasks).stdout)
    recorded = [each["settings"]["disable"] for each in (without, lists, whole)]
    assert recorded == [["bounds", "duplicates"], [], []]
    assert without["stats"]["candidates"] > whole["stats"]["candidates"]


def test_an_unknown_rule_is_refused_with_the_known_ones():
    done = cli("solve", "-", "--disable=bound", input="")
    assert (done.returncode, 'no rule "bound": use bounds or' in done.stderr) == (2, True)
    assert " or trees" in solve_task(EASY | {"disable": ["bound"]})["message"]


def test_every_rule_that_the_code_reads_is_offered_and_documented():
    code = "".join(
        p.read_text() for top in ("search", "domains") for p in (ROOT / top).rglob("*.py")
    )
    page = (ROOT / "docs/reference/command-line.md").read_text().partition("\n## Rules")[2]
    names = *DOMAINS.built_in, language().name
    offered = {rule for name in names for rule in DOMAINS[name].rules}
    assert set(re.findall(r'"([^"]+)" (?:not )?in [\w.]*disabled', code)) == offered
    assert [rule for rule in offered if f"`{rule}`" not in page] == []


def test_resume_goes_on_only_under_the_same_budget_and_rules(tmp_path):
    tasks, output = tmp_path / "tasks", tmp_path / "results"
    flags = "--max-work=500000", "--disable=bounds"
    for lines in 1, 2:
        tasks.write_text(as_lines([EASY] * lines))
        assert cli("solve", tasks, "-o", output, "--resume", *flags).returncode == 0
    assert len(from_lines(output.read_text())) == 2
    for flag, cause in zip(flags, ["disable", "max_work 500000"], strict=True):
        refused = cli("solve", tasks, "-o", output, "--resume", flag)
        assert (refused.returncode, cause in refused.stderr) == (2, True)
