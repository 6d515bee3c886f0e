"""Pieces of Python or SQL that know when they need brackets."""

import re
from collections.abc import Sequence
from functools import lru_cache

# From the loosest kind of expression to the tightest, with the operators that make each.
_LEVELS = {
    "or": " OR ",
    "and": " AND ",
    "not": "^NOT ",
    "compare": " (?:[=!<>]=?|<>|IS|IN|~|RLIKE) ",
    "|": r" \| ",
    "&": " & ",
    "concat": r" (?:\|\||COLLATE) ",
    "sum": " [-+] ",
    "product": " (?://|[*/%]) ",
    "sign": "^[-~]",
    "atom": "",
}
_RANKS = {name: rank for rank, name in enumerate(_LEVELS)}
_ENCLOSED = re.compile(r"\{[^{}]*}|\([^()]*\)|\[[^][]*]|CASE .* END")


class Code(str):
    """An expression. As a format, the loosest kind of expression that may stand there bare."""

    level = "atom"

    def __format__(self, loosest: str) -> str:
        is_bare = loosest not in _RANKS or _RANKS[self.level] >= _RANKS[loosest]
        return str(self) if is_bare else "(" + self + ")"


class Constant(Code):
    """A literal. The formats `atom` and `column` give it as a whole column."""

    as_column: str

    def __new__(cls, bare: str, as_column: str) -> "Constant":
        own = super().__new__(cls, bare)
        own.as_column = as_column
        return own

    def __format__(self, loosest: str) -> str:
        return self.as_column if loosest in ("atom", "column") else str(self)


def filled(template: str, *args: str) -> Code:
    """The template must hold none of the user's text, which comes only in `args`."""
    code = Code(template.format(*(arg if isinstance(arg, Code) else Code(arg) for arg in args)))
    code.level = _level(template)
    return code


def chained(operator: str, level: str, args: Sequence[str]) -> Code:
    if len(args) == 1 and isinstance(args[0], Code):
        return args[0]
    return filled(f" {operator} ".join([f"{{:{level}}}"] * len(args)), *args)


@lru_cache(1024)
def _level(template: str) -> str:
    outline, count = template, 1
    while count:
        outline, count = _ENCLOSED.subn("#", outline)
    return next(level for level, operators in _LEVELS.items() if re.search(operators, outline))
