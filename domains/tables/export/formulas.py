"""A program of the text language as a computed column, printed by that language's exporters."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from textwrap import indent

from synthmill.domains.tables.export.code import Code
from synthmill.domains.tables.export.scripts import Chain, keywords
from synthmill.domains.tables.export.terms import Term
from synthmill.domains.tables.operators.formulas import program_of
from synthmill.domains.tables.operators.steps import Formula
from synthmill.domains.text.export import exporting, pandas_series, polars, python
from synthmill.domains.text.export.python.functions import row_function
from synthmill.domains.text.export.python.naming import Scope
from synthmill.domains.text.export.python.syntax import docstring, module
from synthmill.domains.text.export.target import facts_of, source_for
from synthmill.domains.text.lowering.digits import sparing
from synthmill.domains.text.lowering.facts import Fact
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Expr, Input
from synthmill.search.program.program import Column, Program

_Body = tuple[str, list[str]]  # A function's docstring and its statements.


def _program(formula: Formula, names: Sequence[str]) -> Program:
    program = program_of(formula)
    columns = (Column(name, old.type) for name, old in zip(names, program.columns, strict=True))
    return replace(program, columns=tuple(columns))


def for_sql(formula: Formula, names: Sequence[str], to: str) -> str:
    """An expression of several lines, on text columns that have these names."""
    return exporting.export(_program(formula, names), to).rstrip("\n")


def _defined(
    term: Term, chain: Chain, to: str, head: str, write: Callable[[Collection[Fact]], _Body]
) -> str:
    """Adds a function to the module, and returns its name."""
    if (key := repr(term)) in chain.script.functions:
        return chain.script.functions[key]
    formula = term.value
    program = _program(formula, formula.columns)
    exporting.export(program, to)  # This checks the lowering against the engine.
    note, lines = sparing(write, facts_of(program))
    name = chain.script.new_name(f"from_{next(iter(formula.columns), 'nothing')}")
    imports = [line for line in lines if line.startswith(("import ", "from "))]
    body = indent("\n".join(line for line in lines if line not in imports), "    ")
    function = f"def {name}{head}:\n{docstring(note, '    ')}\n{body}"
    chain.script.definitions |= dict.fromkeys([*imports, function])
    chain.script.write_module = module  # It knows the imports that such code needs.
    chain.script.functions[key] = name
    return name


def for_polars(term: Term, chain: Chain) -> Code:
    formula, inputs = term.value, [chain.code(arg) for arg in term.args]

    class Steps(polars.PolarsSteps):
        def _code(self, expr: Expr) -> str:
            match expr:
                case Input(place):
                    return inputs[place]
                case Call("cell", (Input(place),)):
                    return f'{inputs[place]}.fill_null("")'
            return super()._code(expr)

    def write(facts: Collection[Fact]) -> _Body:
        value, note = source_for(_program(formula, formula.columns), polars.DIALECT, facts)
        steps = Steps(formula.columns, value)
        result = f'return {steps.result(value, "output"):atom}.replace("", None)'
        return note, [*steps.constants, *steps.lines, result]

    return Code(f"{_defined(term, chain, 'polars', '() -> pl.Expr', write)}()")


def for_pandas(term: Term, chain: Chain) -> Code:
    formula = term.value
    program = _program(formula, formula.columns)

    def write(facts: Collection[Fact]) -> _Body:
        try:
            value, note = pandas_series.source(program, facts)
            steps = pandas_series.SeriesSteps(formula.columns, value)
            result = f"{steps.result(value, 'output'):atom}"
            lines = [*steps.constants, *steps.lines]
        except CannotExport:
            value, note = source_for(program, python.DIALECT, facts)
            lines = row_function(program, value, Scope("of_row"))
            cells = ", ".join(map(pandas_series.cells, formula.columns))
            result = f"pd.Series(map(of_row, {cells}), index=frame.index)"
        return note, [*lines, f'return {result}.astype("string").replace("", pd.NA)']

    name = _defined(term, chain, "pandas", "(frame: pd.DataFrame) -> pd.Series", write)
    pairs = zip(formula.columns, term.args, strict=True)
    numbers = {own: chain.code(arg) for own, arg in pairs if arg.function != "column"}
    return Code(f"{name}({chain.variable}{f'.assign({keywords(numbers)})' * bool(numbers)})")
