"""Writes a table's entries into a program, as the `lookup` that every export has."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

from msgspec import structs

from synthmill.domains.text.language import Text
from synthmill.domains.text.operators.casing import lower
from synthmill.domains.text.operators.choices.branching import fallback, lookup, nothing
from synthmill.domains.text.operators.concat import concat, constant
from synthmill.domains.text.operators.origins import column_of, origin
from synthmill.domains.text.operators.rewrites import squeeze
from synthmill.domains.text.operators.substring import substring
from synthmill.domains.text.references.tables import (
    OR_EMPTY,
    Columns,
    Reference,
    References,
    columns_of,
    lookups_in,
)
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, Input, Row, with_parts
from synthmill.search.program.program import Program

MOST_KEYS = 2000


class _WithAnyKey(Reference):
    def find(self, text: str, key: str, value: str) -> str | None:
        return next((cell for cell in self.columns[value] if cell.strip()), "")


def for_masking(program: Program) -> Program:
    """The program with a value for every key, so that the rows that it saves need no real one."""
    language = program.language
    if not isinstance(language, Text) or not language.references:
        return program
    tables = {name: _WithAnyKey(each.columns) for name, each in language.references.items()}
    return replace(program, language=language.with_references(References(tables)))


def inlined(program: Program) -> Program:
    """The same function, with no need of its tables. Raises CannotExport for a large one."""
    language = program.language
    if not isinstance(language, Text) or not any(lookups_in(program.body)):
        return program

    def inline(expr: Expr) -> Expr:
        expr = with_parts(expr, inline)
        if isinstance(expr, Call) and (columns := columns_of(expr)):
            return _lookup(expr, columns, language.references.having(*columns))
        return expr

    body = inline(program.body)
    kinds = [*program.origin.kinds, *map(list, _with_real_keys(program, language))]
    return replace(program, body=body, origin=structs.replace(program.origin, kinds=kinds))


def _lookup(call: Call, columns: Columns, table: Reference) -> Expr:
    name, key, value = columns
    if len(table.rows(key)) > MOST_KEYS:
        raise CannotExport(
            f"the reference {excerpt(name)} has over {MOST_KEYS:,} keys, which an export would "
            "have to hold: use `apply`, or a join"
        )
    found = {own: table.by_case(own, key, value) for own in table.rows(key)}
    clear = {own: values for own, some in found.items() if len(values := {*some.values()}) == 1}
    plain = {own: values.pop() for own, values in clear.items()}
    cased = {k: v for own, some in found.items() if own not in clear for k, v in some.items()}
    text = squeeze.call(call.args[0])
    result = _table(lower.call(text), plain)
    if any(cased.values()):
        result = fallback.call(_table(text, cased), result)
    if call.operator != OR_EMPTY:
        return result
    if cased or None in plain.values():
        raise CannotExport(f"the reference {excerpt(name)} has keys with several values")
    result = fallback.call(result, constant.call(Const("")))
    # A row that lacks the field with the key has no output, which the empty cut of it ensures.
    guard = substring.call(call.args[0], Const(0), Const(0))
    return result if isinstance(call.args[0], Input) else concat.call(guard, result)


def _table(key: Expr, entries: dict[str, str | None]) -> Expr:
    pairs = [(Const(k), constant.call(Const(v))) for k, v in entries.items() if v]
    return lookup.call(key, *(part for pair in pairs for part in pair)) if pairs else nothing.call()


def _with_real_keys(program: Program, language: Text) -> Iterator[Row]:
    """The saved kinds have made-up keys. With each real one, they show its value's layout."""
    keys = {
        call.args[0]: list(dict.fromkeys(language.references[table].columns[key]))
        for call, (table, key, _) in lookups_in(program.body)
        if isinstance(column_of(call.args[0]), Input)
    }
    kinds = program.origin.kinds
    count = max(len(kinds), *map(len, keys.values()), 0)
    for number, kind in zip(range(count), cycle(kinds), strict=False):
        row = list(kind)
        for key, texts in keys.items():
            if texts and language.evaluator(key)(tuple(row)) is not NO_OUTPUT:
                column, start, stop = origin(language, key, tuple(row))
                row[column] = row[column][:start] + texts[number % len(texts)] + row[column][stop:]
        yield tuple(row)
