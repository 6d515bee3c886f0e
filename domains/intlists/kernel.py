"""The hot loop, compiled by Numba. It *sweeps* a prefix: it tries all its endings depth first.

`values[variable, example]` holds a list in a row of fixed width, and `sizes[variable, example]` is
its length. An integer is stored as a list of one. The expected outputs are the last variable.
"""

from synthmill.domains.intlists.jit import Array, compiled, inlined, subroutine
from synthmill.domains.intlists.statements import KERNEL_LIMIT as LIMIT

# Indices in `statements.KINDS`. An operator with lambdas has one for each, from here on.
HEAD, LAST, MINIMUM, MAXIMUM, SUM, COUNT = 0, 1, 2, 3, 4, 5
ACCESS, TAKE, DROP, REVERSE, SORT, FILTER, MAP, SCAN, ZIP = 9, 10, 11, 12, 13, 14, 18, 28, 33

FINISHED, PAUSED, FOUND = 0, 1, 2
# Pruning rules. A program's places must rise, each result must be used, no result may be
# observationally equivalent to an earlier variable, and `_may_finish` screens the last statement.
BY_ORDER, BY_UNUSED, BY_EQUAL_VALUES, BY_SCREEN = 1, 2, 4, 8
BY_PENALTIES = 16
NO_OUTPUT, TOO_LARGE = -1, -2  # These are returned in place of a size.
_MIX = 0x5851F42D4C957F2D


@inlined
def _times(a: int, b: int) -> int:
    return a * b if abs(float(a) * float(b)) < 1.5 * LIMIT else LIMIT


@inlined
def passes(test: int, n: int) -> bool:
    if test < 2:
        return n > 0 if test == 0 else n < 0
    return (n & 1) == test - 2


@inlined
def _mapped(function: int, n: int) -> int:
    if function < 2:
        return n + 1 - 2 * function
    if function < 7:
        return _times(n, function if function < 5 else -1 if function == 5 else n)
    return n >> 1 if function == 7 else n // 3 if function == 8 else n >> 2


@inlined
def _joined(join: int, a: int, b: int) -> int:
    if join < 2:
        return a + b if join == 0 else a - b
    return _times(a, b) if join == 2 else min(a, b) if join == 3 else max(a, b)


@inlined
def _slice_point(n: int, size: int) -> int:
    return min(n, size) if n >= 0 else max(size + n, 0)


@inlined
def sort(xs: Array, size: int) -> None:
    """Shell sort: in place, as quick as insertion on short lists, and fit for long ones."""
    gap = 1
    while gap * 9 < size:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, size):
            x, j = xs[i], i
            while j >= gap and xs[j - gap] > x:
                xs[j] = xs[j - gap]
                j -= gap
            xs[j] = x
        gap //= 3


@inlined
def _reduce(kind: int, xs: Array, ys: Array, size: int, out: Array) -> int:
    """Like `_run`, for the statements that give an integer."""
    total = 0
    if kind == SUM:
        rough = 0.0  # The total may wrap on its way, and is right if it ends up small.
        for i in range(size):
            total += ys[i]
            rough += ys[i]
        if abs(rough) > 1.5 * LIMIT or abs(total) >= LIMIT:
            return TOO_LARGE
    elif kind == ACCESS:
        if not 0 <= xs[0] < size:
            return NO_OUTPUT
        total = ys[xs[0]]
    elif kind >= COUNT:
        for i in range(size):
            total += passes(kind - COUNT, ys[i])
    elif size == 0:
        return NO_OUTPUT
    else:
        total = ys[size - 1] if kind == LAST else ys[0]
        for i in range(size if kind >= MINIMUM else 0):
            total = min(total, ys[i]) if kind == MINIMUM else max(total, ys[i])
    out[0] = total
    return 1


@inlined
def _run(kind: int, xs: Array, x_size: int, ys: Array, size: int, out: Array) -> int:
    """Writes a statement's result on one example, and returns its size.

    A statement with one argument takes `ys`.
    """
    largest = 0
    if kind >= ZIP:
        size = min(size, x_size)
        for i in range(size):
            out[i] = _joined(kind - ZIP, xs[i], ys[i])
            largest |= abs(out[i])
    elif kind >= SCAN:
        for i in range(size):
            out[i] = _joined(kind - SCAN, out[i - 1], ys[i]) if i else ys[0]
            if abs(out[i]) >= LIMIT:
                return TOO_LARGE
    elif kind >= MAP:
        for i in range(size):
            out[i] = _mapped(kind - MAP, ys[i])
            largest |= abs(out[i])
    elif kind >= FILTER:
        kept = 0
        for i in range(size):
            out[kept] = ys[i]
            kept += passes(kind - FILTER, ys[i])
        size = kept
    elif kind >= REVERSE:
        for i in range(size):
            out[i] = ys[size - 1 - i]
        if kind == SORT:
            sort(out, size)
    elif kind >= TAKE:
        point = _slice_point(xs[0], size)
        start, size = (0, point) if kind == TAKE else (point, size - point)
        for i in range(size):
            out[i] = ys[start + i]
    else:
        size = _reduce(kind, xs, ys, size, out)
    return size if largest < LIMIT else TOO_LARGE


