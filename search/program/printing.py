"""Prints a program as one line of text that a person can check."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from synthmill.search.program.expression import Call, Const, Expr, Hole, Input, Lambda, Let, Var
from synthmill.search.program.operators import Operator

WORDS = "true", "false"  # The constants that look like names.
_OPENERS, _CLOSERS = ("(", "[", ", ", ":", ": "), (")", "]", ",", ":", "}")


def show(expr: Expr, operators: Mapping[str, Operator], columns: Sequence[str]) -> str:
    def line(expr: Expr, scope: tuple[str, ...], nested: bool = False) -> str:
        match expr:
            case Const(value):
                return visible(json.dumps(value, ensure_ascii=False))
            case Var(name):
                return name
            case Hole(_, is_constant):
                return "??const" if is_constant else "??"
            case Input(index):
                name = columns[index]
                is_taken = name in operators or name in scope or name in WORDS
                return name if name.isidentifier() and not is_taken else quoted(name)
            case Let(name, value, body):
                text = f"{name} = {line(value, scope)}; {line(body, (*scope, name))}"
            case Lambda(params, body):
                head = params[0] if len(params) == 1 else f"({', '.join(params)})"
                text = f"{head} -> {line(body, scope + params)}"
            case Call(name, args):
                infix, form = operators[name].infix, operators[name].form
                if form:
                    pairs = zip(args, operands(form), strict=True)
                    texts = [line(arg, scope, is_operand) for arg, is_operand in pairs]
                    is_numeral = form == "-{}" and texts[0][0].isdigit()  # -1 is a constant.
                    text = f"-({texts[0]})" if is_numeral else form.format(*texts)
                    nested = nested and not is_closed(form)
                elif infix is None:
                    is_bare = not args and name not in scope
                    return name if is_bare else f"{name}({', '.join(line(a, scope) for a in args)})"
                else:
                    text = infix.join(line(a, scope, nested=True) for a in args)
                    nested = nested and len(args) > 1
        return f"({text})" if nested else text

    return line(expr, ())


def quoted(column: str) -> str:
    return "`" + visible(column.replace("\\", "\\\\").replace("`", "\\`")) + "`"


def operands(form: str) -> list[bool]:
    """Tells for each field of a format whether an infix expression needs parentheses there."""
    sides = pairwise(re.split(r"\{\w*\}", form))
    return [not (left.endswith(_OPENERS) and right.startswith(_CLOSERS)) for left, right in sides]


def is_closed(form: str) -> bool:
    """True if the format's text can be an operand without parentheses."""
    return form.endswith(("]", ")", "}}"))


def visible(text: str) -> str:
    """Escapes what a terminal would hide or obey, such as no-break spaces and direction marks."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
