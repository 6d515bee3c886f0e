"""Rules of lowering for all SQL dialects, in place of the usual ones."""

from synthmill.domains.text.lowering.operations import op
from synthmill.domains.text.lowering.rules import tokens
from synthmill.domains.text.lowering.state import Lowering, Rule
from synthmill.search.program.expression import Call, Const, Expr, walk


def _match(lower: Lowering, call: Call) -> Expr:
    """split_part is several times as fast as a regular expression, but it knows only one space."""
    usual: Expr = tokens.RULES["match"](lower, call)
    match usual:
        case Call("word", (text, Const(1 | -1) as n)) if lower.alphabet.spaces == " ":
            texts = (str(part.value) for part in walk(text) if isinstance(part, Const))
            if all(map(str.isprintable, texts)):
                return op("nonempty", op("field", op("trim", text, " "), " ", n))
    return usual


RULES: dict[str, Rule] = {"match": _match}
