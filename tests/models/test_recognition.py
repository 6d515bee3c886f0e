"""A library's weights and costs, its dreams, and its recognition network."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import islice, product

import msgspec
import numpy as np
import pytest
from msgspec import structs

from bench import functional_tasks, sygus_problems
from synthmill import Call, Const, Input, Task
from synthmill.domains import DOMAINS
from synthmill.models.library import dreams, features, recognition, weights
from synthmill.models.library.network import Network
from synthmill.search.library.functions import Function, parameter
from synthmill.search.library.grammar import symbols, with_functions
from synthmill.search.library.policy import LibraryPolicy
from tests.domains.custom.making import language, own_registry  # noqa: F401
from tests.helpers import problem, solve_with_parts, task

ROWS = [3, 1, 4, 1, 5], [9, 2, 6, 5], [3, 5, 8, 9, 7, 9], [2, 7, 1, 8, 2, 8, 1]


def reverse(items: list[int]) -> list[int]:
    return items[::-1]


def rest(items: list[int]) -> list[int]:
    return items[1:]


def stutter(items: list[int]) -> list[int] | None:
    return [item for item in items for _ in range(2)] if len(items) < 30 else None


def raised(items: list[int]) -> list[int]:
    return [item + 1 for item in items]


def doubled(items: list[int]) -> list[int]:
    return [2 * item for item in items]


def ordered(items: list[int]) -> list[int]:
    return sorted(items)


def padded(items: list[int], item: int) -> list[int]:
    return [*items, item]


STEPS = reverse, rest, stutter, raised, doubled, ordered
TWICE = Function("twice", (0,), Call("rest", (Call("rest", (parameter(0),)),)))


def lists():
    return language(*STEPS, padded, constants=[0, 1, 7, 8])


def composed(*steps, rows=ROWS):
    """A task, and its program."""
    program, outputs = Input(0), rows
    for step in steps:
        program, outputs = Call(step.__name__, (program,)), list(map(step, outputs))
    return task(*zip(rows, outputs, strict=True), domain="own"), program


def loaded(asked):
    own = msgspec.convert(asked, Task)
    return DOMAINS[own.domain or ("sygus" if own.source else "functional")].load(own)


def solved_tasks():
    return [(loaded(asked), [program]) for asked, program in map(composed, STEPS)]


def searched(instance, functions=()):
    """What a library's costs are given."""
    examples = instance.dataset.examples
    own = problem([each.inputs for each in examples], [each.output for each in examples])
    grammar = with_functions(instance.language, instance.language.grammar(own), functions)
    return instance.language, own, grammar


@pytest.fixture(scope="module")
def network():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DOMAINS, "_loaded", dict(DOMAINS._loaded))
        lists()
        return recognition.train(solved_tasks(), [TWICE], {"twice": 5.0}, count=1500)


def test_weights_count_the_symbols_of_each_tasks_shortest_rewritten_program():
    lists()
    own = loaded(composed(rest)[0]).language
    short, long = composed(rest, rest, rest)[1], composed(reverse, reverse, rest, rest, rest)[1]
    programs = [[long, short], [Call("padded", (Input(0), Const(7)))], []]
    counts = {"twice": 1, "rest": 1, "padded": 1, "a number": 1, "an input": 2}
    assert weights.fit(own, programs, [TWICE]) == counts


@pytest.mark.parametrize("most", [1000, 1e6, 1e300])
def test_likelier_symbols_cost_less_and_none_is_out_of_reach(most):
    lists()
    own, asked, grammar = searched(loaded(composed(rest)[0]), [TWICE])
    known = {"twice": most, "an input": most, "rest": most / 5, "of another grammar": 9 * most}
    costs = weights.costs_for(known)(own, asked, grammar)
    assert set(costs) == set(symbols(own, grammar))
    assert 1 == costs["twice"] < costs["rest"] < costs["doubled"] <= 8
    assert costs["0"] < costs["doubled"]  # It competes only with the other integers.


