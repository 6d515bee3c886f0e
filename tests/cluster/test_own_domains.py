"""Domains and strategies that are installed as plug-ins, as the how-to pages build them."""

import ast
import json
import os
import re
import subprocess
import sys
from hashlib import blake2b
from itertools import product
from pathlib import Path

import pytest
from onnx import TensorProto, helper

import synthmill
from deploy.local.commands import SYNTHMILL
from deploy.local.servers import eventually
from synthmill.domains import DOMAINS
from synthmill.models.weights import SHIPPED
from synthmill.services.api import isolation
from synthmill.services.api.routes.exports import Export, export_program
from tests.helpers import ROOT, as_lines, cli, from_lines, task
from tests.plug_ins import install, on_path, write_plug_ins

SORTING = ROOT / "examples/sorting"
SORT = {"domain": "sorting", "source": "sort 4", "stop": "optimal", "timeout": 120}
MEDIAN = {"domain": "sorting", "source": "median 5", "timeout": 120}

OWN_TEXT = """
import synthmill

class Names(synthmill.Text):
    name = "names"

names = synthmill.text_domain(Names())
"""
# Its answer is what its network says of the number in the source.
GUIDED = """
import numpy, synthmill

class Number(synthmill.Instance):
    def __init__(self, task):
        self.value = float(task.source)
    def verify(self, candidate, run):
        return synthmill.Verdict(True)
    def describe(self, candidate):
        return synthmill.Answer(str(candidate), 1, {})

def ask(instance, run):
    yield float(run.policy.ask({"x": numpy.array([instance.value], "float32")})()[0])

policy = synthmill.PolicyFactory(lambda _, client: client, synthmill.Model("negator", "v1"))
guided = synthmill.Domain("guided", Number, {"ask": ask}, policies={"network": policy})
"""
UNRULY = """
import os, time, synthmill
print("imported")

def refuse(_):
    raise synthmill.CannotExport("it has no such form")

exporters = {
    "pid": lambda _: print("called") or str(os.getpid()),
    "refuse": refuse,
    "raise": lambda _: 1 / 0,
    "hang": lambda _: time.sleep(1000),
    "swell": lambda _: [b"x" * 2**29, time.sleep(1000)],
}
unruly = synthmill.Domain("unruly", None, {}, exporters=exporters)
"""
MODULES = {
    "names": OWN_TEXT,
    "guided": GUIDED,
    "unruly": UNRULY,
    "crashes": "import os; os._exit(9)",
}


def blocks(page, language):
    text = (ROOT / "docs/how-to" / page).read_text("utf-8")
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    install(SORTING, site)
    write_plug_ins(site, MODULES)
    return site


@pytest.fixture
def run(site, tmp_path):
    return lambda *words, **options: cli(
        *words, env=os.environ | on_path(site), cwd=tmp_path, **options
    )


@pytest.fixture
def solve(run):
    def solve(tasks, *flags):
        done = run("solve", "-", "--jobs", 1, *flags, input=as_lines(tasks))
        assert done.returncode == 0, done.stderr
        return from_lines(done.stdout)

    return solve


def shell(script, site, folder):
    path = os.pathsep.join([str(Path(SYNTHMILL).parent), os.environ["PATH"]])
    environment = os.environ | on_path(site) | {"PATH": path}
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=environment, text=True)


def as_python(c_code):
    """The exported function's statements, each of which must have the one form."""
    form = r"a = v\[(\d)\], b = v\[(\d)\], v\[\1\] = a < b \? a : b, v\[\2\] = a < b \? b : a;"
    steps = [map(int, re.fullmatch(form, s.strip()).groups()) for s in c_code.splitlines()[2:-1]]
    pairs = list(map(tuple, steps))

    def network(values):
        v = list(values)
        for i, j in pairs:
            v[i], v[j] = min(v[i], v[j]), max(v[i], v[j])
        return v

    return network


def test_the_example_imports_only_public_names():
    nodes = list(ast.walk(ast.parse((SORTING / "sorting.py").read_text())))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {each.name for n in nodes if isinstance(n, ast.Import) for each in n.names}
    assert imported - sys.stdlib_module_names == {"synthmill"}
    used = set(re.findall(r"\bsynthmill\.(\w+)", (SORTING / "sorting.py").read_text()))
    assert {"Domain", "Verdict"} <= used <= set(synthmill.__all__)


