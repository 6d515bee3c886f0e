"""SQL expressions that know when they need brackets, and how to wrap over lines."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

WIDTH = 88
_INDENT = "  "
_SHORTEST_WRAPPED = 20  # What is shorter stays on the line of its brackets.
# From the loosest kind of expression to the tightest, with the operators that make each.
_LEVELS = {
    "or": " OR ",
    "and": " AND ",
    "not": "^NOT ",
    "compare": " (?:=|<>|<|>=?|!?~|IS|IN|LIKE|RLIKE) ",
    "concat": r" (?:\|\||#>>|AT) ",
    "sum": " [-+] ",
    "product": " (?:[*/%]|//|DIV) |^-",
    "atom": "",
}
# Where a line may break, in order of preference.
_BREAKS = [
    " (?=(?:FROM|WHERE|GROUP BY|ORDER BY|OFFSET) )",
    " (?=THEN )",
    " (?=(?:for|if) )",
    "(?<=,) ",
    *(f" (?={symbol} )" for symbol in ("OR", "AND", r"\|\|", "[-+]")),
]
_CLAUSES = "SELECT ", "WHERE ", "WHEN ", "THEN ", "ELSE "  # Their further lines are indented.
_OPENING = r"[(\[{]|\bCASE\b"
_BRACKET = re.compile(rf"({_OPENING})|[)\]}}]|\bEND\b")


class Sql(str):
    """An expression. As a format, the loosest kind of expression that may stand there bare."""

    __slots__ = ("__dict__",)
    # A string or a quoted name. A dialect that writes these otherwise has a subclass.
    quoted = re.compile(r"""\bE'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*\"""", re.DOTALL)

    @cached_property
    def _masked(self) -> str:
        return self.quoted.sub(lambda found: "#" * len(found[0]), self)

    @cached_property
    def _groups(self) -> list[tuple[int, int]]:
        """The spans inside its outermost brackets. `CASE` and `END` count as brackets."""
        spans, starts = [], []
        for found in _BRACKET.finditer(self._masked):
            if found[1]:
                starts.append(found.end())
            elif (start := starts.pop()) and not starts:
                spans.append((start, found.start()))
        return spans

    @cached_property
    def _outline(self) -> str:
        """The expression with blanks for what is in quotes or brackets."""
        outline = self._masked
        for start, stop in self._groups:
            outline = outline[:start] + "#" * (stop - start) + outline[stop:]
        return outline

    def __format__(self, loosest: str) -> str:
        for level, operators in _LEVELS.items():
            if not loosest or level == loosest:
                break
            if re.search(operators, self._outline):
                return "(" + self + ")"
        return str(self)

    def lines(self, indent: str = "") -> Iterator[str]:
        """Breaks it at its loosest operators, or else inside its longest brackets."""
        if len(indent + self) <= WIDTH:
            yield indent + self
            return
        for pattern in _BREAKS:
            if cuts := [found.start() for found in re.finditer(pattern, self._outline)]:
                is_clause = pattern != _BREAKS[0] and self.startswith(_CLAUSES)
                for start, stop in pairwise([-1, *cuts, len(self)]):
                    deeper = _INDENT * (is_clause and start > 0)
                    yield from self._part(start + 1, stop).lines(indent + deeper)
                return
        yield from self._opened(indent)

    def _opened(self, indent: str) -> Iterator[str]:
        spans = [span for span in self._groups if span[1] - span[0] >= _SHORTEST_WRAPPED]
        if not spans:
            yield indent + self
            return
        start, stop = max(spans, key=lambda span: span[1] - span[0])
        inside = self._part(start, stop)
        if self[:start].endswith("CASE"):
            cuts = [each.start() for each in re.finditer(r"\b(?:WHEN|ELSE) ", inside._outline)]
            key, *parts = (inside._part(*span) for span in pairwise([0, *cuts, len(inside)]))
        else:
            key, parts = self._part(0, 0), [inside]
        yield f"{indent}{self[:start]} {key}".rstrip(" ")
        for part in parts:
            yield from part.lines(indent + _INDENT)
        yield indent + self[stop:]

    def _part(self, start: int, stop: int) -> "Sql":
        return type(self)(self[start:stop].strip(" "))
