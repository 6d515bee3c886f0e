"""Random tasks of each kind that a team shares. A seed gives one, and some take many seconds."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from bench import reshaping, sygus_problems, table_jobs
from bench.command import Json, example

# A language with no inverses, whose operators are opaque to the search.
PLUG_IN = """
import synthmill
digits = synthmill.Language("digits", constants=[2, 3])

@digits.operator(commutative=True)
def add(a: int, b: int) -> int:
    return a + b

@digits.operator
def subtract(a: int, b: int) -> int:
    return a - b

@digits.operator(commutative=True)
def multiply(a: int, b: int) -> int:
    return a * b

@digits.operator
def divide(a: int, b: int) -> int:
    return a // b

@digits.operator
def digit_sum(a: int) -> int:
    return sum(map(int, str(abs(a))))
"""


def _formula(random: Random, leaves: Sequence[str], calls: int) -> str:
    if not calls:
        return random.choice(leaves)
    left = random.randrange(calls)
    a, b = (_formula(random, leaves, own) for own in (left, calls - 1 - left))
    return f"({a} {random.choice(['+', '-', '*', '//'])} {b})"


def _from_python(write: Callable[[], str], draw: Callable[[], Sequence[Any]]) -> Json:
    """Examples and tests of the first lambda that is written whose outputs vary."""
    while True:
        function, rows = eval(write()), [draw() for _ in range(20)]
        try:
            examples = [example(*row, output=function(*row)) for row in rows]
        except ZeroDivisionError:
            continue
        if len({str(each["output"]) for each in examples[:8]}) > 6:
            return {"examples": examples[:8], "tests": examples[8:]}


def sygus(random: Random) -> Json:
    family = sygus_problems.FAMILIES["bit-vectors"]._replace(sizes=range(20, 28))
    return next(sygus_problems.problems(family, random.randrange(10**6)))


def sygus_proof(random: Random) -> Json:
    family = sygus_problems.FAMILIES[random.choice(["bit-vectors", "integers", "strings"])]
    problems = sygus_problems.problems(
        family._replace(sizes=range(12, 16)), random.randrange(10**6)
    )
    return next(problems) | {"stop": "optimal"}


def _on_lists(random: Random, frame: str, calls: int) -> Json:
    def write() -> str:
        value = _formula(random, "aaa23", calls)
        test = random.choice(["a % 2", "a > 0", "a < xs[0]", "a > xs[-1]", "a % 3 == 0"])
        return f"lambda xs: {frame.format(f'{value} for a in xs if {test}')}"

    def draw() -> list[list[int]]:
        return [[random.randint(-30, 60) for _ in range(random.randint(5, 9))]]

    return _from_python(write, draw) | {"domain": "functional"}


def functional(random: Random) -> Json:
    return _on_lists(random, random.choice(["sum({})", "sorted({})", "[{}]"]), 3)


def sketch(random: Random) -> Json:
    return _on_lists(random, "sum({})", 2) | {"sketch": "sum(map(a -> ??, filter(a -> ??, x)))"}


def plug_in(random: Random) -> Json:
    return {"domain": "digits"} | _from_python(
        lambda: f"lambda a, b: {_formula(random, 'aaabbb23', 5)}",
        lambda: [random.randint(10, 999) for _ in "ab"],
    )


def tables(random: Random) -> Json:
    key = random.choice(["country", "segment", "category", "product", "name"])
    value = random.choice(["qty", "amount", "price", "qty * price"])
    total = f"{random.choice(['sum', 'max', 'avg'])}({value})"
    test, constant = random.choice([("status = 'paid'", '"paid"'), ("qty > 2", 2), ("true", "")])
    job = f"""-- job{random.randrange(10**6)} {{"constants": [{constant}]}}
select {key}, {total} total{random.choice(["", ", count(*) n"])}
from orders join customers using (customer_id) join products using (product_id)
where {test} group by {key}
"""
    (case,) = table_jobs.build(table_jobs.TABLES, {"sql": job}, {})
    return reshaping.task_of(case)


# The first seeds whose tasks end by themselves after about 5 to 13 s on one process.
SEEDS = {
    sygus: (2, 25, 29),
    sygus_proof: (17,),
    functional: (11, 15, 28),
    tables: (0, 70, 89),
    sketch: (10, 17, 20),
    plug_in: (0, 1, 4),
}