def test_the_domains_page_is_the_example_and_its_commands_give_what_it_shows(site, tmp_path):
    page = "add-a-domain.md"
    assert "\n\n".join(blocks(page, "python")) == (SORTING / "sorting.py").read_text()
    assert blocks(page, "toml") == [(SORTING / "pyproject.toml").read_text()]
    assert [shell(script, site, tmp_path) for script in blocks(page, "sh")] == blocks(page, "c")


def test_the_strategys_page_runs_and_installs(tmp_path):
    page, package = "add-a-strategy.md", tmp_path / "package"
    package.mkdir()
    (package / "arithmetic.py").write_text("\n\n".join(blocks(page, "python")))
    (package / "pyproject.toml").write_text(*blocks(page, "toml"))
    assert [shell("python arithmetic.py", tmp_path, package)] == blocks(page, "text")

    install(package, tmp_path / "site")
    (result,) = from_lines(shell(*blocks(page, "sh"), tmp_path / "site", tmp_path))
    assert (result["programs"][0]["text"], result["optimal"]) == ("x + (x + 1)", False)
    assert (result["settings"]["strategy"], result["stats"]["nodes"]) == ("beam", 0)
    assert result["stats"]["candidates"] > 0


def test_solve_gives_proved_networks_and_refuses_what_the_domain_does(solve):
    wrong = [SORT | {"source": "sort 99"}, SORT | task(("a", "b")), {"source": "sort 4"}]
    least, greedy, *refused = solve([SORT, MEDIAN | {"stop": "improve"}, *wrong])
    # Five comparators are the fewest that sort four values (Knuth, TAOCP 5.3.4).
    assert (least["programs"][0]["cost"], least["optimal"], least["proved"]) == (5, True, True)
    assert (greedy["status"], greedy["optimal"], greedy["proved"]) == ("solved", False, True)
    recorded = [(each["settings"]["policy"], each["settings"]["stop"]) for each in (least, greedy)]
    assert recorded == [("none", "optimal"), ("greedy", "first")]
    assert [result["message"] for result in refused] == [
        'line 3: the source must be "sort N" or "median N", for N from 2 to 9',
        "line 4: a sorting task has only a source",
        "line 5: the source is no SyGuS problem: name the domain that can read it",
    ]


def test_a_batch_resumes_only_with_the_settings_that_it_ran_with(run, tmp_path):
    (tmp_path / "tasks").write_text(as_lines([MEDIAN, SORT | {"source": "?"}, SORT]))
    command, results = ("solve", "tasks", "--jobs", 1, "-o", "results"), tmp_path / "results"
    run(*command, check=True)
    *kept, last = results.read_text().splitlines(keepends=True)
    results.write_text("".join(kept))

    refused = run(*command, "--resume", "--policy", "none")
    assert (refused.returncode, "policy greedy, not none" in refused.stderr) == (2, True)
    run(*command, "--resume", check=True)
    *earlier, again = results.read_text().splitlines(keepends=True)
    assert earlier == kept
    assert json.loads(again)["programs"] == json.loads(last)["programs"] != []


def test_a_batch_resumes_after_a_task_of_a_plug_in_has_hung(run, tmp_path):
    (tmp_path / "tasks").write_text(as_lines([SORT, SORT]))
    command, results = ("solve", "tasks", "--jobs", 1, "-o", "results"), tmp_path / "results"
    run(*command, check=True)
    # The pool imports no plug-in, so it records the settings of a hung task as they were asked.
    hung = json.loads(results.read_text().splitlines()[0]) | {"status": "timeout", "programs": []}
    hung["settings"] |= dict.fromkeys(["strategy", "policy", "ranker"])
    results.write_text(as_lines([hung]))
    run(*command, "--resume", check=True)
    statuses = [json.loads(line)["status"] for line in results.read_text().splitlines()]
    assert statuses == ["timeout", "solved"]


def test_export_takes_the_domains_own_target(solve, run):
    saved = solve([SORT])[0]["programs"][0]["program"]
    network = as_python(run("export", "-", "--to", "c", input=json.dumps(saved)).stdout)
    assert all(network(row) == sorted(row) for row in product(range(4), repeat=4))
    for program, to, cause in [
        (saved, "python", 'sorting programs export to c, not "python"'),
        (saved | {"network": "0:1; exit()"}, "c", "the saved network is malformed"),
    ]:
        refused = run("export", "-", "--to", to, input=json.dumps(program))
        assert (refused.returncode, refused.stdout, cause in refused.stderr) == (2, "", True)


