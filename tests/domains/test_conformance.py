"""What must hold of every domain: those that are built in, and the plug-ins in `examples/`."""

import json
import runpy
import tomllib
from contextlib import closing
from dataclasses import replace
from itertools import product
from time import process_time
from typing import NamedTuple, get_args

import msgspec
import pytest

import synthmill
from synthmill.domains import DOMAINS
from synthmill.search.core.domain import BY_COST, NO_POLICY, UNGUIDED, WRITTEN_RANKER
from synthmill.search.core.task import Stop
from synthmill.search.deduction.chains import witness_faults
from synthmill.search.pipeline.registry import ENTRY_POINTS
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Input,
    Lambda,
    Let,
    Var,
    with_leaves,
)
from tests.domains.custom.making import own_registry  # noqa: F401
from tests.helpers import ROOT, assert_repeats, endless, set_clock, task, timeless

PLUG_INS = {
    name: (path.parent, point)
    for path in sorted(ROOT.glob("examples/*/pyproject.toml"))
    for groups in [tomllib.loads(path.read_text())["project"]["entry-points"]]
    for name, point in groups.get(ENTRY_POINTS, {}).items()
}


class Cases(NamedTuple):
    easy: list[dict]  # Tasks that end by themselves. The first does so under any settings.
    endless: dict  # A task whose search never ends by itself.


def _sygus(constraints):
    grammar = "(synth-fun f ((x Int)) Int ((S Int (x 1 (+ S S) (* S S)))))"
    return {"source": f"(set-logic NIA) {grammar} {constraints} (check-synth)"}


def _table(*rows):
    return {"columns": ["key", "value"], "rows": list(map(list, rows))}


_NOISE = [(n, n**5 % 997 * 1.37) for n in range(2, 12)]
_BITS = [" ".join(f"{n**3 * factor % 97:b}" for n in range(200)) for factor in (3, 4)]
CASES = {
    "text": Cases(
        [
            task(("Ada Lovelace", "Lovelace, A."), inputs=[["Grace B. Hopper"]]),
            task(("3 May 2019", "2019-05-03"), ("21 June 1987", "1987-06-21"), top_k=3),
        ],
        task(_BITS, top_k=100),
    ),
    "intlists": Cases([task(([3, 1, 2], [3, 2, 1]), ([5, 9, -4, 7], [9, 7, 5, -4]))], endless()),
    "functional": Cases(
        [
            task(([[1, 2], [3]], 2), ([[4], [5], []], 3), ([], 0)),
            task(([[1, 2], [3, 4]], [3, 7]), ([[5], [], [6, 1, 1]], [5, 0, 8]), top_k=2),
            task(
                (([[1], [2, 3]], [[4]]), [[1], [2, 3], [4]]), (([[5]], [[6], []]), [[5], [6], []])
            ),
        ],
        endless(),
    ),
    "sygus": Cases(
        [
            _sygus("(constraint (= (f 2) 5)) (constraint (= (f 3) 10))"),
            {"source": (ROOT / "examples/initials.sl").read_text()},
            {"source": (ROOT / "examples/max3.sl").read_text(), "stop": "first"},
        ],
        _sygus("".join(f"(constraint (= (f {n}) {n**5 % 997 + 10**6}))" for n in range(2, 12))),
    ),
    "tables": Cases(
        [
            task((_table(["a", 1], ["b", 2], ["a", 40]), _table(["a", 41], ["b", 2]))),
            task(
                (_table(["a", 1], ["b", 20], ["c", 30]), _table(["b", 20], ["c", 30])), accept=True
            ),
        ],
        task((_table(*([f"k{n}", n**3 % 11] for n in range(9))), _table(*_NOISE))),
    ),
    "units": Cases([task((2, 120), (7, 420)), task((100, 212), (37, 98.6))], task(*_NOISE)),
    "grids": Cases(
        [task(([[1, 2], [0, 3]], [[0, 3], [1, 2]]), ([[2], [1], [1]], [[1], [1], [2]]))],
        task(([[1, 2, 3], [0, 3, 1]], [[3, 0, 0, 2, 1, 3, 2]]), ([[1]], [[2, 3], [3, 0], [1, 1]])),
    ),
    "lisp": Cases(
        [task(([3, 1, 2], 1), ([5, 9], 9)), task(([3, 1, 2], [4, 2, 3]), ([7], [8]), ([], []))],
        endless(),
    ),
    "robustfill": Cases(
        [
            task(("Ada Lovelace", "ADA LOVELACE"), ("al Turing", "AL TURING"), ("x:y 1", "X:Y 1")),
            task(("ab 12;c", "12!"), ("7,de f", "7!"), ("G h 345", "345!")),
        ],
        task(("ab", "x"), ("cd", "-é"), ("ef", "yz")),
    ),
    "sorting": Cases(
        [{"source": "sort 4"}, {"source": "median 5"}], {"source": "sort 9", "stop": "optimal"}
    ),
}
NAMES = [*DOMAINS.built_in, *PLUG_INS]
NO_INVERSES = "grids", "lisp", "robustfill"


