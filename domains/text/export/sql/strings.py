"""The operators that cut, tidy and test texts. Each text that they get is a variable."""

import re
import unicodedata
from collections.abc import Callable

import regex

from synthmill.domains.text.export.sql import regexes
from synthmill.domains.text.export.sql.regexes import graphemes, is_plain, simple
from synthmill.domains.text.export.sql.syntax import (
    CannotExpress,
    Scope,
    case,
    concat,
    each,
    joined,
    literal,
    look_up,
    those,
)
from synthmill.domains.text.export.sql.unicode import changed, class_of, is_ascii
from synthmill.domains.text.operators import casing
from synthmill.domains.text.operators.graphemes import strip_marks as without_marks
from synthmill.domains.text.operators.patterns import Pattern, Token
from synthmill.domains.text.operators.positions import Position
from synthmill.domains.text.operators.rewrites import (
    ENTITY,
    NAMED_CHARACTERS,
    NUMBERED_CHARACTERS,
    PLAIN_LETTERS,
)
from synthmill.search.program.fuel import burn

_SPACE = re.compile(r"\s")
_MAY_CHANGE_CASE = regex.compile(r"\p{Changes_When_Casemapped}")


def _pieces(text: str, pattern: Pattern) -> str:
    if not pattern:
        return f"[{text}]"
    return regexes.pieces(text, pattern.pattern if isinstance(pattern, Token) else pattern)


def _every_other(pieces: str, first: int) -> str:
    return those(pieces, lambda _, index: f"{index} % 2 = {first % 2}", 2)


def matches(text: str, pattern: Pattern) -> str:
    return _every_other(_pieces(text, pattern), 2)


def _fields(text: str, delimiter: str) -> str:
    return _every_other(_pieces(text, delimiter), 1) if delimiter else "([]::VARCHAR[])"


def match(text: str, token: Token, n: int) -> str:
    return f"{_pieces(text, token)}[{2 * n}]"


def split(text: str, delimiter: str, n: int) -> str:
    return f"{_fields(text, delimiter)}[{n}]"


def substring(text: str, start: Position, stop: Position) -> str:
    scope = Scope()
    first, last = scope.lets(_locate(text, start), _locate(text, stop))
    return scope.gives(case(f"{first} <= {last}", f"{text}[{first} + 1 : {last}]"))


def _locate(text: str, position: Position) -> str:
    """The number of code points before the position."""
    if position == 0:
        return "0"
    if isinstance(position, int):
        stop = position if position > 0 else position - 1
        return f"length({joined(f'{graphemes(text)}[:{stop}]')})"
    left, right, n = position
    if "" in (left, right):
        raise CannotExpress("a position by an empty text")
    if left is None or right is None:
        side = left or right
        return f"{_offsets(text, side, bool(left))}[{n}]" if side else f"length({text})"
    scope = Scope()
    ends, starts = scope.lets(_offsets(text, left, True), _offsets(text, right, False))
    return scope.gives(f"{those(ends, lambda end: f'list_contains({starts}, {end})')}[{n}]")


def _offsets(text: str, pattern: Pattern, of_ends: bool) -> str:
    scope = Scope()
    sizes = scope.let(each(_pieces(text, pattern), lambda piece: f"length({piece})"))
    places = f"range({1 + of_ends}, len({sizes}), 2)"
    return scope.gives(each(places, lambda place: f"list_sum({sizes}[:{place}])::BIGINT"))


def strip(text: str) -> str:
    space = class_of(r"\s", re)
    return f"regexp_replace({text}, '^{space}+|{space}+$', '', 'g')"


def trim(text: str) -> str:
    """A space that carries a combining mark is kept."""
    scope = Scope()
    units = scope.let(graphemes(text))
    marked = each(units, lambda unit, index: case(f"NOT {empty(unit)}", index), 2)
    kept = scope.let(marked)
    slow = f"coalesce({joined(f'{units}[list_min({kept}) : list_max({kept})]')}, '')"
    return case(is_plain(text), strip(text), scope.gives(slow))


def squeeze(text: str) -> str:
    return f"trim(regexp_replace({text}, {simple(_SPACE, '{}+')}, ' ', 'g'), ' ')"


def zero_pad(text: str, width: int) -> str:
    burn(width := max(width, 0))  # A few characters of SQL must not ask for gigabytes on each row.
    return concat(f"repeat('0', {width} - {length(text)})", text)


def unescape(text: str) -> str:
    def character(entity: str) -> str:
        scope = Scope()
        code = scope.let(f"TRY_CAST('0' || lower({entity}[3:-2]) AS INTEGER)")
        is_valid = " OR ".join(f"{code} BETWEEN {a} AND {b}" for a, b in NUMBERED_CHARACTERS)
        numbered = scope.gives(case(is_valid, f"chr({code})"))
        named = look_up(f"{entity}[2:-2]", NAMED_CHARACTERS)
        is_numbered = f"{entity}[2] = '#'"
        return f"coalesce({case(is_numbered, numbered, named)}, {entity})"

    def decoded(piece: str, index: str) -> str:
        return case(f"{index} % 2 = 0", character(piece), piece)

    return joined(each(regexes.pieces(text, ENTITY, by_grapheme=False), decoded, 2))