@subroutine
def evaluate(kind: int, x: int, y: int, into: int, e: int, values: Array, sizes: Array) -> int:
    """Runs a statement on example `e`, and returns the size of its result."""
    size = _run(kind, values[x, e], sizes[x, e], values[y, e], sizes[y, e], values[into, e])
    sizes[into, e] = size
    return size


@inlined
def _equal(x: int, y: int, e: int, values: Array, sizes: Array) -> bool:
    if sizes[x, e] != sizes[y, e]:
        return False
    for i in range(sizes[x, e]):  # noqa: SIM110 (Numba has no generator expressions)
        if values[x, e, i] != values[y, e, i]:
            return False
    return True


@inlined
def repeats(new: int, variables: int, is_list: Array, values: Array, sizes: Array) -> bool:
    """Whether `new` is observationally equivalent to one of the first `variables`."""
    for old in range(variables):
        e = 0
        while e < sizes.shape[1] and _equal(old, new, e, values, sizes):
            e += 1
        if e == sizes.shape[1] and is_list[old] == is_list[new]:
            return True
    return False


@inlined
def mixed(a: int, b: int) -> int:
    product = (a + b + 1) * _MIX
    return product ^ product >> 29


@inlined
def digest(x: int, values: Array, sizes: Array, is_list: Array) -> int:
    """A hash of a variable's values."""
    total = is_list[x]
    for e in range(sizes.shape[1]):
        for i in range(sizes[x, e]):
            total = total * _MIX + values[x, e, i]
        total = mixed(total, sizes[x, e])
    return int(total)


@inlined
def _list_gives_integer(xs: Array, size: int, target: int) -> bool:
    """Whether a statement on this list might give the target integer."""
    total = positive = negative = odd = 0
    for i in range(size):
        x = xs[i]
        if x == target:
            return True
        total += x
        positive += x > 0
        negative += x < 0
        odd += x & 1
    return target in (total, positive, negative, odd, size - odd)