@pytest.fixture(params=NAMES)
def domain(request):
    if request.param in PLUG_INS:
        folder, point = PLUG_INS[request.param]
        module, name = point.split(":")
        found = runpy.run_path(folder / f"{module}.py")[name]
        DOMAINS.add(getattr(found, "domain", found))
    own = DOMAINS[request.param]
    if "generator" in own.policies and not own.policies["generator"].model.home:
        del own.policies["generator"], own.solvers["beam"]  # A user would have to train it.
    return own


def solve(domain, job, **fields):
    return synthmill.solve_task({"timeout": 200} | job | {"domain": domain.name} | fields)


def easy_answers(domain):
    for job in CASES[domain.name].easy:
        result = solve(domain, job)
        assert result["status"] == "solved", result
        yield from ((job, answer) for answer in result["programs"])


def test_every_domain_has_cases():
    assert sorted(NAMES) == sorted(CASES)
    assert all(cases.easy for cases in CASES.values())


def test_every_solver_keeps_to_its_deadline(domain, monkeypatch):
    """The budget reads the process's CPU time here, which a busy machine doesn't stretch."""
    set_clock(monkeypatch, process_time)
    for strategy in domain.solvers:
        result = solve(domain, CASES[domain.name].endless, strategy=strategy, timeout=0.3)
        assert (result["status"] in ("timeout", "solved"), result["optimal"]) == (True, False)
        assert 0.3 <= result["stats"]["seconds"] < 2


def test_a_task_gets_the_same_result_whatever_ran_before(domain):
    def results(jobs):
        return timeless(solve(domain, job) for job in jobs)

    jobs = CASES[domain.name].easy
    assert results(jobs) == results(jobs[::-1])[::-1]


def test_a_work_budget_gives_the_same_result_on_any_machine(domain, monkeypatch):
    cases = CASES[domain.name]
    for job in *cases.easy, cases.endless:
        result = assert_repeats(job | {"domain": domain.name, "max_work": 150_000}, monkeypatch)
    stats = result["stats"]
    assert (stats["stopped_by"], result["optimal"]) == ("work", False)
    assert 150_000 <= stats["work"] < 300_000


def test_an_easy_task_is_solved_without_any_one_rule(domain):
    for rule in domain.rules:
        result = solve(domain, CASES[domain.name].easy[0], disable=[rule])
        assert (result["status"], result["settings"]["disable"]) == ("solved", [rule])


def test_an_answer_survives_json(domain):
    for job, answer in easy_answers(domain):
        program = synthmill.load(json.loads(json.dumps(answer["program"], allow_nan=False)))
        assert (program.domain, program.to_json()) == (domain.name, answer["program"])
        if isinstance(program, synthmill.Program):
            assert (repr(program), program.cost) == (answer["text"], answer["cost"])
        for example in job.get("examples", ()):
            assert program(*example["inputs"]) == example["output"]


def test_an_answers_text_reads_back(domain):
    """An expression's text is a sketch with no holes. A network's text is what it is saved as."""
    for job, answer in easy_answers(domain):
        if domain.name == "sorting":
            network = [tuple(map(int, step.split(":"))) for step in answer["text"].split()]
            instance = domain.load(synthmill.Task(**job))
            assert instance.verify(network, None).passed
            assert instance.describe(network).program.items() <= answer["program"].items()
        elif domain.name == "tables":  # A pipeline is read back only from its saved form.
            assert repr(synthmill.load(answer["program"])) == answer["text"]
        else:
            assert solve(domain, job, sketch=answer["text"])["programs"] == [answer]


