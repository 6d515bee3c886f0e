"""A lowered program as one Excel formula, for row 2. LibreOffice runs it too.

Excel 2019 has no regular expressions, lists or variables. So this package has rules of its own for
tokens, dates and numbers, and `translating.py` turns the other column operations into formulas.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from msgspec import structs
from openpyxl.utils import get_column_letter

from synthmill.domains.text.export.excel import libreoffice, tokens
from synthmill.domains.text.export.excel.characters import alphabet_guard
from synthmill.domains.text.export.excel.date_reading import read_date
from synthmill.domains.text.export.excel.formulas import fn
from synthmill.domains.text.export.excel.number_reading import read_number, total
from synthmill.domains.text.export.excel.printing import printed
from synthmill.domains.text.export.excel.translating import finished, formula
from synthmill.domains.text.export.target import Target, source_for, write_step
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.operations import all_of, when
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.domains.text.recipes import Recipe
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import Call, Const, Expr, Input, inputs_of, parts_of, walk
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program

DIALECT = Dialect(
    Feature.WORKDAYS,
    {
        **tokens.RULES,
        "alphabet": alphabet_guard,
        "read_date": read_date,
        "read_number": read_number,
        "add": total,
        "subtract": total,
    },
)
# Excel turns such a text into a number or a date when it is typed in, or read from a CSV file.
_CONVERTED = re.compile(
    r"[-+($]*\d[\d,]*[.,]?\d*[%)]?|\d+[-/]\d+(?:[-/]\d+)?(?: \d+:.*)?|\d+:[\d:.]+(?: \w\w)?"
    r"|\d\d?[- ][^\W\d]{3,9}[- ]\d+|[^\W\d]{3,9} \d\d?, \d+|[^\W\d]{3}-\d\d"
)


def _converted_columns(program: Program) -> Iterator[int]:
    """The columns whose cells might be converted to values that the formula would misread."""
    for index in inputs_of(program.body):
        readers = [part for part in walk(program.body) if Input(index) in parts_of(part)]
        readers = [part for part in readers if not _is_call(part, "empty")]
        if not readers and program.body != Input(index):
            continue
        if readers and all(_is_call(part, "read_date") for part in readers):
            continue
        is_number = all(_is_call(p, "read_number") and Const(".") in parts_of(p) for p in readers)
        harmless = r"-?[\d,.]+" if readers and is_number else r"-?\d+"
        cells = (row[index] for row in program.origin.kinds)
        if any(_CONVERTED.fullmatch(cell) and not re.fullmatch(harmless, cell) for cell in cells):
            yield index


def _is_call(expr: Expr, operator: str) -> bool:
    return isinstance(expr, Call) and expr.operator == operator


def _write(program: Program, facts: Collection[Fact]) -> str:
    value = formula(source_for(program, DIALECT, facts).value)
    tests = (fn("NOT", fn("ISNUMBER", Input(index))) for index in _converted_columns(program))
    return printed(finished(when(all_of(tests), value)), libreoffice.places(program))


def _write_recipe(recipe: Recipe) -> str:
    """Each formula has a line of its own. No other line starts as a formula does."""
    known = libreoffice.recipe_places(recipe)
    letters = {name: get_column_letter(place + 1) for name, place in known.items()}
    inputs = ", ".join(f"{excerpt(c.name)} in column {letters[c.name]}" for c in recipe.columns)
    lines = [f"These formulas are for row 2. They read {inputs}."]
    for name, step in recipe.programs.items():
        origin = structs.replace(step.origin, places=[known[c.name] for c in step.columns])
        where = f"column {letters[name]}" if name in letters else "any free column"
        lines += [
            "",
            f"For {excerpt(name)}, in {where}:",
            write_step(_write, replace(step, origin=origin)),
        ]
    return "\n".join(line if line.startswith("=") else visible(line) for line in lines) + "\n"


TARGET = Target(_write, _write_recipe, libreoffice.run, libreoffice.is_installed, DIALECT)
