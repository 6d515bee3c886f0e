"""Tasks that are too hard without a sketch, and sketches with constant holes."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple

from bench.command import Json, example
from bench.sygus import is_right, run

_TIMEOUT = 10


class Sketched(NamedTuple):
    domain: str
    sketch: str
    function: Callable[[Any], Any]
    draw: Callable[[Random], Any]

    def task(self) -> Json:
        random = Random(0)
        rows = [example(x := self.draw(random), output=self.function(x)) for _ in range(28)]
        return {"examples": rows[:8], "tests": rows[8:]}


def _numbers(random: Random) -> list[int]:
    return [random.randint(-30, 60) for _ in range(random.randint(5, 10))]


def _rows(random: Random) -> list[list[int]]:
    return [random.sample(range(50), random.randint(2, 5)) for _ in range(random.randint(2, 4))]


def _readings(random: Random) -> str:
    return ";".join(
        f"{random.randint(1, 28)}/{random.randint(1, 12)}/20{random.randint(10, 30)} "
        f"{random.randint(100, 9999) / 10}"
        for _ in range(random.randint(8, 14))
    )


def _in_centimetres(text: str) -> str:
    def one(day: str, month: str, year: str, inches: str) -> str:
        return f"{year}-{month:0>2}-{day:0>2}={round(float(inches) * 10) * 254 / 1000:.3f}"

    return " ".join(one(*item.replace(" ", "/").split("/")) for item in text.split(";"))


def _pipeline(xs: list[int]) -> list[int]:
    odd = sorted(n * 3 for n in xs if n % 2)
    totals = [n // 4 for n in accumulate(odd)]
    return list(accumulate([a * b - 1 for a, b in zip(totals, odd[::-1], strict=True)], max))


SKETCHED = {
    "dates and lengths in a list": Sketched(
        "text",
        'join(items(x, ??), " ", item -> ?? + "=" + format_number(multiply(??, ??), "0.000"))',
        _in_centimetres,
        _readings,
    ),
    "a pipeline of nine statements": Sketched(
        "intlists",
        "v = sort(map(??, filter(??, x))); "
        "scan(??, map(n -> n - 1, zip_with(??, map(??, scan((a, b) -> a + b, v)), reverse(v))))",
        _pipeline,
        _numbers,
    ),
    "a scale and an offset": Sketched(
        "intlists",
        "map(n -> n * ?? + ??, filter(??, x))",
        lambda xs: [n * 37 + 1250 for n in xs if n > 0],
        _numbers,
    ),
    "a tariff for each row": Sketched(
        "functional",
        "map(row -> sum(map(a -> max(a, ??), row)) * ?? + ??, x)",
        lambda rows: [sum(max(n, 15) for n in row) * 23 + 499 for row in rows],
        _rows,
    ),
    "each row's squares over its least": Sketched(
        "functional",
        "map(row -> sum(map(a -> square(??), filter(??, row))), x)",
        lambda rows: [sum((n - min(row)) ** 2 for n in row if n != max(row)) for row in rows],
        _rows,
    ),
    "a hash": Sketched(
        "functional",
        "foldl((acc, a) -> (acc * ??const + a) % 65521, ??const, x)",
        lambda xs: list(accumulate(xs, lambda acc, a: (acc * 31 + a) % 65521, initial=7))[-1],
        _numbers,
    ),
}
_WORD = "(_ BitVec 32)"
_A, _B = 0x9E3779B1, 0x7F4A7C15
CONSTANTS: dict[str, Callable[[int], int]] = {
    "(bvadd (bvmul x ??) ??)": lambda x: x * _A + _B,
    "(bvmul (bvxor x ??) ??)": lambda x: (x ^ _A) * _B,
    "(bvor (bvand x ??) ??)": lambda x: x & _A | _B,
    "(bvxor (bvlshr (bvadd x ??) #x00000003) ??)": lambda x: (x + _A) % 2**32 >> 3 ^ _B,
    "(bvsub ((_ rotate_left 7) (bvxor x ??)) ??)": lambda x: ((x ^ _A) * (2**32 + 1) >> 25) - _B,
    "(bvxor (bvlshr (bvmul x ??) #x00000010) ??)": lambda x: x * _A % 2**32 >> 16 ^ _B,
}


def with_and_without() -> Iterator[str]:
    """Eight examples and 20 tests each, with a timeout of 10 s."""
    for name, each in SKETCHED.items():
        results = [
            run(each.domain, each.task() | s, _TIMEOUT) for s in ({}, {"sketch": each.sketch})
        ]
        said = [f"{r.status}{', right' * is_right(r)} in {r.stats.seconds:.2f} s" for r in results]
        yield f"{each.domain}, {name}: {said[0]} without, and {said[1]} with a sketch"


def from_examples(function: Callable[[int], int], count: int = 20) -> str:
    random = Random(0)
    words = [random.getrandbits(32) for _ in range(count)]
    examples = (f"(constraint (= (f #x{x:08x}) #x{function(x) % 2**32:08x}))" for x in words)
    return f"(synth-fun f ((x {_WORD})) {_WORD}) {' '.join(examples)} (check-synth)"


def from_a_formula(sketch: str) -> str:
    term = sketch.replace("??", f"#x{_A:08x}", 1).replace("??", f"#x{_B:08x}")
    heading = f"(synth-fun f ((x {_WORD})) {_WORD})\n(declare-var x {_WORD})"
    return f"{heading}\n(constraint (= (f x) {term}))\n(check-synth)"


def constant_holes() -> Iterator[str]:
    """Two 32-bit constants, from 20 examples and from a formula."""
    for sketch, function in CONSTANTS.items():
        sources = from_examples(function), from_a_formula(sketch)
        results = [run("sygus", {"source": s, "sketch": sketch}, _TIMEOUT) for s in sources]
        said = (f"{r.status} in {r.stats.seconds:.2f} s" for r in results)
        sizes = [program.cost for result in results for program in result.programs]
        yield f"{sketch}: {', '.join(said)}, at sizes {sizes}"
