"""Describes a library's functions for people: the definition, the types and a use of each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from synthmill.models.library.learning import Frontier
from synthmill.search.core.solver import Run
from synthmill.search.core.task import Settings
from synthmill.search.library.functions import Function, flattened, inline
from synthmill.search.library.grammar import signatures
from synthmill.search.library.rewriting import rewrite_all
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
) -> list[Described]:
    """Describes the functions that differ from all the earlier ones, whatever their names."""
    known, described = {function.body for function in flattened(earlier)}, []
    ids = [id for id, frontier in tasks.items() for _ in frontier.programs]
    programs = (program for frontier in tasks.values() for program in frontier.programs)
    uses = rewrite_all(programs, functions, tasks[ids[0]].language)
    # A function may be called only by later ones, so those are inlined before its turn comes.
    for function, flat in zip(functions[::-1], flattened(functions)[::-1], strict=True):
        callers = [place for place, use in enumerate(uses) if _calls(use, function.name)]
        if callers and flat.body not in known:
            best = min(callers, key=lambda place: len([*walk(uses[place])]))
            described.append(_described(function, flat, ids[best], tasks[ids[best]], uses[best]))
        for place in callers:
            uses[place] = inline(uses[place], [function])
    return described[::-1]


def _calls(expr: Expr, name: str) -> bool:
    return any(isinstance(part, Call) and part.operator == name for part in walk(expr))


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
