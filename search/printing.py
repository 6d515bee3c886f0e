"""Programs as one line of text that a person can check."""

import json
from collections.abc import Mapping, Sequence

from synthmill.search.expression import Call, Const, Expr, Input, Lambda, Let, Var
from synthmill.search.operators import Operator


def show(expr: Expr, operators: Mapping[str, Operator], columns: Sequence[str]) -> str:
    def line(expr: Expr, scope: tuple[str, ...], nested: bool = False) -> str:
        match expr:
            case Const(value):
                return visible(json.dumps(value, ensure_ascii=False))
            case Var(name):
                return name
            case Input(index):
                name = columns[index]
                if name.isidentifier() and name not in operators and name not in scope:
                    return name
                return "`" + visible(name.replace("\\", "\\\\").replace("`", "\\`")) + "`"
            case Let(name, value, body):
                text = f"{name} = {line(value, scope)}; {line(body, (*scope, name))}"
            case Lambda(params, body):
                head = params[0] if len(params) == 1 else f"({', '.join(params)})"
                text = f"{head} -> {line(body, scope + params)}"
            case Call(name, args):
                infix = operators[name].infix
                if infix is None:
                    return f"{name}({', '.join(line(a, scope) for a in args)})" if args else name
                text = infix.join(line(a, scope, nested=True) for a in args)
                nested = nested and len(args) > 1
        return f"({text})" if nested else text

    return line(expr, ())


def visible(text: str) -> str:
    """Escape what a terminal would hide or obey, such as no-break spaces and direction marks."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
