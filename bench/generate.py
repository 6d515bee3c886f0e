"""Seeded tasks and rows."""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from string import ascii_lowercase

from bench.command import Json, example
from synthmill.domains.intlists import INTLISTS
from synthmill.domains.intlists.space import magnitude
from synthmill.domains.intlists.statements import KINDS, Statement, to_expr
from synthmill.search.program.expression import NO_OUTPUT


def word(random: Random) -> str:
    return "".join(random.choices(ascii_lowercase, k=random.randint(3, 9)))


def name(random: Random) -> Json:
    first, last = word(random).title(), word(random).title()
    return example(f"{first} {last}", output=f"{last}, {first}")


def day(random: Random) -> date:
    return date(1700, 1, 1) + timedelta(random.randrange(250_000))


def small_task(random: Random) -> Json:
    return {"examples": [name(random)], "inputs": [name(random)["inputs"] for _ in range(3)]}


def small_tasks(count: int) -> Iterator[Json]:
    random = Random(0)
    return (small_task(random) for _ in range(count))


def text_cases() -> list[Json]:
    with Path(__file__).with_name("text_tasks.jsonl").open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def mixed_tasks(count: int) -> Iterator[Json]:
    """The text benchmark's tasks in turn, with 1 to 3 random rows as examples and 4 as inputs."""
    random = Random(0)
    for case in islice(cycle(text_cases()), count):
        rows, shown = random.sample(case["rows"], len(case["rows"])), random.randint(1, 3)
        yield {"examples": rows[:shown], "inputs": [row["inputs"] for row in rows[shown:][:4]]}


def log_line(random: Random, length: int) -> Json:
    """The value of a key that stands anywhere among others."""
    user, parts = word(random), []
    while sum(map(len, parts)) + len(parts) < length:
        key, value = word(random), word(random)
        forms = f"{key}={value}", f"{key}={random.randrange(10**5)}", f"/{key}/{value}.txt", key
        parts.append(random.choice(forms))
    parts.insert(random.randrange(len(parts)), f"user={user}")
    return example("2025-03-14 09:26:53 INFO " + " ".join(parts), output=user)


def list_task(random: Random, length: int) -> Json:
    """Five examples of a random chain of statements. A shorter program may fit them too."""
    kinds = [i for i, kind in enumerate(KINDS) if kind.gives_list and all(kind.takes_lists)]
    while True:
        inputs = random.randint(1, 2)
        program = []
        for newest in range(inputs - 1, inputs - 1 + length):
            kind = random.choice(kinds)
            args = [newest, random.randint(0, newest)][: len(KINDS[kind].takes_lists)]
            program.append(Statement(kind, tuple(random.sample(args, len(args)))))
        rows = [tuple(_numbers(random, 3, 7, 20) for _ in range(inputs)) for _ in range(5)]
        if examples := _examples(program, rows, 10**4):
            return {"domain": "intlists", "examples": examples}


def branching_task(random: Random, length: int, longest: int = 7, largest: int = 20) -> Json:
    """Five examples and five tests of a program of any shape. No training data is from here."""
    while True:
        inputs = random.randint(1, 2)
        program = _without_dead_code(random, inputs, length)
        for _ in range(3):
            numbers = partial(_numbers, random, 3, longest, largest)
            rows = [tuple(numbers() for _ in range(inputs)) for _ in range(10)]
            if examples := _examples(program, rows, 10**6):
                return {"domain": "intlists", "examples": examples[:5], "tests": examples[5:]}


def _without_dead_code(random: Random, inputs: int, length: int) -> list[Statement]:
    """Statements are drawn evenly, until one of them rests on `length`, itself included."""
    while True:
        is_list, drawn, needs = [True] * inputs, {}, [set() for _ in range(inputs)]
        while len(drawn) < 3 * length:
            index, kind = random.choice(list(enumerate(KINDS)))
            typed = [[v for v, t in enumerate(is_list) if t == k] for k in kind.takes_lists]
            if not all(typed):
                continue
            args, new = tuple(random.choice(each[-length:]) for each in typed), len(is_list)
            drawn[new] = index, args
            is_list.append(kind.gives_list)
            needs.append({new}.union(*(needs[arg] for arg in args)))
            if len(needs[new]) == length:
                names = [*range(inputs), *sorted(needs[new])]
                kept = (drawn[variable] for variable in names[inputs:])
                return [Statement(i, tuple(map(names.index, args))) for i, args in kept]


def _examples(program: list[Statement], rows: list[tuple], limit: int) -> list[Json] | None:
    outputs = INTLISTS.term(to_expr(program, len(rows[0])), rows).values
    if all(output is not NO_OUTPUT and 0 < magnitude(output) < limit for output in outputs):
        return [example(*row, output=output) for row, output in zip(rows, outputs, strict=True)]
    return None


def _numbers(random: Random, shortest: int, longest: int, largest: int) -> list[int]:
    return [random.randint(-largest, largest) for _ in range(random.randint(shortest, longest))]
