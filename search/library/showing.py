"""Prints a library's functions for people."""

from synthmill.search.enumeration.language import Enumerated
from synthmill.search.library.functions import Function, parameter_index
from synthmill.search.program.expression import Call, Expr, Lambda, fresh_names, walk, with_parts


def show(language: Enumerated, function: Function) -> str:
    """Such as `f1(p, x) = sum(map(a -> p(a) * a, x))`.

    For a program that calls functions, there is `language.show_term`.
    """
    taken = {*language.operators, function.name}
    for part in walk(function.body):
        taken.update(part.params if isinstance(part, Lambda) else ())
        taken.update([part.operator] if isinstance(part, Call) else ())
    values, functions = iter("xyz"), iter("pqr")
    wanted = [next(functions if arity else values, "x") for arity in function.arities]
    names = fresh_names(wanted, taken)

    def named(expr: Expr) -> Expr:
        expr, index = with_parts(expr, named), parameter_index(expr)
        return Call(names[index], expr.args) if index is not None and type(expr) is Call else expr

    heading = Call(function.name, tuple(map(Call, names)))
    return " = ".join(language.show_term(each, ()) for each in (heading, named(function.body)))
