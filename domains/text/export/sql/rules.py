"""Rules of lowering for all SQL dialects, in place of the usual ones."""

from synthmill.domains.text.lowering.facts import BARE_WORDS, OTHER_TEXT, WHOLE_ROW
from synthmill.domains.text.lowering.operations import each_item, op
from synthmill.domains.text.lowering.rules import rewrites, tokens
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.search.program.expression import Call, Const, Expr, Input, walk


def _match(lower: Lowering, call: Call) -> Expr:
    """split_part is several times as fast as a regular expression, but it knows only one space."""
    usual: Expr = tokens.RULES["match"](lower, call)
    match usual:
        case Call("word", (text, Const(1 | -1) as n)) if lower.alphabet.spaces == " ":
            texts = (str(part.value) for part in walk(text) if isinstance(part, Const))
            if all(map(str.isprintable, texts)):
                return op("nonempty", op("field", op("trim", text, " "), " ", n))
    return usual


def _title(lower: Lowering, call: Call) -> Expr:
    """Where the cells were bare words, one guard stands for several slow regular expressions."""
    facts = lower.facts(WHOLE_ROW, str)
    if BARE_WORDS in facts and OTHER_TEXT not in facts and "Σ" not in lower.alphabet.specials:
        match call.args[0]:
            case Input() as cell:
                return _bare_title(lower, cell, is_one_word=False)
            case Call("match", (Input() as cell, Call("word"), Const(n))) | Call(
                "split", (Input() as cell, Const(" "), Const(n))
            ) if n:
                return _bare_title(lower, op("field", cell, " ", n), is_one_word=True)
    usual: Expr = rewrites.RULES["title"](lower, call)
    return usual


def _bare_title(lower: Lowering, text: Expr, is_one_word: bool) -> Expr:
    lower.need(Feature.UNICODE_TITLES, text)
    lower.needs_bare_words = True
    if lower.has(Feature.TITLE) and not lower.alphabet.members(r"[\p{Lo}\p{Lm}]"):
        return op("title", text)
    if is_one_word:
        return rewrites.capitalized(lower, text)
    words = op("map", op("split", text, " "), each_item(rewrites.capitalized(lower, tokens.ITEM)))
    return op("join", words, " ")


RULES: dict[str, Rule] = {"match": _match, "title": _title}
