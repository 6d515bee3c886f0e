"""Training a generator for a user's language, and using it."""

import json
import os
import runpy
import shutil
from itertools import islice
from random import Random

import pytest
import torch
from safetensors.torch import load_file

import synthmill
from synthmill import Call, Const, Input
from synthmill.models.generator.data import batches
from synthmill.models.generator.local import LocalGenerator
from synthmill.models.generator.network import Generator
from synthmill.models.generator.tasks import Source
from synthmill.models.generator.training import train_generator
from synthmill.models.weights import BadWeights
from synthmill.search.core.networks import generator_model
from synthmill.search.decoding.encoding import Encoded, encode
from synthmill.search.program.errors import InvalidTask
from tests.domains.custom.making import add, language, own_registry  # noqa: F401
from tests.helpers import ROOT, as_lines, cli, from_lines, task
from tests.plug_ins import install, on_path, write_plug_ins

LISTS = """
from collections.abc import Callable
from typing import Literal
import synthmill

lists = synthmill.Language("lists")

@lists.operator(infix="+")
def both(start: list[int], end: list[int]) -> list[int]:
    return start + end

@lists.operator
def take(numbers: list[int], count: Literal[1, 2]) -> list[int]:
    return numbers[:count]

@lists.operator
def reverse(numbers: list[int]) -> list[int]:
    return numbers[::-1]

@lists.operator
def total(numbers: list[int]) -> int:
    return sum(numbers)

@lists.operator
def each(change: Callable[[int], int], numbers: list[int]) -> list[int]:
    return list(map(change, numbers))
"""
ROWS = [4, 9, 2], [8, 1, 6, 3], [6, 2]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """It has the plug-in, and under `models` a generator that was trained for a few steps."""
    write_plug_ins(folder := tmp_path_factory.mktemp("site"), {"lists": LISTS})
    flags = "--domain", "lists", "-o", folder / "models", "--steps", 6
    done = cli("train", "generator", *flags, env=os.environ | on_path(folder))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["training"]["steps"] == 6
    return folder


@pytest.fixture
def lists(site):
    return runpy.run_path(site / "lists.py")["lists"]


@pytest.mark.slow
def test_a_trained_generator_solves_tasks_of_each_type_with_no_torch(site, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError")
    tasks = [task(*((x, f(x)) for x in ROWS)) for f in (lambda x: x[::-1] + x[:1] + x, sum)]
    flags = (
        "--domain",
        "lists",
        "--strategy",
        "beam",
        "--models",
        site / "models",
        "--stop",
        "first",
    )
    env = os.environ | on_path(f"{site}{os.pathsep}{tmp_path}")
    done = cli("solve", "-", *flags, "--jobs", 1, "--timeout", 120, input=as_lines(tasks), env=env)
    results = from_lines(done.stdout)
    assert [result["status"] for result in results] == ["solved"] * 2, done.stderr
    card = json.loads((site / "models/lists-generator/card.json").read_text())
    assert results[0]["settings"]["model"] == card["version"]


@pytest.mark.slow
def test_training_goes_on_from_its_checkpoint_for_the_same_language_only(site, lists, tmp_path):
    folder = shutil.copytree(site / "models", tmp_path / "models")
    train_generator(lists, folder, 0, 12, 1)
    _, first, second = (folder / "lists-generator/curve.csv").read_text().splitlines()
    (early, _, before, _), (late, _, after, _) = first.split(","), second.split(",")
    assert (early, late) == ("6", "12")
    assert float(after) < float(before)
    assert train_generator(lists, folder, 0, 5, 1).training.steps == 12
    (folder / "lists-generator/optimizers.pt").write_text("cut short")
    with pytest.raises(BadWeights, match=r"optimizers\.pt is damaged"):
        train_generator(lists, folder, 0, 13, 1)
    lists.operator(add)
    with pytest.raises(BadWeights, match="is for other operators"):
        train_generator(lists, folder, 0, 13, 1)


@pytest.mark.slow
def test_a_beam_gives_a_program_the_probability_that_training_does(site, lists):
    """So the exported network, and the contexts that a beam builds, are those of training."""
    source, own = Source(lists), LocalGenerator(generator_model("lists", site / "models"))
    network = Generator(len(source.names))
    network.load_state_dict(load_file(site / "models/lists-generator/weights.safetensors"))
    drawn = (each for each in source.tasks(Random(0)) if each.vocabulary.start != "integer")
    first = next(drawn)
    batch = next(batches(iter([first, *islice(drawn, 9)]), lists.write, 8))
    memory = network.encoder(*map(torch.from_numpy, batch.encoded))
    told, places = torch.from_numpy(batch.contexts), torch.from_numpy(batch.places)
    scores = network.decoder(memory, told, places, batch.steps)
    chances = scores.masked_fill(~torch.from_numpy(batch.allowed), -torch.inf).softmax(1)
    compared = 0
    for lesson in range(8):
        rows = (batch.places // batch.steps == lesson).nonzero()[0]
        examples = Encoded(*(each[lesson : lesson + 1] for each in batch.encoded))
        written = dict(own.beam(examples, first.vocabulary.syntax, 300, lambda _: None))
        if chance := written.get(tuple(batch.tokens[rows])):
            compared += 1
            assert chance == pytest.approx(chances[rows, batch.tokens[rows]].prod().item(), 0.01)
    assert compared >= 4


def test_a_missing_or_damaged_generator_is_named(site, lists, tmp_path, monkeypatch):
    asked = task(([1], [1]), domain="lists", strategy="beam")
    monkeypatch.setenv("SYNTHMILL_MODELS", "")
    assert "there is no generator for lists: run" in synthmill.solve_task(asked)["message"]
    lists.use_generator(folder := shutil.copytree(site / "models", tmp_path / "models"))
    (folder / "lists-generator/decoder.onnx").write_text("cut short")
    message = synthmill.solve_task(asked)["message"]
    assert "damaged" in message
    assert "`synthmill train generator --domain lists -o" in message


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (lambda _: 1 / 0, "failed: ZeroDivisionError"),
        (lambda _: ([1, 2], Input(0)), "a list of tuples and an expression"),
        (lambda _: ([("a",)], Input(0)), "rows that fit a task_type"),
        (lambda _: ([(1,)], Call("add", (Input(0), Const(7)))), "only listed constants"),
        (lambda _: ([(1,)], Call("add", (Input(0),))), "well-typed"),
    ],
)
def test_a_faulty_sampler_is_named(sample, cause):
    own = language(add)
    own.sampler(sample)
    with pytest.raises(InvalidTask, match=cause):
        Source(own)