def test_a_dream_has_the_shortest_program_that_was_met_and_outputs_that_vary(monkeypatch):
    lists()
    seen = []
    monkeypatch.setattr(features.Encoder, "encode", lambda _, outputs: seen.append(outputs))
    found = dreams.dreams(solved_tasks(), [TWICE], {"twice": 5.0}, 0, 600)
    assert len(found) > 400
    assert all(len(set(outputs)) > 1 for outputs in seen)
    programs = {" ".join(dream.used) for dream in found}
    assert "twice an input" in programs
    assert not programs & {"rest rest an input", "reverse reverse an input"}
    assert 0.1 < np.mean(["twice" in dream.used for dream in found]) < 0.8


def test_dreaming_is_bounded_by_the_calls_of_operators():
    calls = Counter()

    def repeat(step: Callable[[int], int], start: int) -> int:
        for _ in range(300):
            start = step(start)
        return start

    def following(n: int) -> int:
        calls["following"] += 1
        return (n + 1) % 1009

    language(repeat, following)
    found = dreams.dreams(
        [(loaded(task((1, 2), (5, 6), (9, 10), domain="own")), [])], [], {}, 0, 50
    )
    assert found
    assert calls["following"] < 50 * 1000  # Three nested calls would take 27 million on a row.


def test_the_network_guides_a_search_to_longer_programs(network):
    lists()
    rows = [[5, 0, 2, 8], [7, 7, 1, 3, 2], [4, 9, 0, 6, 1, 3], [1, 8, 3, 2, 6]]
    chains = product([rest, raised], [doubled, stutter], [raised, rest], [rest, doubled], [ordered])
    tasks = [composed(*steps, rows=rows)[0] for steps in chains]

    def candidates(**parts):
        settings = {"timeout": 120, "stop": "first"}
        results = [solve_with_parts(DOMAINS["own"], t, settings, **parts) for t in tasks]
        assert all(result.status == "solved" for result in results)
        return sum(result.stats.candidates for result in results)

    guided = candidates(policy=LibraryPolicy([], weights.costs_for({}, network)))
    assert 2 * guided < candidates()


def test_the_network_turns_a_function_off_where_it_is_of_no_use(network):
    lists()
    costs = weights.costs_for({"twice": 5.0}, network)
    needed, needless = (
        costs(*searched(loaded(composed(*steps)[0]), [TWICE]))["twice"]
        for steps in ([rest, rest, raised], [reverse, raised])
    )
    assert needed + 2 <= needless


def test_tasks_that_are_too_large_to_dream_on_give_no_network():
    lists()
    asked, program = composed(rest, rows=[list(range(n, n + 100)) for n in range(4)])
    assert recognition.train([(loaded(asked), [program])], [], {}, count=100) is None


def test_training_repeats_with_its_seed():
    lists()
    first, same, other = (recognition.train(solved_tasks(), [], {}, n, 100) for n in (0, 0, 1))
    assert first == same != other


def test_a_network_survives_json_and_may_run_elsewhere(network):
    lists()
    text = msgspec.json.encode(network)
    assert len(text) < 300_000
    copy, asked = msgspec.json.decode(text, type=Network), []

    def ask(request):
        asked.append(request["features"].shape)
        return lambda: copy.answer(request)

    given = searched(loaded(composed(rest, doubled)[0]))
    assert weights.costs_for({}, network, ask)(*given) == weights.costs_for({}, network)(*given)
    assert asked == [(1, len(network.keys))]


@pytest.mark.parametrize(
    "change",
    [
        {"keys": []},
        {"keys": [2, 1]},
        {"keys": [-1, 1]},
        {"keys": [1, 2**32]},
        {"symbols": ["a", "b"]},
        {"layers": []},
        {"layers": [b""]},
        {"layers": [bytes(7)]},
        {"layers": [bytes(6), bytes(6)]},
        {"layers": [np.array([0, np.nan, 0], "<f2").tobytes()]},
    ],
)
def test_a_malformed_network_is_refused(change):
    sound = {"encoding": "", "keys": [1, 2], "symbols": ["a"], "layers": [bytes(6)]}
    msgspec.json.decode(msgspec.json.encode(sound), type=Network)
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(msgspec.json.encode(sound | change), type=Network)


