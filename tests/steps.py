"""A small plug-in, with tasks that share a motif and a library that has it."""

from contextlib import contextmanager
from random import Random

from deploy.local.servers import eventually
from synthmill.models.library.files import Library
from synthmill.search.library.functions import Function, parameter
from synthmill.search.program.expression import Call
from tests.helpers import task
from tests.plug_ins import on_path, write_plug_ins

# Each process that imports it leaves a file beside it. While a file `hold` is there, each one that
# calls an operator leaves another, and waits. With a file `grow`, it takes memory. Its network
# is trained on few dreams, since all of them take several seconds.
PLUG_IN = """
import functools, os, pathlib, time, synthmill
from synthmill.models.library import recognition
steps, here = synthmill.Language("steps"), pathlib.Path(__file__).parent
(here / f"imported-{os.getpid()}").touch()
held = []
recognition.train = functools.partial(recognition.train, count=300)

@steps.operator
def up(x: int) -> int:
    while os.path.exists(f"{here}/hold"):
        (here / f"held-{os.getpid()}").touch()
        held.append(b"x" * 2**24 * (here / "grow").exists())
        time.sleep(0.02)
    return (x + 1) % 10007

@steps.operator
def double(x: int) -> int:
    return 2 * x % 10007

@steps.operator
def square(x: int) -> int:
    return x * x % 10007

@steps.operator
def cube(x: int) -> int:
    return x**3 % 10007
"""
OPERATORS = {
    "up": lambda x: x + 1,
    "double": lambda x: 2 * x,
    "square": lambda x: x * x,
    "cube": lambda x: x**3,
}
MOTIF = ["up", "square", "up", "cube"]


def install(site):
    """Returns the variables under which a command finds the plug-in."""
    site.mkdir(exist_ok=True)
    write_plug_ins(site, {"steps": PLUG_IN})
    return on_path(site)


@contextmanager
def holding(site):
    """Within this block, no operator returns."""
    for path in site.glob("held-*"):  # Those of an earlier block.
        path.unlink()
    (site / "hold").touch()
    try:
        yield lambda: eventually(lambda: any(site.glob("held-*")))
    finally:
        (site / "hold").unlink()


def steps_task(names, **fields):
    def run(x):
        for name in names:
            x = OPERATORS[name](x) % 10007
        return x

    return task(*((x, run(x)) for x in (2, 5, 11, 40)), domain="steps", **fields)


def motif_tasks(count, motifs):
    """Each has the motif so many times, and one more operator."""
    random = Random(motifs)
    parts = ([[random.choice([*OPERATORS])], *[MOTIF] * motifs] for _ in range(count))
    shuffled = (random.sample(own, len(own)) for own in parts)
    return [steps_task([name for part in own for name in part]) for own in shuffled]


def motif_library(name="motif", names=MOTIF, **fields):
    body = parameter(0)
    for operator in names:
        body = Call(operator, (body,))
    return Library(domain="steps", functions=(Function(name, (0,), body),), **fields)
