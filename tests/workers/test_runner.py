import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthmill.domains import DOMAINS
from synthmill.search.core.task import Settings
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.settings import resolve
from synthmill.workers.runner import prepare
from tests.helpers import on_lists, task

GOOD = task(("a b", "b"))


def run(content, defaults=None):
    line = content if isinstance(content, str) else json.dumps(content)
    return prepare(line, 7, defaults or Defaults()).run()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"examples": [', "one whole JSON object"),
        ("[]", "Expected `object`"),
        ('{"examples": ' + "[" * 100_000, "Expected `object`"),
        ('{"examples": [{"output": ' + "[" * 100_000, "nested too deeply"),
        (task(("\ud800", "a")), "JSON"),
        ('{"id": "caf\udce9"}', "not UTF-8"),
        ({}, "must have examples"),
        ({"examples": []}, "must have examples"),
        ({"domain": "text"}, "must have examples"),
        (GOOD | {"domain": "text", "source": ""}, "and no source"),
        (GOOD | {"domain": "sygus", "source": ""}, "in place of examples"),
        ({"source": "a regular expression"}, "name the domain that can read it"),
        ({"examples": [{"inputs": ["a"]}]}, "missing required field `output`"),
        ({"examples": [{"inputs": "a", "output": "a"}]}, "examples[0].inputs"),
        (GOOD | {"exmaples": []}, "unknown field `exmaples`"),
        (GOOD | {"timeout": 0}, "timeout"),
        (GOOD | {"top_k": 101}, "top_k"),
        (GOOD | {"stop": "never"}, "stop"),
        (GOOD | {"strategy": "dfs"}, 'no strategy "dfs": use threshold or astar or bnb'),
        (GOOD | {"domain": "sql"}, 'no domain "sql"'),
        (GOOD | {"domain": "intlists"}, "examples[0]: intlists takes values of type integer"),
        (GOOD | {"columns": ["a", "b"]}, "columns has 2 names"),
        (task((("a", "b"), "a"), columns=["c", "c"]), "a name twice"),
        (task(("a", "a"), (("a", "b"), "a")), "examples[1]: 2 inputs, but examples[0] has 1"),
        (GOOD | {"inputs": [["a"], ["a", "b"]]}, "inputs[1]: 2 inputs"),
        (GOOD | {"inputs": [[[3]]]}, "inputs[0]: text takes values of type string, not [3]"),
        (on_lists(([1], 1), ([2], [2])), "examples[1]: [2] has type integer list"),
        (on_lists(([1], 1), tests=task((1, 1))["examples"]), "tests[0]: 1 has type integer"),
        (task(([1, True, 2], 1)), "1 and true must have the same type"),
        (task(([1.0], 1)), "1.0 is no integer"),
        (task(("a" * 100_001, "a")), "longer than 100,000 characters"),
        (on_lists(([0] * 100_001, 0)), "longer than 100,000 items"),
        (on_lists(([10**1000], 0)), "more than 1,000 digits"),
        (task((("a",) * 1001, "a")), "at most 1,000 inputs"),
    ],
    ids=lambda value: str(value)[:30].encode("ascii", "replace").decode(),
)
def test_a_bad_task_is_invalid_and_says_where_and_why(content, cause):
    result = run(content)
    assert (result.status, result.id) == ("invalid", "7")
    assert result.message.startswith("line 7: ")
    assert cause in result.message


def test_an_invalid_task_keeps_its_id():
    assert run({"id": "mine", "examples": 3}).id == "mine"


def test_a_task_overrides_the_defaults_up_to_the_cap():
    defaults = Defaults(strategy="bnb", top_k=2, timeout=1, max_timeout=30)
    settings = run(GOOD | {"top_k": 3, "timeout": 100}, defaults).settings
    assert (settings["strategy"], settings["top_k"], settings["timeout"]) == ("bnb", 3, 30)


def test_the_domain_and_its_stop_follow_from_the_examples():
    for content, expected in (
        (GOOD, ("text", "optimal")),
        (task(([1], 1)), ("functional", "improve")),
    ):
        settings = run(content).settings
        assert (settings["domain"], settings["stop"]) == expected


def test_the_hash_is_of_the_task_and_not_of_its_spelling():
    spaced, changed = json.dumps(GOOD, indent=1), task(("a b", "a"))
    assert (
        run(GOOD).settings["task"] == run(spaced).settings["task"] != run(changed).settings["task"]
    )


atoms = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)
values = st.recursive(atoms, lambda inner: st.lists(inner, max_size=3), max_leaves=5)
examples = st.fixed_dictionaries({"inputs": st.lists(values, max_size=2), "output": values})


@given(st.lists(examples, max_size=2), st.dictionaries(st.sampled_from(["id", "inputs"]), values))
def test_any_json_gets_a_result(examples, fields):
    result = run({"examples": examples, "timeout": 0.02} | fields)
    assert result.status == "solved" or result.message


@pytest.mark.parametrize(
    ("domain", "asked", "recorded"),
    [
        ("text", {}, "threshold optimal neural learned"),
        ("text", {"stop": "optimal"}, "astar optimal neural learned"),
        ("text", {"policy": "none", "strategy": "threshold"}, "astar optimal none learned"),
        ("text", {"policy": "priors", "stop": "improve"}, "astar optimal none learned"),
        ("intlists", {}, "astar first neural written"),
        ("intlists", {"strategy": "threshold"}, "astar first neural written"),
        ("intlists", {"strategy": "sort-and-add"}, "sort-and-add first priors written"),
        ("intlists", {"strategy": "sort-and-add", "policy": "none"}, "astar first none written"),
        ("functional", {"strategy": "bnb", "policy": "neural"}, "enumerate improve none written"),
        ("sygus", {"stop": "first", "policy": "neural"}, "enumerate first none written"),
        ("sygus", {"policy": "grammar"}, "enumerate improve grammar written"),
        ("sygus", {"policy": "grammar", "stop": "optimal"}, "enumerate optimal none written"),
    ],
)
def test_a_setting_that_a_domain_lacks_becomes_what_really_runs(domain, asked, recorded):
    own = resolve(Settings(**asked), DOMAINS[domain])
    assert [own.strategy, own.stop, own.policy, own.ranker] == recorded.split()
    assert resolve(own, DOMAINS[domain]) == own


def test_a_sketch_honours_first_and_records_any_other_stop_as_improve():
    asked = task(([1, 2], [3, 5]), ([4], [9]), sketch="map(n -> ??, x)", timeout=120)
    results = [run(asked | {"stop": stop}) for stop in ("first", None, "optimal")]
    assert [result.settings["stop"] for result in results] == ["first", "improve", "improve"]
    assert {result.status for result in results} == {"solved"}