def test_the_weights_serve_in_place_of_a_stale_network(network):
    lists()
    text = msgspec.json.encode(structs.replace(network, encoding="of another release"))
    stale, given = msgspec.json.decode(text, type=Network), searched(loaded(composed(rest)[0]))
    plain = weights.costs_for({"doubled": 900})(*given)
    assert weights.costs_for({"doubled": 900}, stale)(*given) == plain
    assert weights.costs_for({"doubled": 900}, network)(*given) != plain


def test_the_fingerprint_changes_with_the_features():
    """If this fails, raise the first number of ENCODING, and put the new pair here."""
    lists()
    own, asked, grammar = searched(loaded(composed(rest)[0]))
    outputs = ((1, 2), (2, 4)), "text", -37, (2.5, True)
    keys, values = features.Encoder(own, grammar, asked.inputs).encode(outputs)
    digest = blake2b(repr((keys.tolist(), np.rint(values * 997).tolist())).encode(), digest_size=8)
    assert (features.ENCODING, digest.hexdigest()) == ("064fdde1a2c860f2", "6c25e4196c5e38f5")


def test_only_the_start_of_a_large_value_is_read_and_no_operator_runs_on_it():
    lists()
    own, asked, grammar = searched(loaded(composed(rest, rows=[list(range(50_000))])[0]))
    fails = [replace(p, operator=replace(p.operator, function=None)) for p in grammar.productions]
    encoder = features.Encoder(own, grammar._replace(productions=fails), asked.inputs)
    deep = ()
    for _ in range(400):
        deep = deep, deep
    for output in asked.outputs[0], "a" * 10**5, 10**999, -1e299, deep, ((1,) * 999,) * 999:
        assert len(features.read(own, output).atoms) <= 256
        values = encoder.encode([output]).values
        assert 0 < values.min() <= values.max() <= 1


@pytest.mark.parametrize("name", [*sygus_problems.FAMILIES, "functional"])
def test_a_built_in_language_has_dreams_and_a_cost_for_each_symbol(name):
    family = sygus_problems.FAMILIES.get(name)
    tasks = sygus_problems.problems(family, 0) if family else functional_tasks.tasks(0)
    *known, unseen = map(loaded, islice(tasks, 5))
    unsolved = [(each, []) for each in known]
    assert len(dreams.dreams(unsolved, [], {}, 0, 100)) > 30
    own, asked, grammar = searched(unseen)
    costs = weights.costs_for({}, recognition.train(unsolved, [], {}, count=100))
    assert set(costs(own, asked, grammar)) == set(symbols(own, grammar))


def test_a_problem_with_no_examples_gets_the_weights(network):
    lists()
    own, asked, grammar = searched(loaded(composed(rest)[0]))
    for bare in problem([], []), problem(asked.inputs, []), problem([()], [3]):
        costs = weights.costs_for({"doubled": 900}, network)(own, bare, grammar)
        assert costs == weights.costs_for({"doubled": 900})(own, bare, grammar)


def test_a_search_may_run_out_of_work_while_the_network_reads_its_task(network):
    lists()
    policy = LibraryPolicy([TWICE], weights.costs_for({}, network))
    result = solve_with_parts(DOMAINS["own"], composed(rest)[0], {"max_work": 1}, policy=policy)
    assert (result.status, result.stats.stopped_by) == ("timeout", "work")


@dataclass(frozen=True)
class Point:
    x: float
    y: float


def test_a_users_class_is_read_through_its_writer_which_may_fail():
    def moved(point: Point) -> Point:
        return Point(point.x + 1, point.y)

    def mirrored(point: Point) -> Point:
        return Point(-point.x, point.y)

    def lifted(point: Point) -> Point:
        return Point(point.x, 2 * point.y)

    def write(point):
        return {"x": point.x, "y": point.y, "root": math.sqrt(point.x)}

    language(moved, mirrored, lifted).type(Point, read=lambda pair: Point(*pair), write=write)
    pairs = [([n, 0.5 * n], [n, 2.0 * n]) for n in range(1, 9)]
    instance = loaded(task(*pairs, domain="own"))
    assert features.read(instance.language, Point(4, 0.5)).atoms == (4, 0.5, 2)
    network = recognition.train([(instance, [])], [], {}, count=1000)
    costs = weights.costs_for({}, network)(*searched(instance))
    assert costs["lifted"] < costs["moved"]
