"""Countries, currencies, languages and subdivisions, as tables with the forms of key seen."""

from typing import Any

from synthmill.domains.text.lowering.layouts.names import KINDS, Form, form_of, keys
from synthmill.domains.text.lowering.operations import lookup
from synthmill.domains.text.lowering.state import Lowering, Rule
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr


def _table(lower: Lowering, call: Call) -> Expr:
    constants: list[Any] = lower.constants(call)
    function, seen = lower.conversion(call), lower.facts(call, Form)
    # Another branch may stand in only where the engine finds nothing, so then the table is whole.
    forms = set() if lower.is_strict or lower.has_fallback else {form.name for form in seen}
    pairs = [
        (key, value)
        for key in sorted(keys(call.operator, *constants))
        if not forms or form_of(call.operator, key, *constants).name in forms
        if (value := function.run(key, *constants)) is not NO_OUTPUT
    ]
    if not pairs:
        raise CannotExport(f"an argument of `{call.operator}` is invalid")
    if forms:
        lower.assume(f"each {call.operator} by its", forms)
    text = Call("lower", (Call("trim", call.args[:1]),))
    if lower.has_fallback or any(form.has_accents for form in seen):
        value = lookup(lower(Call("unaccent", (text,))), pairs)
    else:
        lower.assume("no accents")
        value = lookup(lower(text), pairs)
    return value if lower.has_fallback else lower.unless_null(value)


RULES: dict[str, Rule] = dict.fromkeys(KINDS, _table)