def test_a_worker_solves_it_and_the_api_exports_it(cluster, site):
    cluster.environment = cluster.environment | on_path(site)
    api, worker = cluster.serve(), cluster.worker()
    (result,) = api.client.results(api.client.submit([MEDIAN])["id"])
    assert (result["proved"], result["settings"]["policy"]) == (True, "greedy")
    eventually(lambda: worker.metric("synthmill_tasks_total", domain="sorting", status="solved"))

    def export(program, to):
        return api.http.post("/v1/programs/export", json={"program": program, "to": to})

    saved = result["programs"][0]["program"]
    crashed = export(saved | {"domain": "crashes"}, "c")
    assert (crashed.status_code, "the plug-in for crashes crashed" in crashed.text) == (422, True)
    network = as_python(export(saved, "c").json()["text"])
    assert all(network(row)[2] == sorted(row)[2] for row in product(range(5), repeat=5))
    assert json.loads(export(saved, "json").json()["text"]) == saved
    assert export(saved, "duckdb").status_code == 422


@pytest.fixture
def export_unruly(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", on_path(site)["PYTHONPATH"])
    monkeypatch.setitem(vars(DOMAINS), "_installed", {"unruly": None})  # It can't be loaded here.
    return lambda to: export_program(Export({"version": 1, "domain": "unruly"}, to))


def test_the_api_runs_a_plug_ins_exporter_in_another_process(export_unruly):
    assert int(export_unruly("pid").text) != os.getpid()


@pytest.mark.parametrize(
    ("to", "limits", "cause"),
    [
        ("refuse", {}, "it has no such form"),
        ("raise", {}, "the plug-in for unruly crashed"),
        ("hang", {"MAX_SECONDS": 2}, "the plug-in for unruly took more than 2 s"),
        ("swell", {"MAX_MEGABYTES": 300}, "the plug-in for unruly took more than 300 MB"),
    ],
)
def test_the_api_limits_a_plug_ins_exporter(export_unruly, monkeypatch, to, limits, cause):
    for name, value in limits.items():
        monkeypatch.setattr(isolation, name, value)
    with pytest.raises(ValueError, match=cause):
        export_unruly(to)


def test_a_subclass_of_text_keeps_its_strategy_policy_ranker_and_exporters(solve, run):
    job = task(("Ada Lovelace", "Lovelace, A."), inputs=[["Grace B. Hopper"]], timeout=120)
    own, text = solve([job | {"domain": "names"}, job | {"domain": "text"}])
    parts = [own["settings"][name] for name in ("domain", "strategy", "policy", "ranker")]
    assert parts == ["names", "threshold", "neural", "learned"]
    assert own["stats"]["policy_calls"] == text["stats"]["policy_calls"] > 0
    assert own["outputs"] == text["outputs"] in (["Hopper, G."], ["B. Hopper, G."])
    for to in "python", "duckdb":
        saved = (json.dumps(each["programs"][0]["program"]) for each in (own, text))
        first, second = (run("export", "-", "--to", to, input=s, check=True).stdout for s in saved)
        assert first == second


def write_negator(folder):
    """A network with one operation, in the files that the how-to page describes."""
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "negator", [x], [y])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    network = model.SerializeToString()
    version = f"negator-{blake2b(network, digest_size=6).hexdigest()}"
    card = json.loads((SHIPPED / "text-ranker/card.json").read_text())
    card |= {"name": "negator", "fingerprint": "v1", "version": version}
    folder.mkdir(parents=True)
    (folder / "network.onnx").write_bytes(network)
    (folder / "weights.safetensors").touch()
    (folder / "card.json").write_text(json.dumps(card))
    return version


def test_a_plug_ins_own_network_is_found_through_models(solve, tmp_path):
    job, version = {"domain": "guided", "source": "2.5"}, write_negator(tmp_path / "own/negator")
    found, text = solve([job, task(("a b", "b"), timeout=120)], "--models", "own")
    assert (found["programs"][0]["text"], found["settings"]["model"]) == ("-2.5", version)
    assert text["status"] == "solved"  # It still has the shipped networks.
    (missing,) = solve([job])
    assert (missing["status"], "negator" in missing["message"]) == ("invalid", True)