def first_order_calls(expr):
    """Those outside lambdas, with each variable replaced by its value."""
    if isinstance(expr, Let):
        body = with_leaves(expr.body, lambda leaf: expr.value if leaf == Var(expr.name) else leaf)
        yield from first_order_calls(body)
    elif isinstance(expr, Call):
        yield from [expr] * (not any(isinstance(arg, Lambda) for arg in expr.args))
        for arg in expr.args:
            yield from first_order_calls(arg)


def test_the_witness_functions_of_its_answers_are_sound(domain):
    """On the arguments that each call really gets. `test_witnesses.py` draws random ones."""
    checked, has_witnesses = 0, False
    for job, answer in easy_answers(domain):
        program = synthmill.load(answer["program"])
        if not isinstance(program, synthmill.Program):
            continue
        if isinstance(program.language, synthmill.Language):
            program.language.check()  # Users' inverses aren't marked as sound, so this tests them.
        sketched = msgspec.convert(job | {"sketch": answer["text"]}, synthmill.Task)
        with closing(domain.load(sketched)) as instance:
            sketcher, has_witnesses = instance.sketch.sketcher, domain.name not in NO_INVERSES
            dataset = getattr(instance, "dataset", None)  # A logical specification has no rows.
        rows = [example.inputs for example in dataset.examples] if dataset else []
        rows += sketcher.language.invent_rows(rows)
        for call in first_order_calls(program.body):
            arguments = list(map(sketcher.evaluator, call.args))
            samples = [tuple(sketcher.hashable(each(row)) for each in arguments) for row in rows]
            samples = [sample for sample in samples if NO_OUTPUT not in sample]
            run = sketcher.evaluator(Call(call.operator, tuple(map(Input, range(len(call.args))))))

            def function(*args, run=run, hashable=sketcher.hashable):
                return hashable(run(args))

            for chain in sketcher.witnesses(call):
                assert list(witness_faults(chain, function, samples)) == []
                checked += len(samples)
    assert bool(checked) == has_witnesses


def test_the_recorded_settings_are_those_that_ran(domain):
    ran = {}

    def spy_on_solver(name, solver):
        def spy(instance, run):
            ran.setdefault("strategy", name)
            ran.setdefault("stop", run.settings.stop)
            ran.setdefault("policy", made[id(run.policy)][0])
            ran.setdefault("ranker", made[id(run.ranker)][1])
            return solver(instance, run)

        return spy

    def spy_on_factories(place, factories):
        def spy(name, factory):
            def make(*arguments):
                part = factory.make(*arguments)
                made[id(part)] = {place: name}
                return part

            return factory._replace(make=make)

        return {name: spy(name, factory) for name, factory in factories.items()}

    made = {}
    # A learned grammar needs a file of the user's, so it has tests of its own.
    policies = {name: each for name, each in domain.policies.items() if name != "grammar"}
    policies.setdefault(NO_POLICY, UNGUIDED)
    rankers = {**domain.rankers, WRITTEN_RANKER: domain.rankers.get(WRITTEN_RANKER, BY_COST)}
    DOMAINS._loaded[domain.name] = replace(
        domain,
        solvers={name: spy_on_solver(name, each) for name, each in domain.solvers.items()},
        policies=spy_on_factories(0, policies),
        rankers=spy_on_factories(1, rankers),
    )
    # Each list also has a name that only some domains can honour.
    strategies, stops = [None, *{*domain.solvers, "bnb"}], [None, *get_args(Stop)]
    asked = [
        {"strategy": strategy, "stop": stop, "policy": policy}
        for strategy, stop, policy in product(strategies, stops, [None, *{*policies, "neural"}])
    ]
    for fields in asked + [{"ranker": ranker} for ranker in {*rankers, "learned"}]:
        ran.clear()
        result = solve(domain, CASES[domain.name].easy[0], **fields)
        assert result["status"] == "solved", fields
        assert ran == {name: result["settings"][name] for name in ran} != {}, fields
        assert ran["stop"] in domain.stops
