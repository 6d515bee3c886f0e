"""The branch search's compiled loops.

A row of `prefixes` is a surprisal (a negative log-probability), and then a prefix's places.
"""

from math import exp, log

from synthmill.domains.intlists import kernel
from synthmill.domains.intlists.guidance.features import INPUT, Workspace, describe
from synthmill.domains.intlists.guidance.layout import NEWEST, UNUSED, USED
from synthmill.domains.intlists.jit import (
    Array,
    Bytes,
    Singles,
    compiled,
    compiled_fastmath,
)
from synthmill.domains.intlists.kernel import digest, mixed
from synthmill.domains.intlists.statements import KERNEL_LIMIT

_NEGLIGIBLE = 8.0  # A statement is ignored if it is this many nats less likely than the best.


@compiled
def encode(
    prefixes: Singles,
    inputs: int,
    statements: Array,
    values: Array,
    sizes: Array,
    is_list: Array,
    workspace: Workspace,
    seen: Array,
    keys: Array,
    features: Bytes,
    variables: Array,
    roles: Array,
) -> tuple[int, int]:
    """Runs the prefixes, and moves those that are valid and new to the first rows.

    It writes the features of each distinct variable that they have, unless `features` is empty.
    Returns the number of those prefixes, and of those variables.
    """
    count, digests, kinds = variables.shape[1], keys[-1], keys[-2]
    kept = described = 0
    for x in range(inputs):
        digests[x], kinds[x] = digest(x, values, sizes, is_list), INPUT
    for prefix in prefixes:
        role, path, is_valid = roles[kept], 0, True
        for x in range(count):
            role[x] = NEWEST if x == count - 1 >= inputs else UNUSED
        for new in range(inputs, count):
            place = int(prefix[1 + new - inputs])
            kind, x, y, takes_list, gives_list = statements[place]
            kinds[new], is_list[new], path = kind, gives_list, mixed(path, place)
            role[x] = role[y] = USED
            is_valid &= is_list[y] and is_list[x] == takes_list
            for e in range(sizes.shape[1]):
                is_valid = is_valid and kernel.evaluate(kind, x, y, new, e, values, sizes) >= 0
            digests[new] = digest(new, values, sizes, is_list) if is_valid else 0
        state = 0
        for x in range(count):
            is_valid &= x == count - 1 or count == inputs or digests[x] != digests[count - 1]
            state += mixed(digests[x], role[x] == USED)
        # Prefixes with the same values are observationally equivalent. But the same prefix may come
        # again after its lease expired, so only one with another path is a duplicate.
        slot, mark = state & len(seen) - 1, state >> 16 << 16 | path & 0xFFFF
        if not is_valid or 0 < seen[slot] ^ mark <= 0xFFFF:
            continue
        seen[slot] = mark
        key = 0
        for x in range(count if len(features) else 0):
            key, row = mixed(mixed(key, digests[x]), kinds[x]), 0
            while row < described and keys[0, row] != key:
                row += 1
            if row == described:
                describe(x, x, kinds[x], values, sizes, is_list, workspace, features[row])
                keys[0, row], described = key, described + 1
            variables[kept, x] = row
        for i in range(len(prefix)):
            prefixes[kept, i] = prefix[i]
        kept += 1
    return kept, described


@compiled
def finish(
    prefixes: Singles,
    start: int,
    roles: Array,
    inputs: int,
    statements: Array,
    ends: Array,
    values: Array,
    sizes: Array,
    is_list: Array,
    stack: Array,
    skipped: Array,
    path: Array,
    rules: int,
) -> tuple[int, int]:
    """Sweeps the last statements after each prefix from `start` on, until `path` is a program.

    Returns that prefix's row, which is past the last if there is none, and the statements tried.
    """
    chosen, tried = prefixes.shape[1] - 1, 0
    for row in range(start, len(prefixes)):
        unused = 0
        for i in range(chosen):
            path[i], unused = prefixes[row, 1 + i], unused + (roles[row, inputs + i] != USED)
        # Each statement uses up at most one more variable than it makes.
        if unused > len(path) - chosen + 1:
            continue
        path[chosen] = -1
        arrays = statements, ends, values, sizes, is_list, stack, skipped, path, ends
        status, _, more, _ = kernel.sweep(*arrays, inputs, chosen, chosen, rules, KERNEL_LIMIT)
        tried += more
        if status == kernel.FOUND:
            return row, tried
    return len(prefixes), tried


@compiled_fastmath
def branch(
    prefixes: Singles, scores: Singles, columns: Array, horizon: float, children: Singles
) -> int:
    """Writes each prefix with each next statement, up to a surprisal of `horizon`.

    Returns how many it wrote.
    """
    count = 0
    for row in range(len(prefixes)):
        best, total = scores[row, columns[0]], 0.0
        for column in columns:
            best = max(best, scores[row, column])
        for column in columns:
            if best - scores[row, column] < _NEGLIGIBLE:
                total += exp(scores[row, column] - best)
        base = prefixes[row, 0] + best + log(total)
        least = max(base - horizon, best - _NEGLIGIBLE)
        for place, column in enumerate(columns):
            if scores[row, column] > least:
                for i in range(1, prefixes.shape[1]):
                    children[count, i] = prefixes[row, i]
                children[count, 0], children[count, -1] = base - scores[row, column], place
                count += 1
    return count
