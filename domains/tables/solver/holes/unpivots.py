"""Unpivots. Of all sets of columns, only those that people name are tried."""

import re
from collections.abc import Iterator
from itertools import groupby

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import unused
from synthmill.domains.tables.solver.states import Choice, Proposals, State
from synthmill.domains.tables.wanted import canonical, is_identifier, words

# Each cuts a name in two: at its first separator, its last, its last number or its first.
_CUTS = r"(.+?)[\W_]+(.+)", r"(.+)[\W_]+(.+)", r"(.*\D)(\d+)", r"(\d+)(\D.*)"
_MOST_WIDTH, _DELAY = 6, 7


def column_sets(state: State) -> Iterator[tuple[float, s.Names]]:
    """Sets of like columns, with their bits. A set may come more than once."""
    plain, columns = state.plain, state.frame.columns
    for start in range(len(plain)):
        yield 2 + (start == 0) + start / 8, tuple(plain[start:])
    shown = {name.casefold() for name in state.goal.wanted.names}
    for names in plain, [name for name in plain if name.casefold() not in shown]:
        bits = 1.5 if len(names) < len(plain) else 3
        yield bits, tuple(names)
        yield bits + 0.5, tuple(name for name in names if columns[name].type != "text")
        yield bits + 2, tuple(name for name in names if columns[name].type == "text")
    for _, run in groupby(plain, lambda name: columns[name].type == "text"):
        yield 3, tuple(run)
    for word in sorted(set().union(*map(words, plain))):
        yield 2.5 + word.isdigit(), tuple(name for name in plain if word in words(name))


def unpivots(state: State) -> Proposals:
    plain, columns, wanted = state.plain, state.frame.columns, state.goal.wanted
    seen: dict[tuple[s.Names, int], float] = {}
    copies = {name for j, name in enumerate(wanted.names) if name in state.fitting(j)}
    is_scattered = any(
        not state.fitting(j) and own <= state.goal.cells for j, own in enumerate(wanted.values)
    )
    name, value = unused("name", columns), unused("value", columns)

    def choices(bits: float, turned: s.Names, values: s.Names, labels: s.Names = ()) -> Proposals:
        width = len(values)
        kinds = [{columns[n].type == "text" for n in turned[at::width]} for at in range(width)]
        bits += 2 * any(len(own) > 1 for own in kinds) + 1.5 * any(map(is_identifier, turned))
        # A column that the wanted table shows as it is was hardly turned.
        bits += 2 * (not copies.isdisjoint(turned) and not set(turned) <= set(wanted.names))
        if len(turned) < 2 * width or seen.get((turned, width), 99) <= bits:
            return
        seen[turned, width] = bits
        kept = tuple(each for each in columns if each not in turned)
        # If the columns run to the end, a later table may well have more of them.
        is_rest = not labels and turned == tuple(plain[-len(turned) :])
        step = s.Unpivot(kept if is_rest else turned, name, values, is_rest, labels)
        is_shown = any(
            not own.isdisjoint(map(canonical, labels or turned)) for own in wanted.values
        )
        delay = _DELAY * (state.is_sample and not is_shown and not is_scattered)
        yield Choice(bits + delay, (step,), {}, state.height * -(-len(turned) // width), delay)

    sets = list(column_sets(state))
    # A table that shows only some rows may show only some of the names.
    by_values = 3.5 if wanted.is_partial else 1
    for shown in *wanted.values, set(map(canonical, wanted.names[1:])):
        sets.append((by_values, tuple(each for each in columns if canonical(each) in shown)))
    for j, shown in enumerate(wanted.values):
        if not state.fitting(j):
            known = set(map(_roughly, shown)) | {None}
            inside = (
                n for n, own in columns.items() if known.issuperset(map(_roughly, own.values))
            )
            # Of equal columns, such as the parts at two separators, one will do.
            distinct = {
                tuple(columns[n].values) if columns[n].cost else n: n for n in reversed([*inside])
            }
            turned = tuple(n for n in reversed(distinct.values()) if any(columns[n].values))
            sets.append((by_values + 2, turned))
    for bits, turned in sorted(sets):
        yield from choices(bits, turned, (value,))
    for turned, stubs, labels in _families(plain):
        kept = columns.keys() - set(turned)
        yield from choices(
            2, turned, tuple(unused(stub or "value", {*kept, name}) for stub in stubs), labels
        )
    yield 4
    for start in range(min(len(plain), 8)):
        for width in range(2, _MOST_WIDTH + 1):
            values = tuple(unused(f"value_{n + 1}", columns) for n in range(width))
            bits = 4 + width / 4 + start / 8 + 3 * bool((len(plain) - start) % width)
            yield from choices(bits, tuple(plain[start:]), values)
    yield 6
    for start in range(len(plain)) if len(plain) <= 20 else ():
        for end in range(start + 2, len(plain)):
            yield from choices(6, tuple(plain[start:end]), (value,))


def _roughly(cell: s.Cell) -> s.Cell:
    return round(cell, 2) if isinstance(cell, float) else canonical(cell)


def _families(names: list[str]) -> Iterator[tuple[s.Names, s.Names, s.Names]]:
    """Names such as `min_2023`, `max_2023`, `min_2024` and `max_2024` form a grid.

    This gives its columns run by run, the names for the values, and the runs' labels.
    """
    for cut in _CUTS:
        parts = {found.groups(): n for n in names if (found := re.fullmatch(cut, n, re.DOTALL))}
        # A name such as `home` goes with `home_goals`.
        parts |= {(name, ""): name for name in names if any(name == first for first, _ in parts)}
        for side in 0, 1:
            by_stub: dict[str, dict[str, str]] = {}
            for pair, name in parts.items():
                by_stub.setdefault(pair[side], {})[pair[1 - side]] = name
            for labels in {frozenset(own): tuple(own) for own in by_stub.values()}.values():
                stubs = tuple(stub for stub, own in by_stub.items() if own.keys() == set(labels))
                if len(stubs) > 1 and all(labels):
                    yield tuple(by_stub[a][b] for b in labels for a in stubs), stubs, labels
