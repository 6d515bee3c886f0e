"""A small language whose tasks share a motif, as a plug-in's source and in this process."""

from itertools import product

from synthmill import Call, Const
from synthmill.models.library.files import Library
from synthmill.search.library.functions import Function, parameter
from tests.helpers import task
from tests.plug_ins import on_path, write_plug_ins

SOURCE = """
import synthmill

sums = synthmill.Language("sums", constants=[1])

@sums.operator()
def add(a: int, b: int) -> int:
    return a + b

@sums.operator()
def square(a: int) -> int:
    return a * a % 10_007

@sums.operator()
def triple(a: int) -> int:
    return 3 * a % 10_007

@sums.operator()
def flip(a: int) -> int:
    return a ^ 21
"""
STEPS = {
    "s": lambda a: a * a % 10_007,
    "t": lambda a: 3 * a % 10_007,
    "f": lambda a: a ^ 21,
    "i": lambda a: a + 1,
}
MOTIF = "sift"  # Each letter is a step.
BODY = Call("triple", (Call("flip", (Call("add", (Call("square", (parameter(0),)), Const(1))),)),))
LIBRARY = Library(
    domain="sums",
    operators={"flip": "(integer) -> integer"},
    functions=(Function("motif", (0,), BODY),),
    weights={"motif": 50, "an input": 50},
)
WORK = 60_000  # It is enough for the motif and one more step.


def define(source=SOURCE):
    exec(source, names := {})
    return names["sums"]


def install(folder, monkeypatch, source=SOURCE):
    write_plug_ins(folder, {"sums": source})
    monkeypatch.setenv("PYTHONPATH", on_path(folder)["PYTHONPATH"])


def chain(steps, **fields):
    """A task that takes these steps in turn. It names no domain."""

    def output(value):
        for step in steps:
            value = STEPS[step](value)
        return value

    examples = task(*((x, output(x)) for x in (2, 7, 30, 111, 512, 901)))["examples"]
    return {"id": steps, "examples": examples[:4], "tests": examples[4:], **fields}


def lessons():
    """The last few are out of reach until the motif is learned."""
    easy = [MOTIF, *(order for step in STEPS for order in (step + MOTIF, MOTIF + step))]
    hard = [MOTIF + "".join(steps) + MOTIF for steps in product("sf", repeat=1)]
    return list(map(chain, easy + hard))
