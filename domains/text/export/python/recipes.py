"""A recipe as one module, which has a function for each column."""

import ast
from collections.abc import Callable, Collection, Sequence
from functools import partial

from synthmill.domains.text.export.python.naming import Names, Scope, variable_for
from synthmill.domains.text.export.python.syntax import Copied, docstring, module
from synthmill.domains.text.export.target import write_step
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.recipes import Recipe
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import formatted, identifier
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program

# It gives what a program assumes, and its definitions. The last of those is its function.
Define = Callable[[Scope, Program, Collection[Fact]], tuple[str, list[str]]]
_INDENT, _QUOTES = "    ", '"""'


def step_functions(recipe: Recipe, verb: str, define: Define) -> tuple[list[str], list[str]]:
    """The name of each step's function, and the definitions of all that the steps use."""
    names, defined = Names(), dict[str, str]()
    functions = [names.new(f"{verb}_{variable_for(name)}") for name in recipe.programs]
    definitions = list[str]()
    for function, (name, step) in zip(functions, recipe.programs.items(), strict=True):
        scope = Scope(
            function, identifier(variable_for(name), ()).rstrip("_"), names.taken, defined
        )
        note, (*helpers, last) = write_step(partial(define, scope), step)
        new = [each for each in helpers if each and each not in definitions]
        if twice := _top_names(new) & _top_names(definitions):
            raise CannotExport(f"two of its columns need another meaning for `{min(twice)}`")
        definitions += [*new, _with_note(last, note)]
    # Constants come first, as in a module that is written by hand.
    return functions, sorted(
        definitions, key=lambda d: isinstance(d, Copied) or d.startswith("def ")
    )


def recipe_module(recipe: Recipe, definitions: Sequence[str], function: Sequence[str]) -> str:
    return formatted(module(summary_of(recipe), ["", *definitions, "\n".join(function)]))


def summary_of(recipe: Recipe) -> str:
    """A few sentences for the top of an export."""
    new, read = _listed(list(recipe.programs)), _listed([c.name for c in recipe.columns])
    return f"Makes {new} from {read}."


def _listed(names: Sequence[str]) -> str:
    *others, last = (f'"{visible(name)}"' for name in names)
    return f"the columns {', '.join(others)} and {last}" if others else f"the column {last}"


def _with_note(function: str, note: str) -> str:
    """Adds a paragraph to a function's docstring, or gives it one."""
    head, body = function.split("\n", 1)
    if not body.startswith(_INDENT + _QUOTES):
        return "\n".join([head, docstring(note, _INDENT), body])
    _, summary, body = body.split(_QUOTES, 2)
    paragraph = docstring(note, _INDENT).split(_QUOTES)[1].rstrip()
    said = f"{summary.rstrip()}\n\n{_INDENT}{paragraph}\n{_INDENT}"
    return f"{head}\n{_INDENT}{_QUOTES}{said}{_QUOTES}{body}"


def _top_names(definitions: Sequence[str]) -> set[str]:
    """The names that these statements define. Imports are compared by `module`."""
    names = set[str]()
    for statement in ast.parse("\n".join(definitions)).body:
        match statement:
            case ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                names.add(name)
    return names
