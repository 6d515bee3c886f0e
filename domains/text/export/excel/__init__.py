"""A lowered program as one Excel formula, for row 2. LibreOffice runs it too.

Excel 2019 has no regular expressions, lists or variables. So this package has rules of its own for
tokens, dates and numbers, and `translating.py` turns the other column operations into formulas.
"""

import re
from collections.abc import Collection, Iterator

from synthmill.domains.text.export.excel import libreoffice, tokens
from synthmill.domains.text.export.excel.characters import alphabet_guard
from synthmill.domains.text.export.excel.date_reading import read_date
from synthmill.domains.text.export.excel.formulas import fn
from synthmill.domains.text.export.excel.number_reading import read_number, total
from synthmill.domains.text.export.excel.printing import printed
from synthmill.domains.text.export.excel.translating import finished, formula
from synthmill.domains.text.export.target import Target, source_for
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.operations import all_of, when
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.search.program.expression import Call, Const, Expr, Input, inputs_of, parts_of, walk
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


TARGET = Target(_write, libreoffice.run, libreoffice.is_installed, DIALECT)
