"""Lowers a whole program, and puts the guard on its alphabet around it."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from synthmill.domains.text.lowering.alphabet import has_special_case, is_latin, representatives
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.operations import (
    all_of,
    is_null_with,
    op,
    when,
    without_repeated_guards,
)
from synthmill.domains.text.lowering.regexes import named, one_of
from synthmill.domains.text.lowering.rules import (
    arithmetic,
    conversions,
    date_arithmetic,
    date_reading,
    dates,
    knowledge,
    number_reading,
    numbers,
    rewrites,
    structure,
    substrings,
    tokens,
)
from synthmill.domains.text.lowering.simplifying import simplified
from synthmill.domains.text.lowering.state import Dialect, Feature, Lowering, Rule
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Expr, Input, inputs_of, with_leaves
from synthmill.search.program.program import Program

_MODULES = (
    arithmetic,
    conversions,
    date_arithmetic,
    date_reading,
    dates,
    knowledge,
    number_reading,
    numbers,
    rewrites,
    structure,
    substrings,
    tokens,
)
_RULES: dict[str, Rule] = {name: rule for each in _MODULES for name, rule in each.RULES.items()}
# By what a target lacks, why it does no harm in Latin-1.
_REASONS = {
    Feature.UNICODE_CASE | Feature.UNICODE_TITLES: "with simple rules of case",
    Feature.GRAPHEMES: "with no combining accents",
}
_USUAL = sorted(representatives("ł’"))
_MOST_EXAMPLES = 4
_SEPARATORS = "\x1c\x1d\x1e\x1f"  # Python takes these for white space, and Unicode doesn't.


class Lowered(NamedTuple):
    value: Expr  # The program's output, or null.
    assumptions: list[str]  # Phrases such as "dates like 2024-12-31".
    remarks: list[str]
    is_complete: bool  # If true, a null is the engine's too wherever the alphabet's guard holds.
    # A strict lowering leaves that guard to its caller, who can often do without it.
    alphabet: str


def lower(program: Program, dialect: Dialect, facts: Iterable[Fact]) -> Lowered:
    """Raises CannotExport, with the cause, if the target lacks what the program needs."""
    body, facts = simplified(program.body), list(facts)
    lowering, value = _lowered(program, body, dialect, facts)
    if lowering.guarded and not dialect.is_strict:
        # The guard admits the other Latin letters and quotes too, if they need no other code.
        usual = [Fact(None, character) for character in _USUAL]
        with suppress(CannotExport):
            wider = _lowered(program, body, dialect, facts + usual)
            lowering = wider[0] if wider[1] == value else lowering
    characters = _admitted(lowering)
    if not dialect.is_strict:
        columns = inputs_of(body) if None in lowering.guarded else lowering.guarded - {None}
        guard = lowering.rule("alphabet")
        tests = [guard(lowering, Input(index), characters) for index in sorted(columns)]  # type: ignore[type-var, arg-type]
        value = when(all_of(tests), value)
        if _needs_empty_cells(program, value):
            value = with_leaves(value, lambda it: op("cell", it) if isinstance(it, Input) else it)
    assumptions = [_phrase(*each) for each in lowering.assumptions.items()]
    remarks = list(dict.fromkeys(lowering.remarks))
    return Lowered(value, assumptions, remarks, not lowering.certainties, characters)


def _lowered(
    program: Program, body: Expr, dialect: Dialect, facts: Iterable[Fact]
) -> tuple[Lowering, Expr]:
    lowering = Lowering(program.language, dialect, _RULES | {"alphabet": _alphabet_guard}, facts)
    lowering.result = _result(body)
    return lowering, without_repeated_guards(lowering(body))


def _result(body: Expr) -> Expr:
    match body:
        case Call("if", (Call("empty", (Input(),)), Call("nothing"), rest)) | Call("trim", (rest,)):
            return _result(rest)
    return body


def _alphabet_guard(lowering: Lowering, cell: Expr, characters: str) -> Expr:
    if lowering.needs_bare_words:
        lowering.assume("words of the letters named here, a space apart")
        word = one_of(set(characters).intersection(lowering.alphabet.members(r"\p{L}"))) + "+"
        return op("matches", cell, named(f"^{word}(?: {word})*$", "bare_words"))
    if not is_latin(characters):
        lowering.assume("text in the characters named here")
    else:
        reasons = (why for lacked, why in _REASONS.items() if lacked & lowering.wanted)
        lowering.assume(f"Latin text {next(reasons, 'with plain spaces and digits')}")
    return op("matches", cell, named(f"^{one_of(characters)}*$", "plain_text"))


def _phrase(what: str, examples: set[str]) -> str:
    some = sorted(examples)
    if len(some) > _MOST_EXAMPLES:
        some[_MOST_EXAMPLES - 1 :] = [f"{len(some) - _MOST_EXAMPLES + 1} other layouts"]
    return f"{what} {' or '.join(some)}".strip()


def _admitted(lowering: Lowering) -> str:
    """The alphabet, less the characters on which the target would go wrong."""
    alphabet = lowering.alphabet
    kept = set(alphabet.characters)
    if lowering.wanted & (Feature.UNICODE_CASE | Feature.UNICODE_TITLES):
        handled = () if lowering.is_strict else alphabet.specials
        kept = {c for c in kept if not has_special_case(c)}.union(handled)
    if lowering.is_strict:  # Libraries differ on the characters of the newest Unicode versions.
        kept = {c for c in kept if unicodedata.category(c) != "Cn" and c not in _SEPARATORS}
    return "".join(sorted(kept))


def _needs_empty_cells(program: Program, value: Expr) -> bool:
    """The engine reads a missing cell as an empty one, but often null can just give null."""
    is_null = is_null_with(value, lambda part: isinstance(part, Input))
    return not is_null or len(inputs_of(value)) > 1 or bool(program(*[""] * len(program.columns)))
