"""The rounds of waking and sleeping, from Python."""

from functools import partial

import msgspec
import pytest

import synthmill
from synthmill import Call, Input, InvalidTask, Task, solve_task
from synthmill.models.library import files, recognition
from synthmill.models.library.describing import describe_new
from synthmill.models.library.learning import load_frontier
from synthmill.search.library.functions import Function, inline, parameter
from synthmill.services.learning.progress import Progress
from tests.helpers import from_lines, task
from tests.learning import sums
from tests.learning.sums import LIBRARY, MOTIF, WORK, chain, lessons


def learn(tasks, folder=None, **options):
    """Returns the library, and the rounds that it took."""
    own, rounds = {"domain": "sums", "max_work": WORK, "network": False} | options, []
    return synthmill.learn(tasks, folder, on_round=rounds.append, **own), rounds


def events(folder, kind="search"):
    lines = from_lines((folder / "progress.jsonl").read_text())
    return [each for each in lines if each.get("is") == kind]


@pytest.fixture(autouse=True)
def _language_and_few_dreams(monkeypatch):
    sums.define()
    monkeypatch.setattr(recognition, "train", partial(recognition.train, count=100))


def test_later_rounds_solve_more_and_the_run_ends_when_nothing_changes(tmp_path):
    library, rounds = learn(lessons(), tmp_path, rounds=9)
    assert rounds[0].solved < rounds[-1].solved == len(lessons())
    assert len(rounds) < 9
    assert str(rounds[0]).splitlines()[1:] == [
        "  f1(x) = triple(flip(add(1, square(x))))",
        "      type: (integer) -> integer",
        "      task sift: f1(x)",
    ]
    assert library == files.load(tmp_path)
    assert library.operators["add"] == "(integer, integer) -> integer"
    assert solve_task(chain(3 * MOTIF, max_work=WORK), library=tmp_path)["tests"]["passed"] == 2
    searches = events(tmp_path)
    assert len({(each["task"], each["library"]) for each in searches}) == len(searches)
    assert learn(lessons(), tmp_path, rounds=9) == (library, [])
    assert events(tmp_path) == searches


def test_the_switches_leave_out_the_functions_or_the_network():
    library, _ = learn(lessons()[:3], rounds=1, functions=False, network=True)
    assert library.network
    assert library.weights
    assert not library.functions
    assert files.decode(files.encode(library)).version == library.version
    tasks = [chain("st", policy=policy, max_work=WORK) for policy in (None, "none")]
    results = [solve_task(each, library=library) for each in tasks]
    assert [each["status"] for each in results] == ["solved"] * 2
    assert results[0]["stats"]["work"] != results[1]["stats"]["work"]


