"""Features from a least-squares fit of the outputs to the variables.

Sums, differences and multiples are linear. So the fit's residual shows how much of a program has
been found, and which further statement would explain more. A *point* is one position in one
example's output, and so one equation of the fit.
"""

from math import asinh, log, sqrt

import numpy as np

from synthmill.domains.intlists.guidance.layout import MOST_VARIABLES
from synthmill.domains.intlists.jit import Array, Bytes, Floats, inlined, subroutine
from synthmill.domains.intlists.kernel import passes, sort

_POINTS, _POINTS_AN_EXAMPLE = 40, 12
# The outputs, their differences and their reverse, since a last statement may hide those.
_TARGETS = 3
_DEPENDENT = 1e-9  # A row is linearly dependent if no more than this share of it is new.

# A *view* is what one more statement could make of a variable. The last two combine it with the
# newest variable.
_REVERSED, _RISING, _FALLING, _HIGHEST, _LOWEST, _SUMS, _SQUARES, _SIZES, _FILTERED = range(9)
_PRODUCTS, _GAPS, _VIEWS = range(_FILTERED + 4, _FILTERED + 7)

_OWN, _OTHERS, _A_TARGET = 4, 4 + _PRODUCTS, 4 + _PRODUCTS + _VIEWS  # Offsets among the features.
WIDTH = _TARGETS * _A_TARGET + 1

# Rows, with a column for each point: each target's residual, an orthonormal basis, and from this
# row on the variables.
_RAW = _TARGETS + MOST_VARIABLES + 1

Workspace = tuple[Floats, Floats, Floats]


def workspace() -> Workspace:
    """The rows, each point's views, and the products of the two."""
    width = MOST_VARIABLES * _VIEWS
    rows = np.zeros((_RAW + MOST_VARIABLES, _POINTS))
    return rows, np.zeros((_POINTS, width)), np.zeros((_RAW + 2, width))


@inlined
def scaled(x: float, low: float, high: float) -> int:
    return int(255 * min(max((x - low) / (high - low), 0.0), 1.0))


@inlined
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inlined
def _add(row: Floats, times: float, other: Floats) -> None:
    for i in range(len(row)):
        row[i] += times * other[i]


@inlined
def _points(sizes: Array, e: int, taken: int) -> int:
    return int(min(sizes[-1, e], _POINTS_AN_EXAMPLE, _POINTS - taken))


@subroutine
def _lay_out(x: int, values: Array, sizes: Array, raw: Floats, views: Floats, temp: Array) -> None:
    """Writes a variable's number and its views at each point. A short list repeats its last."""
    at = 0
    for e in range(sizes.shape[1]):
        xs, size, points = values[x, e], sizes[x, e], _points(sizes, e, at)
        n, temp[0] = min(size, len(temp)) if points else 0, 0
        for i in range(n):
            temp[i] = xs[i]
        sort(temp, n)
        total = highest = lowest = 0.0
        for i in range(points):
            view, j = views[at + i], min(i, max(n - 1, 0))
            raw[at + i] = a = float(xs[j]) if n else 0.0
            highest, lowest = (max(highest, a), min(lowest, a)) if i else (a, a)
            total += a
            view[_REVERSED] = xs[size - 1 - j] if n else 0
            view[_RISING], view[_FALLING] = temp[j], temp[max(n - 1 - j, 0)]
            view[_HIGHEST], view[_LOWEST], view[_SUMS] = highest, lowest, total
            view[_SQUARES], view[_SIZES] = a * a, abs(a)
        for test in range(4):
            kept = 0
            for i in range(n):
                temp[kept] = xs[i]
                kept += passes(test, xs[i])
            for i in range(points):
                views[at + i, _FILTERED + test] = temp[i] if i < kept else 0
        at += points


@inlined
def _start(values: Array, sizes: Array, rows: Floats) -> int:
    """Writes the targets, and returns the number of points."""
    points = 0
    for e in range(sizes.shape[1]):
        ys = values[-1, e]
        for i in range(_points(sizes, e, points)):
            rows[0, points], rows[1, points] = ys[i], ys[i] - (ys[i - 1] if i else 0)
            rows[2, points] = ys[sizes[-1, e] - 1 - i]
            points += 1
    return points


