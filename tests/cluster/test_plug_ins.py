"""Languages that are installed through entry points, in the commands that an operator runs."""

import signal

import pytest

import synthmill
from deploy.local.commands import Deployment
from deploy.local.servers import eventually
from tests.helpers import ROOT, as_lines, from_lines, task
from tests.plug_ins import install, on_path, write_plug_ins

MINUTES = task((2, 120), (7, 420), domain="units", inputs=[[0.5]], timeout=60)
TEXT = task(("a b", "b"), inputs=[["a b"]], timeout=60)

ROUGH = """
import sys, time, synthmill
print("imported")
rough = synthmill.Language("rough")

@rough.operator
def shout(text: str) -> str:
    print("called")
    if text == "hang":
        time.sleep(1000)
    if text == "exit":
        sys.exit(3)
    return text.upper()
"""
HALF = """
import sys, synthmill
print("trying", file=sys.stderr)
half, sibling = synthmill.Language("half"), synthmill.Language("sibling")
import its_dependency
"""
MODULES = {
    "rough": ROUGH,
    "half": HALF,
    "exits": "raise SystemExit('no licence')",
    "crashes": "import os; os._exit(9)",
    "misnamed": "import synthmill; misnamed = synthmill.Language('other')",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment that has the example's package, and some faulty plug-ins beside it."""
    site = tmp_path_factory.mktemp("plug-ins")
    install(ROOT / "examples/units", site)
    write_plug_ins(site, MODULES, ["sibling = half:sibling"])
    return on_path(site)


@pytest.fixture
def solve(installed, tmp_path):
    deployment = Deployment(tmp_path)
    deployment.environment |= installed
    return lambda *tasks: deployment.run("solve", "-", "--jobs", 1, input=as_lines(tasks))


def rough(text, **fields):
    return task((text, text.upper()), **{"domain": "rough", "timeout": 60} | fields)


def test_a_plug_in_solves_a_task_through_the_api_and_a_worker(cluster, installed):
    cluster.environment = cluster.environment | installed
    api, worker = cluster.serve(), cluster.worker()
    job = api.client.submit([MINUTES, TEXT | {"domain": "exits"}, rough("a"), TEXT])
    results = list(api.client.results(job["id"]))
    assert [result["status"] for result in results] == ["solved", "invalid", "solved", "solved"]
    assert (results[0]["programs"][0]["text"], results[0]["outputs"]) == ("x * 60.0", [30])
    assert api.client.solve_task(MINUTES | {"domain": None}, domain="units")["outputs"] == [30]
    eventually(lambda: worker.metric("synthmill_tasks_total", domain="units", status="solved") == 2)


@pytest.mark.slow
def test_only_the_workers_need_a_plug_in_that_tasks_name(cluster, installed):
    plain = cluster.environment
    api_without, worker_without = cluster.serve(), cluster.worker()
    cluster.environment = plain | installed
    result = cluster.serve().client.solve_task(MINUTES)
    assert result["status"] == "invalid"
    assert 'there is no domain "units": use text or ' in result["message"]

    worker_without.stop(signal.SIGTERM)
    cluster.worker()
    assert api_without.client.solve_task(MINUTES)["outputs"] == [30]
    with pytest.raises(synthmill.ServerError, match='422: there is no domain "units"'):
        api_without.client.submit([MINUTES], domain="units")


def test_a_broken_plug_in_or_unknown_domain_costs_only_its_own_tasks(solve):
    names = "half", "half", "sibling", "exits", "misnamed", "unit"
    done = solve(*(TEXT | {"domain": name} for name in names), MINUTES, rough("a"))
    *refused, minutes, printing = from_lines(done.stdout)
    assert (minutes["outputs"], printing["programs"][0]["text"]) == ([30], "shout(x)")
    assert {result["status"] for result in refused} == {"invalid"}
    *broken, unknown = (result["message"].split(": ", 1)[1] for result in refused)
    missing = "is broken: ModuleNotFoundError: No module named 'its_dependency'"
    assert broken == [
        *(f"the plug-in for {name} {missing}" for name in names[:3]),
        "the plug-in for exits is broken: SystemExit: no licence",
        "the plug-in for misnamed is broken: TypeError: misnamed:misnamed is not a language or a "
        "domain named misnamed",
    ]
    assert set(unknown.split(": use ")[1].split(" or ")) >= {"text", "units", "rough"}
    assert done.stderr.count("trying") == 2  # Once for each name, and not for each task.


@pytest.mark.parametrize("fatal", [rough("exit"), rough("a", domain="crashes")])
def test_an_operator_or_an_import_that_exits_fails_only_its_task(solve, fatal):
    results = from_lines(solve(fatal, rough("a")).stdout)
    assert [result["status"] for result in results] == ["failed", "solved"]


@pytest.mark.slow
def test_an_operator_that_hangs_is_stopped(solve):
    results = from_lines(solve(rough("hang", timeout=1), rough("a")).stdout)
    assert [result["status"] for result in results] == ["timeout", "solved"]
