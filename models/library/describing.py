"""Describes a library's functions for people: the definition, the types and a use of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from synthmill.models.library.learning import Frontier
from synthmill.search.core.solver import Run
from synthmill.search.core.task import Settings
from synthmill.search.library.functions import Function, flattened
from synthmill.search.library.grammar import signatures
from synthmill.search.library.rewriting import rewrite
from synthmill.search.library.showing import show
from synthmill.search.program.expression import Call, Expr, walk

_EXAMPLES_SHOWN = 8  # A grammar's types need few.


class Described(NamedTuple):
    name: str
    definition: str
    types: list[str]  # Those that it has in the task of `use`. A polymorphic function has several.
    task: str  # The id of a task.
    use: str  # That task's program, written with the function.


def describe_new(
    functions: Sequence[Function], earlier: Sequence[Function], tasks: Mapping[str, Frontier]
) -> Iterator[Described]:
    """Describes the functions that differ from all the earlier ones, whatever their names."""
    known = {function.body for function in flattened(earlier)}
    programs = [(id, own, program) for id, own in tasks.items() for program in own.programs]
    programs.sort(key=lambda each: each[1].language.cost(each[2]))
    for place, flat in enumerate(flattened(functions)):
        if flat.body in known:
            continue
        for id, frontier, program in programs:
            # The later functions are left out, since one of them may hide every call of this one.
            use = rewrite(program, functions[: place + 1], frontier.language)
            if any(isinstance(part, Call) and part.operator == flat.name for part in walk(use)):
                yield _described(functions[place], flat, id, frontier, use)
                break


def _described(
    function: Function, flat: Function, id: str, frontier: Frontier, use: Expr
) -> Described:
    language, dataset = frontier.language, frontier.instance.dataset
    shown = range(len(dataset.examples))[:_EXAMPLES_SHOWN]
    problem = replace(frontier.instance, shown=shown).problem(Run.start(Settings()))
    types = [
        f"({', '.join(args)}) -> {result}" if args else result
        for args, result in signatures(language, language.grammar(problem), flat)
    ]
    columns = [column.name for column in dataset.columns]
    text = language.show_term(use, columns)
    return Described(function.name, show(language, function), types, id, text)
