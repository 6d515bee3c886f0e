"""Writes tasks for the language of grids, as JSON lines.

A motif is a random program of three operators. A task applies from one to three motifs in turn,
and half of the tasks have one more operator somewhere. Its id is its family, which names its
motifs, then a slash and a number.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice
from random import Random
from typing import Any

import grids
from grids import COLOURS, Grid

Program = Callable[[Grid], Grid]

# For each operator, how many grids and how many colours it takes.
OPERATORS = {
    **dict.fromkeys([grids.flip, grids.mirror, grids.turn, grids.roll, grids.fall], (1, 0)),
    **dict.fromkeys([grids.top_half, grids.left_half, grids.squeeze, grids.stretch], (1, 0)),
    **dict.fromkeys([grids.beside, grids.above, grids.overlay], (2, 0)),
    grids.frame: (1, 1),
    grids.recolour: (1, 2),
}
EXAMPLES, TESTS = 4, 2


def random_grid(random: Random) -> Grid:
    height, width = random.randint(3, 5), random.randint(3, 5)
    return [random.choices(COLOURS, (3, 1, 1, 1), k=width) for _ in range(height)]


def random_program(random: Random, operators: int) -> Program:
    if not operators:
        return lambda grid: grid
    operator, (arity, colours) = random.choice(list(OPERATORS.items()))
    first = random.randrange(operators)
    sizes = [operators - 1] if arity == 1 else [first, operators - 1 - first]
    args = [random_program(random, size) for size in sizes]
    constants = random.sample(COLOURS, colours)
    return lambda grid: grids.checked(operator(*(arg(grid) for arg in args), *constants))


def outputs_of(steps: Sequence[Program], inputs: Sequence[Grid]) -> list[Grid] | None:
    """Returns None unless each input has an output of its own, and some output is a change."""
    try:
        outputs = [reduce(lambda grid, step: step(grid), steps, each) for each in inputs]
    except (TypeError, ValueError):
        return None
    return outputs if outputs != inputs and len(set(map(str, outputs))) == len(inputs) else None


def random_motifs(random: Random, count: int) -> list[Program]:
    """No motif does what another does, or what a single operator does."""
    inputs = [random_grid(random) for _ in range(EXAMPLES)]
    seen = [None, *(outputs_of([random_program(random, 1)], inputs) for _ in range(1000))]
    motifs: list[Program] = []
    while len(motifs) < count:
        if (outputs := outputs_of([motif := random_program(random, 3)], inputs)) not in seen:
            seen.append(outputs)
            motifs.append(motif)
    return motifs


def tasks(seed: int, motif_count: int) -> Iterator[dict[str, Any]]:
    """With no motifs, each task is a random program, in a family of its own."""
    random, number = Random(seed), 0
    motifs = random_motifs(random, motif_count)
    while True:
        if motifs:
            chosen = random.choices(range(motif_count), k=random.randint(1, 3))
            family = "motifs-" + "-".join(str(each + 1) for each in sorted(set(chosen)))
            steps = [motifs[each] for each in chosen]
            steps.insert(random.randint(0, len(steps)), random_program(random, random.randrange(2)))
        else:
            family, steps = f"random-{number + 1}", [random_program(random, random.randint(2, 6))]
        inputs = [random_grid(random) for _ in range(EXAMPLES + TESTS)]
        if outputs := outputs_of(steps, inputs):
            number += 1
            rows = [{"inputs": [x], "output": y} for x, y in zip(inputs, outputs, strict=True)]
            yield {
                "id": f"{family}/{number}",
                "domain": "grids",
                "examples": rows[:EXAMPLES],
                "tests": rows[EXAMPLES:],
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="how many tasks (default: 200)")
    parser.add_argument("--seed", type=int, default=0, help="it chooses the motifs and the tasks")
    parser.add_argument(
        "--motifs",
        type=int,
        default=8,
        help="how many motifs, up to 100 (default: 8). With 0, the tasks have nothing in common",
    )
    options = parser.parse_args()
    if options.count < 0 or not 0 <= options.motifs <= 100:
        parser.error("--count is 0 or more, and --motifs is from 0 to 100")
    for task in islice(tasks(options.seed, options.motifs), options.count):
        print(json.dumps(task))


if __name__ == "__main__":
    main()
