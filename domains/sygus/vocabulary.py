"""Hands a grammar to the enumerator, with the inverses and conditionals that it has."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from synthmill.domains.sygus.grammar import AnyConstant, Application, Grammar
from synthmill.domains.sygus.inverses import CHOICE, inverses
from synthmill.domains.sygus.sorts import BOOL, INT, STRING, Sort, write_literal
from synthmill.domains.sygus.terms import Symbol, Symbols
from synthmill.domains.sygus.theories import COMMUTATIVE
from synthmill.search.enumeration.vocabulary import Leaf, Production, Vocabulary
from synthmill.search.evaluate import evaluator
from synthmill.search.expression import Call, Input, Term, inputs_of
from synthmill.search.language import Language
from synthmill.search.space import Problem

_MOST_SUGGESTED = 6


def is_wordwise(symbols: Symbols, grammar: Grammar) -> bool:
    """Whether every value that a search meets fits a machine word."""
    used = (sort for each in symbols.by_operator.values() for sort in (*each.args, each.sort))
    return all(sort.is_word for sort in (*used, *grammar.sorts.values()))


def vocabulary(
    language: Language, symbols: Symbols, grammar: Grammar, problem: Problem
) -> Vocabulary:
    from synthmill.domains.sygus.word_rules import word_rules  # NumPy is slow to import.

    def literal(sort: Sort, value: Any) -> Term:
        symbol = symbols.constant(write_literal(value, sort), value, sort)
        return language.term(symbol.operator.call(), problem.rows)

    in_words = is_wordwise(symbols, grammar)
    leaves, productions, rules, literals = [], [], [], {}
    for type, alternatives in grammar.rules.items():
        for each in alternatives:
            if isinstance(each, AnyConstant):
                literals[type] = partial(literal, each.sort)
                leaves += [Leaf(type, literals[type](v)) for v in _suggested(each.sort, problem)]
            elif isinstance(each, Application):
                symbol, args = each
                is_choice = symbol.name == "ite" and args[1:] != (type, type)
                own = () if in_words else [CHOICE] if is_choice else inverses(symbol)
                is_commutative, test = symbol.name in COMMUTATIVE, _test(symbol, symbols)
                production = Production(type, symbol.operator, args, is_commutative, test, own)
                productions.append(production)
                if in_words:
                    rules += [(type, rule) for rule in word_rules(production, symbol, symbols)]
            else:
                leaves.append(Leaf(type, language.term(each, problem.rows)))
    return Vocabulary(grammar.start, leaves, productions, literals, rules, in_words)


def _test(symbol: Symbol, symbols: Symbols) -> Callable[[Any], Any] | None:
    """A definition is a conditional too, if it chooses by its first argument between the others."""
    if symbol.name == "ite":
        return lambda holds: holds
    match symbol.body and symbol.body.expr:
        case Call(name, (test, Input(1), Input(2))) if symbols.by_operator[name].name == "ite":
            if len(symbol.args) == 3 and inputs_of(test) == [0]:
                run = evaluator(test, symbols.operators)
                return lambda value: run((value,)) == 1
    return None


def _suggested(sort: Sort, problem: Problem) -> Iterable[Any]:
    """The constants to build terms from, where any may be used. Deduction finds others."""
    if sort == BOOL:
        return False, True
    if sort == INT:
        return 0, 1, 2, -1, 3
    if sort == STRING:
        cells = [cell for row in problem.inputs for cell in row if isinstance(cell, str)]
        outputs = [output for output in problem.outputs if isinstance(output, str)]
        marks = Counter(
            m for text in cells + outputs for m in dict.fromkeys(re.findall(r"\W", text))
        )
        return "", *(mark for mark, _ in marks.most_common(_MOST_SUGGESTED))
    return 0, 1, (1 << sort.width) - 1, sort.width - 1, 1 << (sort.width - 1)
