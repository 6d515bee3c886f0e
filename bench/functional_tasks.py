"""Tasks on lists and trees, written by a model as Python functions, with random inputs."""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import accumulate, dropwhile, groupby, pairwise, takewhile
from math import prod
from random import Random
from typing import Any

from bench.command import Json, example

SHOWN, HELD_OUT = 5, 10
_WORDS = "ash", "elm", "fir", "oak", "yew"


def _numbers(random: Random, least: int = 2, most: int = 7) -> list[int]:
    return [random.randint(-9, 20) for _ in range(random.randint(least, most))]


def _tree(random: Random, label: Callable[[], Any], depth: int = 3) -> Json:
    count = random.choice([0, 1, 2, 2, 3]) if depth else 0
    return _node(label(), [_tree(random, label, random.randrange(depth)) for _ in range(count)])


def _node(value: Any, children: list[Json]) -> Json:
    return {"value": value, "children": children}


def _fold(step: Callable[[Any, list[Any]], Any], tree: Json) -> Any:
    return step(tree["value"], [_fold(step, child) for child in tree["children"]])


def _labels(tree: Json) -> list[Any]:
    return _fold(lambda value, lists: [value, *_joined(lists)], tree)


def _joined(lists: list[list[Any]]) -> list[Any]:
    return [item for items in lists for item in items]


