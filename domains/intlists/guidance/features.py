"""The features of a variable: how its values relate to the expected outputs.

The features are proportions and correlations over all the examples, so they suit numbers of any
size. The values are laid out as in `kernel.py`. A change here needs a new `factories.ENCODING`.
"""

from math import floor, log, sqrt

import numpy as np

from synthmill.domains.intlists.guidance import regression
from synthmill.domains.intlists.guidance.regression import describe_fit, scaled
from synthmill.domains.intlists.jit import (
    Array,
    Bytes,
    Floats,
    compiled_fastmath,
    inlined,
    subroutine,
)
from synthmill.domains.intlists.kernel import sort
from synthmill.domains.intlists.statements import KINDS

_ITEMS, _EXAMPLES = 20, 8  # Further list items and examples are ignored.

# Ways to pair the numbers of a variable x with those of the output y. Steps are the differences
# between neighbours. The last two pair a list with its own steps.
ALIGNED, X_AND_STEPS, STEPS, REVERSED, RISING, FALLING, HIGHEST, LOWEST = range(8)
FIRST, LAST, SUMS, SIZES, OWN_X, OWN_Y = range(8, 14)
_RELATIONS, _FEATURES, _TOTALS = 20, 8, 16
_SHAPE_AT = OWN_X * _RELATIONS + 4 * _FEATURES
_KIND_AT = _SHAPE_AT + _TOTALS
_FIT_AT = _KIND_AT + len(KINDS) + 1
WIDTH = _FIT_AT + regression.WIDTH
INPUT = len(KINDS)  # In place of the kind of statement that made a variable.

Workspace = tuple[Floats, Array, regression.Workspace]


def workspace() -> Workspace:
    pairs = np.zeros((OWN_Y + 1, 2, _ITEMS * _EXAMPLES))
    return pairs, np.zeros((3, _ITEMS), np.int64), regression.workspace()


@inlined
def _divides(a: float, b: float) -> bool:
    return floor(b / (a + (a == 0)) + 0.5) * a == b


@inlined
def _share(count: float, total: float) -> int:
    """A proportion as a byte, in which none and all stand well apart from few and most."""
    return 0 if count == 0 else 255 if count == total else int(48 + 160 * count / total)


@inlined
def _correlation(n: int, a: float, b: float, aa: float, bb: float, ab: float) -> int:
    spread = (n * aa - a * a) * (n * bb - b * b)
    return scaled((n * ab - a * b) / sqrt(spread), -1, 1) if spread > 0 else 127


@subroutine
def _relate(xs: Floats, ys: Floats, n: int, out: Bytes) -> None:
    """Writes the features that compare `n` pairs of numbers."""
    equal = below = smaller = same_sign = other_sign = near = 0
    factor = multiple = factor_above = factor_below = mod2 = mod3 = mod4 = minus3 = minus4 = 0
    x = y = xx = yy = xy = xxy = xxxx = size_x = size_y = apart = opposed = 0.0
    for i in range(n):
        a, b = xs[i], ys[i]
        equal, below, near = equal + (a == b), below + (a < b), near + (abs(a - b) <= 1)
        smaller += abs(a) < abs(b)
        same_sign, other_sign = same_sign + (a * b > 0), other_sign + (a * b < 0)
        factor, multiple = factor + _divides(a, b), multiple + _divides(b, a)
        factor_above += _divides(a, b + 1)
        factor_below += _divides(a, b - 1)
        mod2 += _divides(2, b - a)
        mod3, minus3 = mod3 + _divides(3, b - a), minus3 + _divides(3, b + a)
        mod4, minus4 = mod4 + _divides(4, b - a), minus4 + _divides(4, b + a)
        x, y, xx, yy, xy = x + a, y + b, xx + a * a, yy + b * b, xy + a * b
        xxy, xxxx = xxy + a * a * b, xxxx + a * a * a * a
        size_x, size_y = size_x + abs(a), size_y + abs(b)
        apart, opposed = apart + abs(b - a), opposed + abs(b + a)
    counts = (equal, below, smaller, same_sign, other_sign, near, factor, multiple)
    for i, count in enumerate((*counts, factor_above, factor_below, mod2, mod3, mod4)):
        out[i] = _share(count, n)
    out[13], out[14] = _share(minus3, n), _share(minus4, n)
    out[15] = _correlation(n, x, y, xx, yy, xy)
    out[16] = _correlation(n, xx, y, xxxx, yy, xxy)
    for i, size in enumerate((size_x, apart, opposed)):
        out[17 + i] = scaled(log((size + 1) / (size_y + 1)), -3, 3)


@subroutine
def _features(xs: Floats, n: int, out: Bytes) -> None:
    """Writes the features of `n` numbers by themselves: their signs, divisors and size."""
    positive = negative = by2 = by3 = by4 = by9 = square = 0
    size = 0.0
    for i in range(n):
        a = xs[i]
        positive, negative, size = positive + (a > 0), negative + (a < 0), size + abs(a)
        by2, by3 = by2 + _divides(2, a), by3 + _divides(3, a)
        by4, by9 = by4 + _divides(4, a), by9 + _divides(9, a)
        square += floor(sqrt(abs(a)) + 0.5) ** 2 == abs(a)
    for i, count in enumerate((positive, negative, by2, by3, by4, by9, square)):
        out[i] = _share(count, n)
    out[7] = scaled(log(1 + size / max(n, 1)), 0, 10)