def _cased(text: str, change: Callable[[str], str], name: str) -> str:
    """DuckDB maps each letter to only one, and may know newer letters than Python does."""
    simple_change = str.lower if name == "lower" else str.upper

    def exception(character: str) -> str | None:
        new = change(character)
        is_later = character.lower() == character.upper() and _MAY_CHANGE_CASE.match(character)
        return new if len(new) > 1 or new != simple_change(character) or is_later else None

    return changed(text, exception, f"{name}({{}})")


def upper(text: str) -> str:
    return _cased(text, str.upper, "upper")


def lower(text: str) -> str:
    scope = Scope()
    return scope.gives(_cased(_with_final_sigmas(text, scope), str.lower, "lower"))


def _with_final_sigmas(text: str, scope: Scope) -> str:
    passed, cased = (
        class_of(atom) for atom in (r"\p{Case_Ignorable}", r"(?!\p{Case_Ignorable})\p{Cased}")
    )
    other = class_of(r"[^\p{Case_Ignorable}\p{Cased}]")
    pattern = literal(f"({cased}{passed}*)Σ({passed}*(?:{other}|$))")
    final = rf"regexp_replace({text}, {pattern}, '\1ς\2', 'g')"
    return scope.let(case(f"contains({text}, 'Σ')", final, text))


def title(text: str) -> str:
    def capitalized(word: str) -> str:
        scope = Scope()
        first, rest = scope.lets(f"{word}[1]", f"{_with_final_sigmas(word, scope)}[2:]")
        return scope.gives(
            concat(_cased(first, str.title, "upper"), _cased(rest, str.lower, "lower"))
        )

    words = regexes.pieces(text, casing.WORD, by_grapheme=False)
    return joined(each(words, lambda word, i: case(f"{i} % 2 = 0", capitalized(word), word), 2))


def strip_marks(text: str, finish: Callable[[str], str] = str, otherwise: str = "{}") -> str:
    """`finish` is applied to each character too."""

    def change(character: str) -> str | None:
        new = finish(without_marks(character))
        is_usual = new in (character, unicodedata.normalize("NFC", character)) and len(new) == 1
        return None if is_usual and finish(character) == character else new

    scope, marks = Scope(), r"'([\p{Latin}\p{Greek}])\p{Mn}+'"
    bare = scope.let(
        case(is_ascii(text), text, _composed(rf"regexp_replace({text}, {marks}, '\1', 'g')"))
    )
    return scope.gives(changed(bare, change, otherwise))


def _composed(text: str) -> str:
    """Normalizes to NFC, working around a DuckDB function that stops at a NUL."""
    parts = f"string_split({text}, chr(0))"
    return joined(each(parts, lambda part: f"nfc_normalize({part})"), "chr(0)")


def unaccent(text: str) -> str:
    return strip_marks(text, lambda character: character.translate(PLAIN_LETTERS))


def normalize(text: str, form: str) -> str:
    if form != "NFC":
        raise CannotExpress(f"normalize to {form}")
    return _composed(text)


def replace(text: str, old: Pattern, new: str) -> str:
    return joined(_every_other(_pieces(text, old), 1), literal(new))


def items(text: str, delimiter: str) -> str:
    return those(each(_fields(text, delimiter), strip), lambda item: f"{item} <> ''")


def after_each(text: str, delimiter: str) -> str:
    return f"{_fields(text, delimiter)}[2:]"


def chunks(text: str, size: int) -> str:
    scope, size = Scope(), max(size, 1)
    units = scope.let(graphemes(text))
    starts = f"range(1, len({units}) + 1, {size})"
    return scope.gives(each(starts, lambda at: joined(f"{units}[{at} : {at} + {size - 1}]")))


def having(every: str, part: str) -> str:
    return those(every, lambda item: f"contains({item}, {literal(part)})")


def drop(every: str, n: int) -> str:
    return f"{every}[{n + 1}:]" if n >= 0 else f"{every}[:{n - 1}]"


def reverse(every: str) -> str:
    return f"list_reverse({every})"


def unique(every: str) -> str:
    return those(every, lambda item, index: f"list_position({every}, {item}) = {index}", 2)


def sort(every: str) -> str:
    def keyed(item: str) -> str:
        return f"[{_cased(item, str.casefold, 'lower')}, {item}]"

    return each(f"list_sort({each(every, keyed)}, 'ASC')", lambda pair: f"{pair}[2]")


def join(every: str, separator: str, body: Callable[[str], str]) -> str:
    return _whole(each(every, body), literal(separator))


def rewrite(text: str, token: Token, body: Callable[[str], str]) -> str:
    changed = each(_pieces(text, token), lambda it, i: case(f"{i} % 2 = 0", body(it), it), 2)
    return _whole(changed, "''")


def _whole(parts: str, separator: str) -> str:
    scope = Scope()
    parts = scope.let(parts)
    return scope.gives(case(f"list_count({parts}) = len({parts})", joined(parts, separator)))


def empty(text: str) -> str:
    return f"regexp_full_match({text}, {simple(_SPACE, '{}*')})"


def count(text: str, pattern: Pattern) -> str:
    return f"(len({_pieces(text, pattern)}) // 2)"


def contains(text: str, pattern: Pattern) -> str:
    return f"({count(text, pattern)} > 0)"


def starts_with(text: str, pattern: Pattern) -> str:
    return f"({text} <> '' AND {_pieces(text, pattern)}[1] = '')"


def ends_with(text: str, pattern: Pattern) -> str:
    return f"({text} <> '' AND {_pieces(text, pattern)}[-1] = '')"


def length(text: str) -> str:
    return f"len({graphemes(text)})"