def test_a_language_whose_programs_ignore_their_inputs_is_refused():
    def zero(text: str) -> int:
        return 0

    own = language(zero)
    own.task_type(str, gives=int)
    with pytest.raises(InvalidTask, match="nothing that depends on their inputs"):
        Source(own)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("generator", "needs --domain"),
        ("generator --domain text", "a generator is for a plug-in's"),
        ("generator --domain own --steps 1 --minutes 1", "can't go with --steps"),
    ],
)
def test_the_command_refuses_what_it_cannot_train(flags, cause, tmp_path):
    done = cli("train", *flags.split(), cwd=tmp_path)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not list(tmp_path.iterdir())


@pytest.fixture
def robustfill():
    return runpy.run_path(ROOT / "examples/robustfill/robustfill.py")


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("substr(x, 2, -3)", "b 12,CD a"),
        ('substr(x, 3, 3) + substr(x, -100, 2) + const(";")', "Ab;"),
        ('get_span(x, "NUMBER", 1, "END", " ", -1, "START")', ",CD"),
        ('get_token(x, "WORD", -2) + get_token(x, "NUMBER", 3)', "CD"),
        ('get_upto(x, ",") + get_from(x, "DIGIT") + get_from(x, "#")', "Ab 12,2,CD ab3"),
        ('to_case(replace(x, " ", "."), "PROPER")', "Ab.12,cd.ab3"),
        ('get_first(x, "WORD", 2) + get_first(x, "DIGIT", -1) + get_all(x, "LOWER")', "AbCD12bab"),
        ('substitute(x, "CHAR", -2, "?")', "A? 12,CD ab3"),
        ('trim(remove_all(remove(x, "PROP_CASE", 1), "NUMBER"))', ",CD ab"),
        ('substitute_all(x, "ALPHANUM", "x")', "x x,x x"),
    ],
)
def test_robustfills_operators(robustfill, program, expected):
    asked = task(("Ab 12,CD ab3", expected), domain="robustfill", sketch=program, timeout=120)
    assert synthmill.solve_task(asked)["status"] == "solved"


def test_each_piece_is_learned_from_what_is_left_of_the_output(robustfill):
    own, x = language(robustfill["concat"], robustfill["trim"]), Input(0)
    own.sampler(lambda _: ([(" a",), ("b ",), ("c",)], Call("concat", (Call("trim", (x,)), x))))
    batch = next(batches(Source(own).tasks(Random(0)), own.write, 2))
    expected = encode([[" a", "b ", "c"]] * 2, [[" a", "b ", "c"], ["a a", "bb ", "cc"]])
    assert (batch.encoded.features == expected.features).all()
    assert batch.places.tolist() == [0, 2, 3]


@pytest.mark.slow
def test_robustfill_installs_with_weights_that_solve_long_tasks(robustfill, tmp_path):
    install(ROOT / "examples/robustfill", tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 15e6
    random, tasks = Random("test"), []
    while len(tasks) < 10:
        rows, program = robustfill["random_task"](random)
        if repr(program).count("concat") >= 3:
            run = robustfill["robustfill"].evaluator(program)
            tasks.append(task(*((row, run(row)) for row in rows), domain="robustfill"))
    flags = "--jobs", 1, "--max-work", 1_000_000, "--stop", "first"
    done = cli("solve", "-", *flags, input=as_lines(tasks), env=os.environ | on_path(tmp_path))
    results = from_lines(done.stdout)
    assert {result["settings"]["strategy"] for result in results} == {"beam"}
    assert sum(result["status"] == "solved" for result in results) >= 6