@inlined
def _list_gives_list(xs: Array, size: int, target: Array, target_size: int) -> bool:
    """Whether a statement on this list alone, or a take or a drop, might give the target list."""
    if size > target_size:
        matched = 0
        for i in range(size):
            matched += matched < target_size and xs[i] == target[matched]
        return matched == target_size
    total, in_order = 0, True
    for i in range(size):
        total += xs[i] - target[i]
        in_order &= target[max(i - 1, 0)] <= target[i]
    if total == 0 and in_order:
        return True
    ways = -1  # A bit for each statement that has matched so far.
    for i in range(size):
        x, y = xs[i], target[i]
        here = (x + 1 == y) | (x - 1 == y) << 1 | (x * 2 == y) << 2 | (x * 3 == y) << 3
        here |= (x * 4 == y) << 4 | (-x == y) << 5 | (x * x == y) << 6 | (x >> 1 == y) << 7
        here |= (x // 3 == y) << 8 | (x >> 2 == y) << 9 | (xs[size - 1 - i] == y) << 10
        here |= (x == y) << 11 | (_join_ways(target[i - 1], x, y) if i else -int(x == y)) << 12
        ways &= here
        if not ways:
            return False
    return True


@inlined
def _join_ways(a: int, b: int, target: int) -> int:
    ways = (a + b == target) | (a - b == target) << 1 | (b - a == target) << 2
    return ways | (a * b == target) << 3 | (min(a, b) == target) << 4 | (max(a, b) == target) << 5


@inlined
def _pair_gives_list(x: int, y: int, e: int, values: Array, sizes: Array) -> bool:
    size = min(sizes[x, e], sizes[y, e])
    if size != sizes[-1, e]:
        return False
    ways = -1
    for i in range(size):
        ways &= _join_ways(values[x, e, i], values[y, e, i], values[-1, e, i])
        if not ways:
            return False
    return True


@inlined
def _index_gives_output(
    n: int, y: int, e: int, is_list: Array, values: Array, sizes: Array
) -> bool:
    """Whether access, take or drop might give the output, from an integer and the list `y`."""
    size, target_size, first = sizes[y, e], sizes[-1, e], values[-1, e, 0]
    if not is_list[-1]:
        return bool(0 <= n < size and values[y, e, n] == first)
    point = _slice_point(n, size)
    if target_size == 0:
        return point in (0, size)
    if point == target_size and values[y, e, 0] == first:
        return True
    return bool(size - point == target_size and values[y, e, point] == first)


@inlined
def _may_finish(new: int, other: int, e: int, is_list: Array, values: Array, sizes: Array) -> bool:
    """Whether one more statement on the newest variable might give example `e`'s output.

    It tests all those statements at once, and has false positives only: a product that wraps can
    make a false match, but not hide a true one. If `other` is a variable, it must be used too.
    """
    size, target_size = sizes[new, e], sizes[-1, e]
    first, stop = (0, new + 1) if other < 0 else (other, other + 1)
    if not is_list[new]:
        for y in range(first, stop):
            if is_list[y] and _index_gives_output(values[new, e, 0], y, e, is_list, values, sizes):
                return True
        return False
    if other >= 0 and not is_list[other]:
        return _index_gives_output(values[other, e, 0], new, e, is_list, values, sizes)
    if not is_list[-1]:
        return other < 0 and _list_gives_integer(values[new, e], size, values[-1, e, 0])
    if size < target_size:
        return False
    for y in range(first, stop):
        if is_list[y] and _pair_gives_list(new, y, e, values, sizes):
            return True
    return other < 0 and _list_gives_list(values[new, e], size, values[-1, e], target_size)


@compiled
def sweep(
    statements: Array,
    ends: Array,
    values: Array,
    sizes: Array,
    is_list: Array,
    stack: Array,
    skipped: Array,
    path: Array,
    penalties: Array,
    inputs: int,
    depth: int,
    fixed: int,
    rules: int,
    work: int,
) -> tuple[int, int, int, int]:
    """Tries programs as long as `path` in order, from the one after `path[: depth + 1]`.

    `path[:fixed]` never changes. A row of `statements` is a kind, two arguments, and whether the
    first argument and the result are lists.

    Returns why it stopped, the depth to resume from, how many statements it tried (at most `work`),
    and how many prefixes it skipped because a number passed the limit. The first of those prefixes
    are written to `skipped`, padded with -1.

    With `BY_PENALTIES`, each kind has a penalty. The penalties of all statements but the last must
    sum to between the last two numbers of `penalties`.
    """
    length, examples, target = len(path), sizes.shape[1], len(sizes) - 1
    # For each depth: a bit for each result that is still unused, and the sum of penalties.
    unused, charged = stack[:, 0], stack[:, 1]
    unused[0] = charged[0] = 0
    replayed, tried, barred, skips = 0, 0, 0, 0
    while depth >= fixed:
        # A resumed sweep first runs the statements that are already in `path` again.
        replaying = replayed < depth
        at = replayed if replaying else depth
        new = inputs + at
        if not replaying:
            if tried + (barred >> 3) >= work:
                return PAUSED, depth, tried, skips
            path[at] += 1
            if path[at] >= ends[new]:
                depth = replayed = depth - 1
                continue
        kind, x, y = statements[path[at], 0], statements[path[at], 1], statements[path[at], 2]
        left = length - 1 - at
        if rules & BY_PENALTIES and left:
            charged[at + 1] = charge = charged[at] + penalties[kind]
            if charge > penalties[-1] or (left == 1 and charge < penalties[-2]):
                barred += 1  # Skipping a statement takes about an eighth of the time of trying it.
                continue
        if not is_list[y] or is_list[x] != statements[path[at], 3]:
            continue
        is_list[new] = statements[path[at], 4]

        waiting, count, other = unused[at], 0, -1
        for earlier in range(at):
            if inputs + earlier in (x, y):
                waiting &= ~(1 << earlier)
            elif waiting >> earlier & 1:
                count, other = count + 1, inputs + earlier
        if count > left and rules & BY_UNUSED:
            continue
        if not left and is_list[new] != is_list[target]:
            continue

        tried += not replaying
        screened = left == 1 and rules & BY_SCREEN and not replaying
        refuted = too_large = False
        for e in range(examples):
            size = evaluate(kind, x, y, new, e, values, sizes)
            if size == TOO_LARGE and left:
                too_large = True  # Another example may still refute it.
            elif size < 0 or not (left or _equal(new, target, e, values, sizes)):
                refuted = True
            elif screened:
                refuted = not _may_finish(new, other, e, is_list, values, sizes)
            if refuted:
                break
        if too_large and not refuted:
            if skips < len(skipped):
                for i in range(length):
                    skipped[skips, i] = path[i] if i <= max(at, fixed - 1) else -1
            skips += 1
        if refuted or too_large:
            if replaying:
                break
            continue
        if not left:
            return FOUND, depth, tried, skips
        if not replaying and rules & BY_EQUAL_VALUES and repeats(new, new, is_list, values, sizes):
            continue
        unused[at + 1] = waiting | 1 << at
        replayed = at + 1
        if not replaying:
            depth += 1
            path[depth] = path[at] if rules & BY_ORDER else -1
    return FINISHED, depth, tried, skips
