"""A problem's grammar, with a library's functions added, and with other costs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import VARIABLE, Enumerated, is_too_large
from synthmill.search.enumeration.productions import Leaf, Production
from synthmill.search.library.functions import Function, applied, flattened, parameter_index
from synthmill.search.library.signatures import Derivations, Signature
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Expr,
    Hole,
    Input,
    Lambda,
    Term,
    walk,
    with_parts,
)
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.operators import Operator, Template

_APPLY = Operator("#", lambda function, *args: function(*args), 0)
_WORK_OF_A_CALL = 1.5
_FOR_A_LOOP = 1  # A function with a loop is slow to try, as a call with a lambda is.


@dataclass(frozen=True, slots=True, eq=False)
class Defined(Template):
    """A library's function. A call of it is built as its body, so answers need no library."""

    has_loop: bool = False


def signatures(language: Enumerated, grammar: Grammar, function: Function) -> list[Signature]:
    """The function's types in this grammar. It must be one of the `flattened` functions."""
    return Derivations(language, grammar).signatures(function)


def with_functions(
    language: Enumerated,
    grammar: Grammar,
    functions: Iterable[Function],
    spend: Callable[[float], None] = lambda _: None,
) -> Grammar:
    """Each function costs as much as the cheapest operator. Its calls `spend` their work."""
    if not (functions := flattened(functions)):
        return grammar
    derivations, rows = Derivations(language, grammar), len(grammar.leaves[0].term.values)
    cost = min((each.cost for each in grammar.productions), default=1)
    leaves, productions, names = [*grammar.leaves], [*grammar.productions], {}
    for function in functions:
        if not (found := derivations.signatures(function)):
            continue
        run = _compiled(language, function.body, spend)
        if function.arities:
            loops = any(isinstance(part, Lambda) for part in walk(function.body))
            build = partial(_built, function.body)
            own = Defined(function.name, run, cost, build=build, has_loop=loops)
            productions += [Production(result, own, args) for args, result in found]
        else:
            term, names[function.body] = Term(function.body, cost, (run(),) * rows), function.name
            leaves += [Leaf(result, term) for _, result in found]
    return grammar._replace(leaves=leaves, productions=productions, names=names, has_functions=True)


def leaf_symbol(language: Enumerated, grammar: Grammar, leaf: Leaf) -> str:
    return grammar.names.get(leaf.term.expr) or language.symbol(leaf.term.expr)


def production_symbols(language: Enumerated, production: Production) -> list[str]:
    """There is one, unless the language's own template stands for several calls."""
    operator = production.operator
    if isinstance(operator, Defined):
        return [operator.name]
    parts = walk(operator.call(*map(Hole, range(len(production.args)))))
    return [language.symbol(part) for part in parts if not isinstance(part, Hole | Lambda)]


def symbols(language: Enumerated, grammar: Grammar) -> list[str]:
    """All that may have a cost."""
    found = [leaf_symbol(language, grammar, leaf) for leaf in grammar.leaves]
    found += [name for each in grammar.productions for name in production_symbols(language, each)]
    return list(dict.fromkeys(found + [VARIABLE] * bool(grammar.function_types)))


def repriced(language: Enumerated, grammar: Grammar, costs: Mapping[str, int]) -> Grammar:
    """A symbol that `costs` lacks is as costly as any that it has."""
    dearest = max(costs.values(), default=1)

    def cost(*names: str) -> int:
        return sum(costs.get(name, dearest) for name in names)

    def leaf(own: Leaf) -> Leaf:
        return Leaf(own.type, own.term.at_cost(cost(leaf_symbol(language, grammar, own))))

    def production(own: Production) -> Production:
        price = cost(*production_symbols(language, own))
        if isinstance(own.operator, Defined) and not own.takes_a_function:
            price += _FOR_A_LOOP * own.operator.has_loop
        return replace(own, operator=replace(own.operator, cost=price))

    def literal(type: str, value: Any) -> Term:
        term = grammar.literals[type](value)
        return term.at_cost(max(term.cost, cost(language.symbol(term.expr))))

    return grammar._replace(
        leaves=list(map(leaf, grammar.leaves)),
        productions=list(map(production, grammar.productions)),
        literals={type: partial(literal, type) for type in grammar.literals},
        variable_cost=lambda _: cost(VARIABLE),
    )


def with_functions_repriced(grammar: Grammar, costs: Mapping[str, int]) -> Grammar:
    """For a grammar with skeletons, whose own search goes by the language's costs.

    The operators keep theirs, and the likeliest function costs as much as the cheapest of them.
    """

    def extra(name: str | None) -> int:
        return costs.get(name, 1) - 1 if name else 0

    def leaf(own: Leaf) -> Leaf:
        return Leaf(
            own.type, own.term.at_cost(own.term.cost + extra(grammar.names.get(own.term.expr)))
        )

    def production(own: Production) -> Production:
        if not isinstance(own.operator, Defined):
            return own
        return replace(
            own, operator=replace(own.operator, cost=own.cost + extra(own.operator.name))
        )

    leaves, productions = map(leaf, grammar.leaves), map(production, grammar.productions)
    return grammar._replace(leaves=list(leaves), productions=list(productions))


def _built(body: Expr, *args: Expr) -> Expr:
    """A parameter may occur twice, so nested calls can grow exponentially.

    A call that is too large is left as its largest argument, since no such program is accepted.
    """
    return next(filter(is_too_large, args), None) or applied(body, args)


def _compiled(
    language: Enumerated, body: Expr, spend: Callable[[float], None]
) -> Callable[..., Any]:
    """The body as a Python function, which counts the work of the operators that it calls."""
    calls = 0

    def counted(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            nonlocal calls
            calls += 1
            return function(*args)

        return call

    used = {part.operator for part in walk(body) if isinstance(part, Call)}
    own = (language.operators[name] for name in used if name in language.operators)
    operators = {each.name: replace(each, function=counted(each.function)) for each in own}
    try:
        run = evaluator(_on_inputs(body), {**operators, _APPLY.name: _APPLY})
    except OutOfFuel:
        return lambda *_: NO_OUTPUT

    def function(*args: Any) -> Any:
        nonlocal calls
        try:
            value = run(args)
        except OutOfFuel:
            value = NO_OUTPUT
        work, calls = _WORK_OF_A_CALL * calls, 0
        spend(work)
        return value

    return function


def _on_inputs(expr: Expr) -> Expr:
    """The body as a program whose inputs are the parameters."""
    expr = with_parts(expr, _on_inputs)
    if not isinstance(expr, Call) or (index := parameter_index(expr)) is None:
        return expr
    return Call(_APPLY.name, (Input(index), *expr.args)) if expr.args else Input(index)