@inlined
def _add(pairs: Floats, filled: Array, way: int, a: float, b: float) -> None:
    pairs[way, 0, filled[way]], pairs[way, 1, filled[way]] = a, b
    filled[way] += 1


@inlined
def _pair_up(
    xs: Array, x_size: int, ys: Array, y_size: int, size: int, pairs: Floats, scratch: Array
) -> None:
    """Pairs `size` numbers of one example in each way. An integer is treated as a constant list."""
    filled, ordered, n, m = scratch[0], scratch[1], min(x_size, _ITEMS), min(y_size, _ITEMS)
    x_sum = y_sum = 0.0
    for i in range(n):
        ordered[i] = xs[i]
        x_sum += xs[i]
        _add(pairs, filled, OWN_X, xs[i], xs[i] - xs[max(i - 1, 0)])
    for i in range(m):
        y_sum += ys[i]
        _add(pairs, filled, OWN_Y, ys[i], ys[i] - ys[max(i - 1, 0)])
    sort(ordered, n)
    _add(pairs, filled, SUMS, x_sum, y_sum)
    if size:
        _add(pairs, filled, FIRST, xs[0], ys[0])
        _add(pairs, filled, LAST, xs[x_size - 1], ys[y_size - 1])
    highest = lowest = xs[0]
    for place in range(min(size, _ITEMS)):
        i, j = min(place, n - 1), min(place, m - 1)
        a, b = xs[i], ys[j]
        highest, lowest = max(highest, a), min(lowest, a)
        _add(pairs, filled, ALIGNED, a, b)
        _add(pairs, filled, REVERSED, xs[x_size - 1 - i], b)
        _add(pairs, filled, RISING, ordered[i], b)
        _add(pairs, filled, FALLING, ordered[n - 1 - i], b)
        _add(pairs, filled, HIGHEST, highest, b)
        _add(pairs, filled, LOWEST, lowest, b)
        if j:
            _add(pairs, filled, X_AND_STEPS, a, b - ys[j - 1])
            _add(pairs, filled, STEPS, a - xs[max(i - 1, 0)], b - ys[j - 1])


@inlined
def _tally(xs: Array, n: int, ys: Array, m: int, target_count: int, totals: Array) -> None:
    """Counts what each filter would leave of the variable, and its numbers in the output."""
    positive = negative = odd = 0
    for i in range(n):
        positive, negative, odd = positive + (xs[i] > 0), negative + (xs[i] < 0), odd + (xs[i] & 1)
    for i, count in enumerate((positive, negative, odd, n - odd)):
        totals[i] += count == target_count
        totals[4 + i] += count >= target_count
    for j in range(min(m, _ITEMS)):
        found = False
        for i in range(min(n, _ITEMS)):
            found |= xs[i] == ys[j]
        totals[8] += found
    totals[9] += n == 0
    totals[10] += m == 0


@compiled_fastmath
def describe(
    x: int,
    earlier: int,
    kind: int,
    values: Array,
    sizes: Array,
    is_list: Array,
    workspace: Workspace,
    out: Bytes,
) -> None:
    """Writes the features of variable `x`, which comes after the first `earlier` ones."""
    pairs, scratch, rows = workspace
    describe_fit(x, earlier, values, sizes, rows, scratch[1], out[_FIT_AT:])
    filled, totals, examples = scratch[0], scratch[2], min(sizes.shape[1], _EXAMPLES)
    for i in range(_ITEMS):
        filled[i] = totals[i] = 0
    for e in range(examples):
        xs, ys, n, m = values[x, e], values[-1, e], sizes[x, e], sizes[-1, e]
        _pair_up(xs, n, ys, m, min(n, m) if is_list[x] == is_list[-1] else n * m, pairs, scratch)
        target_count = m if is_list[-1] else ys[0]
        _add(pairs, filled, SIZES, n if is_list[x] else xs[0], target_count)
        _tally(xs, n, ys, m, target_count, totals)

    for way in range(OWN_X):
        _relate(pairs[way, 0], pairs[way, 1], filled[way], out[way * _RELATIONS :])
    for i in range(4):
        way = OWN_X + i // 2
        _features(pairs[way, i % 2], filled[way], out[OWN_X * _RELATIONS + i * _FEATURES :])
    shape = out[_SHAPE_AT:]
    for i in range(11):
        shape[i] = _share(totals[i], filled[OWN_Y] if i == 8 else examples)
    shape[11], shape[12] = 255 * is_list[x], 255 * is_list[-1]
    shape[13] = scaled(filled[OWN_X] / examples, 0, _ITEMS)
    shape[14] = scaled(filled[OWN_Y] / examples, 0, _ITEMS)
    shape[15] = scaled(examples, 0, _EXAMPLES)
    for i in range(INPUT + 1):
        out[_KIND_AT + i] = 255 * (i == kind)
