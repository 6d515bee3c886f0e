"""Infers the types of a task's columns, and finds a type by the name that a program saved."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any, Literal, NewType

from synthmill.domains.custom.formats import SEQUENCES, Formats
from synthmill.domains.custom.kinds import INTEGER, SCALARS, Kind, applied

_MOST_NESTED = 20
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}


class ColumnTypes:
    """The types that a task's values may have: named ones, and instances of generic ones."""

    def __init__(self, mentioned: Sequence[Kind], formats: Formats) -> None:
        self._formats = formats
        parts = dict.fromkeys(part for kind in mentioned for part in kind.parts())
        self.is_generic = any(kind.variables for kind in parts)
        named = [*mentioned, *(option for k in parts if k.variables for option in k.options)]
        named += [*parts, *SCALARS.values()] * self.is_generic
        self.named = {k.name: k for k in named if not k.variables and formats.is_readable(k)}
        shapes = [(kind.origin, len(kind.args)) for kind in parts if kind.args and kind.variables]
        self._shapes = list(dict.fromkeys([*shapes, *[(list, 1)] * self.is_generic]))
        self._found: dict[str, Kind | None] = dict(self.named)

    def best(self, column: Sequence[Any], useful: Collection[Kind], depth: int = 0) -> list[Kind]:
        """The type that suits a column best. There are several if only the user can choose."""
        if not column:  # These are the items of empty lists.
            return [next((k for k in self.named.values() if k in useful and not k.args), INTEGER)]
        fits, built = self._formats.fits, list(self._built(column, useful, depth))
        kinds = [k for k in dict.fromkeys([*self.named.values(), *built]) if fits(k, column[0])]
        if len(kinds) < 2:
            return kinds
        ranks = {
            kind: (
                -sum(fits(kind, value) for value in column),
                kind not in useful and kind not in built,
                # A class or a literal says more of a value than the type of its JSON does.
                not any(self._is_specific(part.base) for part in kind.parts()),
                kind.base.origin is not list,
                _plain_name(kind),
            )
            for kind in kinds
        }
        tied = [kind for kind in kinds if ranks[kind] == min(ranks.values())]
        return tied if any(kind in useful or kind in built for kind in tied) else tied[:1]

    def _is_specific(self, kind: Kind) -> bool:
        return kind.origin is Literal or kind in self._formats.readers

    def _built(self, column: Sequence[Any], useful: Collection[Kind], depth: int) -> Iterator[Kind]:
        if not (self._shapes and isinstance(column[0], list | tuple)) or depth == _MOST_NESTED:
            return
        lists = [value for value in column if isinstance(value, list | tuple)]
        items = self.best([item for own in lists for item in own], useful, depth + 1)
        for origin, count in self._shapes:
            if origin in SEQUENCES:
                yield from (applied(origin, item) for item in items)
            elif origin is tuple and all(len(own) == count for own in lists):
                # Items that share a type make a list, so each level is inferred only once.
                if items and all(self._formats.fits(items[0], it) for own in lists for it in own):
                    yield applied(tuple, *items[:1] * count)
                elif all(places := [self.best(it, useful, depth + 1) for it in zip(*lists)]):  # noqa: B905
                    yield applied(tuple, *(kinds[0] for kinds in places))

    def called(self, name: str, depth: int = 0) -> Kind | None:
        if name in self._found or depth == _MOST_NESTED:
            return self._found.get(name)
        head, _, last = name.rpartition(" ")
        origin = {"list": list, "sequence": ..., "tuple": tuple}.get(last)
        names = _split(head[1:-1]) if origin is tuple else [head]
        if (origin, len(names)) not in self._shapes:
            return None
        args = [kind for each in names if (kind := self.called(each, depth + 1))]
        if len(args) == len(names):
            self._found[name] = applied(origin, *args)
        return self._found.get(name)


def _plain_name(kind: Kind) -> str:
    """The name that it would have if each NewType in it were its base."""
    if kind.origin is NewType:
        return _plain_name(kind.base)
    return " ".join(map(_plain_name, kind.args)) + str(kind.origin) if kind.args else kind.name


def _split(text: str) -> list[str]:
    """Splits at the commas that are in no brackets."""
    depths = accumulate(_BRACKETS.get(mark, 0) for mark in text)
    cuts = [place for place, depth in enumerate(depths) if not depth and text[place] == ","]
    starts = [0, *(cut + 2 for cut in cuts)]
    return [text[start:end] for start, end in zip(starts, [*cuts, None], strict=True)]