# A function's parameters are named for the values that they get.
_DRAWS: dict[str, Callable[[Random], Any]] = {
    "xs": _numbers,
    "ys": _numbers,
    "ds": lambda r: [r.randint(0, 4) for _ in range(r.randint(3, 8))],
    "k": lambda r: r.randint(1, 4),
    "n": lambda r: r.randint(-5, 15),
    "m": lambda r: r.randint(-5, 15),
    "rows": lambda r: [_numbers(r, 1, 4) for _ in range(r.randint(1, 4))],
    "ragged": lambda r: [_numbers(r, 0, 3) for _ in range(r.randint(2, 5))],
    "words": lambda r: r.choices(_WORDS, k=r.randint(2, 6)),
    "word": lambda r: r.choice(_WORDS),
    "scores": lambda r: [[word, r.randint(0, 30)] for word in r.sample(_WORDS, r.randint(3, 5))],
    "t": lambda r: _tree(r, lambda: r.randint(0, 20)),
    "lists": lambda r: _tree(r, lambda: _numbers(r, 1, 3), 2),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "affine": lambda xs, n, m: [a * n - m for a in xs],
    "cube plus one": lambda xs: [a**3 + 1 for a in xs],
    "clamp": lambda xs: [min(max(a, 0), 10) for a in xs],
    "gaps to the top": lambda xs: [max(xs) - a for a in xs],
    "double the odd": lambda xs: [2 * a if a % 2 else a for a in xs],
    "zero the large": lambda xs, n: [0 if a > n else a for a in xs],
    "last digits": lambda xs: [a * a % 10 for a in xs],
    "times place": lambda xs: [a * i for i, a in enumerate(xs)],
    "ranks": lambda xs: [sum(b < a for b in xs) for a in xs],
    "frequencies": lambda ds: [ds.count(a) for a in ds],
    "add 37": lambda xs: [a + 37 for a in xs],
    "above the mean": lambda xs: [a for a in xs if a * len(xs) > sum(xs)],
    "above 12": lambda xs: [a for a in xs if a > 12],
    "outside": lambda xs: [a for a in xs if a < 0 or a > 10],
    "singles": lambda ds: [a for a in ds if ds.count(a) == 1],
    "not in": lambda ds, xs: [a for a in ds if a not in xs],
    "without the ends": lambda xs: [a for a in xs if a not in (min(xs), max(xs))],
    "squares of the positive": lambda xs: [a * a for a in xs if a > 0],
    "halves of the even": lambda xs: [a // 2 + 1 for a in xs if a % 2 == 0],
    "sum of squares": lambda xs: sum(a * a for a in xs),
    "squared error": lambda xs, n: sum((a - n) ** 2 for a in xs),
    "sum of the odd": lambda xs: sum(a for a in xs if a % 2),
    "count in range": lambda xs, n: sum(0 < a < n for a in xs),
    "second largest": lambda xs: sorted(xs)[-2],
    "mean": lambda xs: sum(xs) // len(xs),
    "spread": lambda xs, ys: max(xs) - min(ys) + 1,
    "digits": lambda ds: reduce(lambda acc, a: 10 * acc + a, ds),
    "alternating sum": lambda xs: sum(xs[::2]) - sum(xs[1::2]),
    "place of the largest": lambda xs: xs.index(max(xs)),
    "differences": lambda xs: [b - a for a, b in pairwise(xs)],
    "largest step": lambda xs: max(abs(b - a) for a, b in pairwise(xs)),
    "running maximum": lambda xs, n: [a - n for a in accumulate(xs, max)],
    "decay": lambda xs: list(accumulate(xs, lambda acc, a: acc // 2 + a)),
    "suffix sums": lambda xs: [sum(xs[i:]) for i in range(len(xs))],
    "weighted pairs": lambda xs, ys: [2 * a + b * b for a, b in zip(xs, ys, strict=False)],
    "interleave": lambda xs, ys: _joined([[a, b] for a, b in zip(xs, ys, strict=False)]),
    "with negatives": lambda xs: _joined([[a, -a] for a in xs]),
    "stutter": lambda ds: _joined([[a] * a for a in ds]),
    "evens first": lambda xs: sorted(xs, key=lambda a: a % 2),
    "by distance": lambda xs, n: sorted(xs, key=lambda a: abs(a - n)),
    "every other": lambda xs: xs[::2],
    "second half": lambda xs: xs[len(xs) // 2 :],
    "swap the ends": lambda xs: [xs[-1], *xs[1:-1], xs[0]],
    "insert": lambda xs, n: [*xs[:2], n, *xs[2:]],
    "remove at": lambda xs, k: xs[:k] + xs[k + 1 :],
    "mirror": lambda xs: xs + xs[-2::-1],
    "framed": lambda xs: [len(xs), *xs, sum(xs)],
    "leading positives": lambda xs: list(takewhile(lambda a: a > 0, xs)),
    "from the largest": lambda xs: list(dropwhile(lambda a: a != max(xs), xs)),
    "squeeze runs": lambda ds: [a for a, _ in groupby(ds)],
    "countdown": lambda k: list(range(2 * k, 0, -1)),
    "factorial": lambda k: prod(range(1, k + 4)),
    "prefixes": lambda xs: [xs[: i + 1] for i in range(len(xs))],
    "table": lambda xs, ds: [[a * b for b in ds] for a in xs],
    "neighbours": lambda xs: [[a, b] for a, b in pairwise(xs)],
    "split by sign": lambda xs: [[a for a in xs if a < 0], [a for a in xs if a >= 0]],
    "row ranges": lambda rows: [max(row) - min(row) for row in rows],
    "row shares": lambda rows: [[a - row[0] for a in row] for row in rows],
    "rows above": lambda rows, n: [[a for a in row if a > n] for row in rows],
    "rows without their top": lambda rows: [[a for a in row if a < max(row)] for row in rows],
    "rows by sum": lambda rows: sorted(rows, key=sum),
    "heavy rows": lambda rows, n: [row for row in rows if sum(row) > n],
    "rows with a negative": lambda rows: [row for row in rows if min(row) < 0],
    "turn": lambda rows: [row[::-1] for row in rows[::-1]],
    "best row total": lambda rows: max(map(sum, rows)),
    "row and total": lambda rows: [[*row, sum(row)] for row in rows],
    "heads": lambda ragged: [row[0] for row in ragged if row],
    "heads or zero": lambda ragged: [row[0] if row else 0 for row in ragged],
    "count the even": lambda ragged: [sum(a % 2 == 0 for a in row) for row in ragged],
    "without a word": lambda words, word: [each for each in words if each != word],
    "rename": lambda words: ["pine" if each == "fir" else each for each in words],
    "tally": lambda words: [[each, words.count(each)] for each in dict.fromkeys(words)],
    "number the words": lambda words: [[i, each] for i, each in enumerate(words)],
    "passed": lambda scores, n: [name for name, score in scores if score > n],
    "winner": lambda scores: sorted(scores, key=lambda pair: pair[1])[-1][0],
    "bonus": lambda scores, k: [[name, score + k] for name, score in scores],
    "tree size": lambda t: len(_labels(t)),
    "tree depth": lambda t: _fold(lambda _, depths: 1 + max(depths, default=0), t),
    "tree mirror": lambda t: _fold(lambda value, children: _node(value, children[::-1]), t),
    "subtree sums": lambda t: _fold(lambda v, cs: _node(v + sum(c["value"] for c in cs), cs), t),
    "post-order": lambda t: _fold(lambda value, lists: [*_joined(lists), value], t),
    "heaviest path": lambda t: _fold(lambda value, sums: value + max(sums, default=0), t),
    "sum of the leaves": lambda t: _fold(lambda value, sums: sum(sums) if sums else value, t),
    "tree scale": lambda t, k: _fold(lambda value, children: _node(value * k + 1, children), t),
    "odd labels": lambda t: [value for value in _labels(t) if value % 2],
    "node sums": lambda lists: _fold(lambda value, children: _node(sum(value), children), lists),
    "node signs": lambda lists: _fold(lambda v, cs: _node([max(a, 0) for a in v], cs), lists),
}


def tasks(seed: int) -> Iterator[Json]:
    """Each has `tests`."""
    for name, function in FUNCTIONS.items():
        random, code = Random(f"{seed} {name}"), function.__code__
        params = code.co_varnames[: code.co_argcount]
        rows = [[_DRAWS[param](random) for param in params] for _ in range(SHOWN + HELD_OUT)]
        examples = [example(*row, output=function(*row)) for row in rows]
        yield {"id": name, "examples": examples[:SHOWN], "tests": examples[SHOWN:]}