def test_a_run_that_is_stopped_anywhere_resumes_to_the_same_end(tmp_path):
    first, _ = learn(tasks := lessons()[4:], whole := tmp_path / "whole", rounds=1)
    last, (second,) = learn(tasks, whole, rounds=2)
    assert second.number == 2
    log = (whole / "progress.jsonl").read_bytes()
    sleep, end = log.index(b'{"is":"sleep"'), log.index(b"\n", log.index(b'{"is":"sleep"')) + 1
    states = [(5, None), (sleep // 2, None), (sleep + 9, None), (end, None), (end, first)]
    for number, (size, library) in enumerate([*states, (end + 400, first), (len(log), first)]):
        (folder := tmp_path / str(number)).mkdir()
        (folder / "progress.jsonl").write_bytes(log[:size])
        if library:
            files.save(library, folder)
        resumed, rounds = learn(tasks, folder, rounds=2)
        assert (resumed, rounds[-1].number) == (last, 2)
        assert events(folder) == events(whole)


def test_changed_tasks_and_budgets_repeat_only_the_searches_that_may_differ(tmp_path):
    conflict = task((1, 2), (1, 3))
    tasks = [chain("s"), chain("st"), conflict, chain(3 * MOTIF), chain("s", id="twice")]
    learn(tasks, tmp_path, rounds=2)
    assert [each["status"] for each in events(tmp_path)].count("conflict") == 1
    assert learn(tasks[::-1], tmp_path, rounds=2)[1] == []
    learn(tasks, tmp_path, rounds=9)
    count = len(events(tmp_path))
    learn(tasks, tmp_path, rounds=1, max_work=WORK + 1)
    assert [each["status"] for each in events(tmp_path)[count:]] == ["conflict", "timeout"]
    _, (new,) = learn([*tasks[1:4], chain("f")], tmp_path, rounds=1, max_work=WORK + 1)
    assert (new.number, new.tasks, new.solved, len(events(tmp_path))) == (1, 4, 2, count + 3)


def test_it_starts_from_the_library_in_the_folder_and_keeps_the_other_files(tmp_path):
    files.save(LIBRARY, tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    tasks = [chain(2 * MOTIF + step) for step in "stfi"]
    library, (first,) = learn(tasks, tmp_path, rounds=1, domain=None)
    assert first.solved == 4
    assert "motif" in [function.name for function in library.functions]
    assert "motif" not in [each.name for each in first.new_functions]
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert "901" not in (tmp_path / "library.json").read_text()
    assert (tmp_path / "progress.jsonl").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("library.json", b'{"books": []}', "not a library"),
        ("library.json", files.encode(files.Library(domain="sygus")), "has a library for sygus"),
        ("progress.jsonl", b'{"done": 1}', "is not from `synthmill learn`"),
        ("progress.jsonl", b'{"synthmill learn":1}\n{}\n', "line 2 of"),
    ],
)
def test_a_file_that_is_in_the_way_is_left_as_it_is(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidTask, match=cause):
        learn([chain("s")], tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: content}


def test_a_file_is_no_folder(tmp_path):
    with pytest.raises(InvalidTask, match="is a file: name a folder"):
        learn([chain("s")], files.save(LIBRARY, tmp_path))


def test_two_runs_do_not_share_a_folder(tmp_path):
    other = Progress(tmp_path, tmp_path)
    with pytest.raises(InvalidTask, match="another run"):
        learn([chain("s")], tmp_path)
    other.close()


def test_a_program_that_fails_a_test_is_not_learned_from(tmp_path):
    wrong = chain("s") | {"tests": chain("t")["tests"]}
    assert learn([wrong, chain("t")], rounds=1)[0].weights == {"an input": 1, "triple": 1}
    with pytest.raises(InvalidTask, match="no task is solved"):
        learn([chain(3 * MOTIF)], tmp_path)
    assert not any(tmp_path.iterdir())


def test_programs_that_a_changed_language_no_longer_has_are_dropped(tmp_path):
    tasks = [chain("s"), chain("f")]
    learn(tasks, tmp_path, rounds=1)
    sums.define(sums.SOURCE.replace("def flip", "def flop"))
    assert learn(tasks, tmp_path, rounds=1)[0].weights.keys() == {"an input", "square", "flop"}


@pytest.mark.parametrize(
    ("tasks", "options", "cause"),
    [
        ([], {}, "no valid task"),
        ([task(("a b", "b"))], {"domain": None}, "text tasks can use no library"),
        ([task(([1], [1]))], {"domain": "intlists"}, "intlists tasks can use no library"),
        ([chain("s"), chain("t", domain="sums")], {"domain": None}, "1 functional, 1 sums"),
        ([chain("s")], {"domain": "other"}, "there is no domain"),
        ([chain("s")], {"max_work": 0}, "max_work"),
        ([chain("s")], {"rounds": 0}, "at least 1"),
        ([chain("s")], {"server": "a URL"}, "must be a client"),
    ],
)
def test_a_run_that_cannot_learn_says_why(tmp_path, tasks, options, cause):
    with pytest.raises(InvalidTask, match=cause):
        learn(tasks, tmp_path / "new", **options)
    assert not any(tmp_path.iterdir())


def test_invalid_tasks_and_those_of_another_domain_are_left_out_with_a_warning():
    tasks = [chain("s"), {"example": []}, task(("a", "b")), chain("t", domain="functional")]
    with pytest.warns(UserWarning, match="is left out") as caught:
        assert learn(tasks, rounds=1)[1][0].tasks == 1
    assert [str(each.message)[:6] for each in caught] == ["line 2", "line 3", "line 4"]


def test_list_tasks_that_name_no_domain_learn_for_functional():
    lists = [3, 9, 1, 4], [7, 2, 8], [5, 0, 6, 11, 2], [10, 4, 1, 13]
    ways = sum, max, min, len
    tasks = [task(*((x, way(sorted(x)[1:]) + way(x)) for x in lists)) for way in ways]
    library, rounds = learn(tasks, domain=None, rounds=1, max_work=200_000, network=True)
    assert (library.domain, library.operators) == ("functional", {})
    assert rounds[0].solved > 1


def sygus(constant, rules, is_logical):
    """Its answer is |x - y| + the constant."""
    term = f"(+ (ite (<= x y) (- y x) (- x y)) {constant})"
    rows = [(3, 9), (8, 2), (5, 5), (0, 7), (20, 4), (11, 12), (6, 1)]
    asked = [f"(= (f {x} {y}) {abs(x - y) + constant})" for x, y in rows]
    lines = [
        "(set-logic LIA)",
        f"(synth-fun f ((x Int) (y Int)) Int ((I Int) (B Bool)) ((I Int (x y {constant} {rules}"
        " (+ I I) (- I I) (ite B I I))) (B Bool ((<= I I)))))",
        "(declare-var x Int) (declare-var y Int)",
        *(f"(constraint {each})" for each in ([f"(= (f x y) {term})"] if is_logical else asked)),
    ]
    return {"source": "\n".join([*lines, "(check-synth)"])}


def test_sygus_problems_with_other_grammars_or_no_examples_learn_together():
    tasks = [sygus(n, "(* I I)" * (n % 2), is_logical=n == 3) for n in range(3, 10)]
    library, rounds = learn(tasks, domain=None, rounds=2, max_work=500_000, network=True)
    assert (library.domain, rounds[-1].solved) == ("sygus", len(tasks))
    assert "(ite (<= " in rounds[0].new_functions[0].definition


def test_a_function_that_only_a_later_one_calls_is_described_with_a_use():
    twice = Function("twice", (0,), Call("motif", (Call("motif", (parameter(0),)),)))
    frontier = load_frontier("sums", msgspec.convert(chain(2 * MOTIF), Task))
    functions = [*LIBRARY.functions, twice]
    program = inline(Call("twice", (Input(0),)), functions)
    found = describe_new(functions, (), {"a": frontier._replace(programs=(program,))})
    assert [each.use for each in found] == ["motif(motif(x))", "twice(x)"]