@subroutine
def _fit(rows: Floats, points: int, variables: int, totals: Floats, out: Bytes) -> int:
    """Projects a constant and each variable out of the targets, by Gram-Schmidt.

    Returns the row at which the basis ends.
    """
    end = _TARGETS
    for v in range(-1, variables):
        unit = rows[end, :points]
        for i in range(points):
            unit[i] = rows[_RAW + v, i] if v >= 0 else 1
        whole = _dot(unit, unit)
        for other in range(_TARGETS, end):
            _add(unit, -_dot(unit, rows[other]), rows[other])
        new = _dot(unit, unit)
        scale = 1 / sqrt(new) if new > _DEPENDENT * whole else 0.0
        end += scale > 0
        for i in range(points):
            unit[i] *= scale
        for target in range(_TARGETS):
            rest = rows[target, :points]
            along = _dot(rest, unit)
            _add(rest, -along, unit)
            if v < 0:
                totals[target] = _dot(rest, rest) + 0.01
            if v == variables - 1:
                left, fit = _dot(rest, rest) + 0.01, out[target * _A_TARGET :]
                fit[0] = scaled(log(1 + along * along / left), 0, 6)
                fit[1] = scaled(log(left / max(points + _TARGETS - end, 1)), -5, 12)
                fit[2] = scaled(log(left / totals[target]), -8, 0)
                fit[3] = scaled(asinh(2 * along * scale), -4, 4)
    return end


@subroutine
def _gains(rows: Floats, points: int, end: int, views: Floats, width: int, sums: Floats) -> None:
    """Writes how much of each target's residual each view would explain, from 0 to 1."""
    whole, new = sums[-1, :width], sums[-2, :width]
    for j in range(width):
        whole[j] = 0
    for i in range(points):
        for j in range(width):
            whole[j] += views[i, j] * views[i, j]
    for j in range(width):
        new[j] = whole[j]
    for row in range(end - 1, -1, -1):
        along = sums[row, :width]
        for j in range(width):
            along[j] = 0
        for i in range(points):
            _add(along, rows[row, i], views[i])
        if row >= _TARGETS:
            for j in range(width):
                new[j] -= along[j] * along[j]
            continue
        left = _dot(rows[row, :points], rows[row]) + 0.01
        for j in range(width):
            share = min(along[j] * along[j] / (abs(new[j]) * left + _DEPENDENT), 1.0)
            along[j] = 1 - sqrt(sqrt(1 - share)) if new[j] > _DEPENDENT * whole[j] else 0.0


@subroutine
def describe_fit(
    x: int, earlier: int, values: Array, sizes: Array, space: Workspace, temp: Array, out: Bytes
) -> None:
    """Writes the features of a fit to the first `earlier` variables and `x`."""
    rows, views, sums = space
    points = _start(values, sizes, rows)
    for v in range(earlier, -1, -1):
        raw, its_views = rows[_RAW + v], views[:, v * _VIEWS :]
        _lay_out(v if v < earlier else x, values, sizes, raw, its_views, temp)
        for i in range(points):
            a, b = raw[i], rows[_RAW + earlier, i]
            its_views[i, _PRODUCTS], its_views[i, _GAPS] = a * b, abs(a - b)
    end = _fit(rows, points, earlier + 1, sums[-1], out)
    _gains(rows, points, end, views, (earlier + 1) * _VIEWS, sums)
    for target in range(_TARGETS):
        gains, features = sums[target], out[target * _A_TARGET :]
        for view in range(_VIEWS):
            best = 0.0
            for v in range(earlier):
                best = max(best, gains[v * _VIEWS + view])
            features[_OTHERS + view] = scaled(best, 0, 1)
        for view in range(_PRODUCTS):
            features[_OWN + view] = scaled(gains[earlier * _VIEWS + view], 0, 1)
    out[WIDTH - 1] = scaled(sqrt(max(points + _TARGETS - end, 0)), 0, sqrt(_POINTS))
