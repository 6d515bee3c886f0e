"""Which searches use a library, and what their results record."""

import json
from dataclasses import dataclass

import pytest

import synthmill
from synthmill import Call, solve_task
from synthmill.models.library import files
from synthmill.models.library.files import Library
from synthmill.models.library.network import Network
from synthmill.search.library.functions import Function, parameter
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.program.expression import Const
from synthmill.workers.runner import prepare
from tests.helpers import ROOT, as_lines, cli, from_lines, task
from tests.learning import sums
from tests.learning.sums import LIBRARY, MOTIF, WORK, chain

HARD = chain(3 * MOTIF, max_work=WORK)


def test_a_library_solves_what_the_language_alone_does_not():
    sums.define()
    assert solve_task(HARD | {"domain": "sums"})["status"] == "timeout"
    result = solve_task(HARD, library=LIBRARY)
    assert (result["domain"], result["tests"]["passed"]) == ("sums", 2)
    assert result["settings"]["library"] == LIBRARY.version
    assert "motif" not in json.dumps(result["programs"])
    test = HARD["tests"][0]
    assert synthmill.load(result["programs"][0]["program"])(*test["inputs"]) == test["output"]


@pytest.mark.parametrize(
    ("fields", "is_used", "policy"),
    [
        ({}, True, "neural"),
        ({"policy": "none"}, True, "none"),
        ({"sketch": "triple(??)"}, False, "none"),
        ({"stop": "optimal"}, False, "none"),
        ({"policy": "grammar"}, False, "grammar"),
        ({"domain": "functional"}, False, "none"),
    ],
)
def test_a_result_records_whether_the_library_was_used(fields, is_used, policy):
    sums.define()
    line = json.dumps(chain("st", max_work=WORK) | fields)
    prepared = prepare(line, 1, Defaults(library=LIBRARY.version))
    record = prepared.settings
    assert (record.library, record.policy) == (LIBRARY.version if is_used else None, policy)
    if policy != "grammar":
        result = prepared.run(library=LIBRARY if is_used else None)
        assert result.settings["library"] == record.library
        assert result.optimal == ("stop" in fields) or "domain" in fields


def test_only_the_library_that_the_settings_name_is_used():
    sums.define()
    prepared = prepare(json.dumps(HARD), 1, Defaults(library=LIBRARY.version))
    for given in None, Library(domain="sums"):
        assert "is not at hand" in prepared.run(library=given).message
    assert "unknown field `library`" in solve_task(HARD | {"library": "."})["message"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("def flip", "def flop", 'it has no operator "flip"'),
        ("flip(a: int)", "flip(a: bool)", "flip has the type (boolean) -> integer, not"),
        ("square(a: int)", "square(a: int, b: int)", "square doesn't take 1 argument"),
        ("def add", "def motif(a: int) -> int: ...\n@sums.operator()\ndef add", "named motif"),
    ],
)
def test_a_language_that_has_changed_is_refused(old, new, cause):
    sums.define(sums.SOURCE.replace(old, new))
    result = solve_task(HARD, library=LIBRARY)
    assert result["status"] == "invalid"
    assert cause in result["message"]


def test_a_list_task_gets_a_functional_library_and_its_program_exports_without_it():
    body = Call("reverse", (Call("sort", (parameter(0),)),))
    library = Library(domain="functional", functions=(Function("f1", (0,), body),))
    pairs = [([3, 1, 2], [3, 2, 1]), ([5, 9, 7, 0], [9, 7, 5, 0]), ([4, 8, 6], [8, 6, 4])]
    program = synthmill.solve(pairs, library=library, max_work=200_000)
    assert program.domain == "functional"
    exec(synthmill.export(synthmill.load(program.to_json()), "python"), names := {})
    assert names["transform"]([1, 5, 2]) == [5, 2, 1]
    assert (
        solve_task(task(("a b", "b"), timeout=60), library=library)["settings"]["library"] is None
    )


def test_a_library_names_the_language_of_values_of_its_classes():
    points = synthmill.Language("points")

    @points.type
    @dataclass(frozen=True)
    class Point:
        x: int
        y: int

    @points.operator
    def swap(point: Point) -> Point:
        return Point(point.y, point.x)

    pairs = [(Point(n, 7), Point(7, n)) for n in range(3)]
    library = synthmill.learn([task(*pairs)], domain=points, max_work=WORK, network=False)
    assert str(synthmill.solve(pairs, library=library, max_work=WORK)) == "swap(x)"
    assert solve_task(task(*pairs, max_work=WORK), library=library)["status"] == "solved"


def test_the_sygus_command_takes_a_library(tmp_path):
    x, y = parameter(0), parameter(1)
    body = Call("(ite Bool Int Int)", (Call("(<= Int Int)", (x, y)), y, x))
    unknown = Function("f2", (0,), Call("(bvnot (_ BitVec 8))", (x,)))
    odd = Function("f3", (), Const(3))
    functions = Function("f1", (0, 0), body), unknown, odd
    files.save(Library(domain="sygus", functions=functions, weights={"f1": 9}), tmp_path)
    done = cli("sygus", ROOT / "examples/max3.sl", "--library", tmp_path, "--max-work", 10**6)
    assert done.stdout.startswith("(define-fun")
    assert "f1" not in done.stdout
    assert "proved for all inputs" in done.stderr


def test_a_batch_is_resumed_only_with_the_same_library(tmp_path, monkeypatch):
    sums.install(tmp_path, monkeypatch)
    files.save(LIBRARY, folder := tmp_path / "library")
    (tasks := tmp_path / "tasks.jsonl").write_text(as_lines([HARD, HARD | {"id": 2}]))
    command = "solve", tasks, "-o", (output := tmp_path / "results.jsonl"), "--jobs", 1
    assert cli(*command, "--library", folder).returncode == 0
    assert [each["status"] for each in from_lines(output.read_text())] == ["solved"] * 2
    assert cli(*command, "--resume", "--library", folder).returncode == 0
    files.save(Library(domain="sums"), folder)
    for flags in ("--library", folder), ("--domain", "sums"):
        assert f"library {LIBRARY.version}, not" in cli(*command, "--resume", *flags).stderr
    stale = Network("of another release", (1,), ("add",), (bytes(4),))
    files.save(Library(domain="sums", network=stale), folder)
    assert "network is for another release" in cli(*command, "--library", folder).stderr
    files.save(Library(domain="other"), folder)
    assert "is for other: install that plug-in" in cli(*command, "--library", folder).stderr
