"""What the rules for reading dates and numbers have in common."""

from collections.abc import Collection, Sequence

from synthmill.domains.text.lowering.facts import Misfit
from synthmill.domains.text.lowering.layouts.contexts import around
from synthmill.domains.text.lowering.operations import any_of, negated, op
from synthmill.domains.text.lowering.regexes import captured, either, literal, named
from synthmill.domains.text.lowering.state import Feature, Lowering
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Expr

MOST_LAYOUTS = 24


def located(
    text: Expr, before: Collection[str], core: str, after: Collection[str], noun: str
) -> tuple[Expr, Expr]:
    """A test for a value between these contexts, and the value's own text."""
    if not any(before) and not any(after):
        return op("matches", text, named(f"^{core}$", noun)), text
    pattern = named(around(before, captured(core), after), noun)
    return op("matches", text, pattern), op("extract", text, pattern, 1, False)


def check_variety(lower: Lowering, call: Call, count: int) -> None:
    if count > MOST_LAYOUTS and not lower.is_strict:
        raise CannotExport(f"what `{call.operator}` reads is written in over {MOST_LAYOUTS} ways")


def note_certainty(lower: Lowering, call: Call, text: Expr, tests: Sequence[Expr]) -> None:
    """A null is the engine's too in a known layout, or in a text that was seen to have no value."""
    shapes = [
        literal(misfit.layout).replace("a", "[A-Za-z]+").replace("0", r"\d")
        for misfit in lower.facts(call, Misfit)
    ]
    misfits = [op("matches", text, f"^{either(shapes)}$")] if shapes else []
    if lower.has_fallback:  # The engine reads the digits of every script.
        lower.need(Feature.UNICODE_CLASSES, call.args[0])
    lower.certainties.append(any_of([*tests, negated(op("matches", text, r"\d")), *misfits]))
