"""Finds two terms of which a spec's exact numbers are a linear combination, such as 3a - 2b + 1.

Take the target and the constants out of each term's column, by projection. The two terms are then
parallel, so two random sums of each have the same ratio, and one pass with a hash table finds them.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from synthmill.domains.intlists.bidirectional import specs
from synthmill.domains.intlists.bidirectional.bank import MOST_POINTS
from synthmill.domains.intlists.bidirectional.specs import ADD, BLOCK, SUBTRACT
from synthmill.domains.intlists.bidirectional.trees import Tree
from synthmill.domains.intlists.jit import Array, Floats, Singles, compiled
from synthmill.domains.intlists.kernel import ZIP, mixed

LEAST_POINTS = 6  # On fewer exact numbers, most pairs fit by chance.
_MOST_PAIRS = 16
_MOST_FACTORS, _MOST_OFFSET = 3, 3  # How many statements may scale a term, or add a constant.
_TERM_BITS = 24  # A slot of the hash table has a term in its low bits, and a key in the others.
_TERM = (1 << _TERM_BITS) - 1
_ROUNDING = 1e-5  # Floats that differ by less are taken to be equal.
# These look random, and are the same in every release of NumPy.
_RANDOM = np.sin(np.arange(1, 1 + 3 * MOST_POINTS) ** 2).reshape(3, MOST_POINTS)


def combinations(
    spec: Floats, exact: Array, columns: Singles, stop: int
) -> Iterator[tuple[int, ...]]:
    """Some a, b, p, q and c such that pa + qb + c meets the spec, among the first `stop` terms.

    The spec has a single number at each of the `exact` points.
    """
    target = spec[0, exact] - spec[0, exact].mean()
    if not (length := np.sqrt(target @ target)):
        return
    target /= length
    # The first two rows are orthogonal to constants and to the target. The third is the target.
    weights = _RANDOM[:, : len(exact)] - _RANDOM[:, : len(exact)].mean(1, keepdims=True)
    weights -= np.outer(weights @ target, target)
    weights[2] = target
    sums, pairs = np.empty((3, stop)), np.empty((_MOST_PAIRS, 2), np.int64)
    table = np.zeros(2 << stop.bit_length(), np.int64)
    for a, b in pairs[: _parallel(weights, exact, columns, sums, table, pairs)].tolist():
        # So a - ratio * b is a multiple of the target, plus a constant. The scale must be whole.
        ratio = sums[1, a] / sums[1, b]
        scale = length / (sums[2, a] - ratio * sums[2, b])
        p, q = round(scale), round(-ratio * scale)
        if abs(p - scale) + abs(q + ratio * scale) < _ROUNDING:
            numbers = p * columns[:, a].astype(float) + q * columns[:, b].astype(float)
            c = spec[0, exact[0]] - numbers[exact[0]]
            if ((spec[0] <= numbers + c) & (numbers + c <= spec[1])).all():
                yield a, b, p, q, int(c)


@compiled
def _parallel(
    weights: Floats, exact: Array, columns: Singles, sums: Floats, table: Array, pairs: Array
) -> int:
    """Writes three weighted sums of each term, and the pairs whose first two are in proportion.

    The third tells apart those that are in proportion before the target is taken out.
    """
    count = 0
    for first in range(0, sums.shape[1], BLOCK):
        block = slice(first, min(first + BLOCK, sums.shape[1]))
        xs, ys, along = sums[0][block], sums[1][block], sums[2][block]
        for i in range(len(xs)):
            xs[i] = ys[i] = along[i] = 0
        for k in range(len(exact)):
            numbers, u, v, w = columns[exact[k]][block], weights[0, k], weights[1, k], weights[2, k]
            for i in range(len(xs)):
                xs[i] += u * numbers[i]
                ys[i] += v * numbers[i]
                along[i] += w * numbers[i]
        for i in range(len(xs)):
            if abs(ys[i]) < _ROUNDING:
                continue
            key = mixed(int(xs[i] / ys[i] * 1e9), 0)
            slot = key & len(table) - 1
            if not table[slot]:
                table[slot] = key & ~_TERM | first + i
            elif not (table[slot] ^ key) >> _TERM_BITS:
                other = table[slot] & _TERM
                if abs(along[i] - sums[2, other] * ys[i] / sums[1, other]) > 10 * _ROUNDING:
                    pairs[count, 0], pairs[count, 1], count = other, first + i, count + 1
                    if count == len(pairs):
                        return count
    return count


def written(a: Tree, b: Tree, p: int, q: int, c: int) -> Tree | None:
    """pa + qb + c in statements, if a few will do."""
    factors = _factors()
    if abs(p) not in factors or abs(q) not in factors:
        return None
    # A constant that is added before scaling goes further.
    near = range(1 - _MOST_OFFSET, _MOST_OFFSET)
    ways = ((i, j, c - p * i - q * j) for i, j in product(near, near))
    i, j, rest = min(ways, key=lambda way: sum(map(abs, way)))
    if abs(rest) > _MOST_OFFSET:
        return None
    a, b = _mapped(a, *_adding(i), *factors[abs(p)]), _mapped(b, *_adding(j), *factors[abs(q)])
    joined = (ZIP + ADD, a, b) if p * q > 0 else (ZIP + SUBTRACT, *((a, b) if p > 0 else (b, a)))
    return _mapped(joined, *[specs.NEGATE] * (max(p, q) < 0), *_adding(rest))


def _adding(number: int) -> list[int]:
    return [specs.PLUS_ONE if number > 0 else specs.MINUS_ONE] * abs(number)


def _mapped(tree: Tree, *kinds: int) -> Tree:
    for kind in kinds:
        tree = kind, tree
    return tree


@cache
def _factors() -> dict[int, tuple[int, ...]]:
    """The fewest statements that multiply by each number."""
    known: dict[int, tuple[int, ...]] = {1: ()}
    for _ in range(_MOST_FACTORS):
        for (number, kinds), factor in product(list(known.items()), (2, 3, 4)):
            known.setdefault(number * factor, (*kinds, specs.TIMES_2 + factor - 2))
    return known
