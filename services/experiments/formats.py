"""Writes a table as Markdown, CSV or LaTeX. Names and ids are users' text, and stay text."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Literal, TextIO

from synthmill.services.experiments.comparison import Table

Format = Literal["markdown", "csv", "latex"]

_ROWS_A_BLOCK = 10_000
# An underscore between letters is no emphasis. A colon, `www.` or `@` may start a link.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#!:@]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`'"},  # These may be options of `\\`, or ligatures.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def printable(text: str) -> str:
    """A line break or a control character is shown by its escape sequence."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def as_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def as_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(_LATEX.get(each, each) for each in printable(text)))


def write_table(table: Table, format: Format, file: TextIO) -> None:
    if format == "csv":
        _write_csv(table, file)
    else:
        lines = _markdown(table) if format == "markdown" else _latex(table)
        file.writelines(f"{line}\n" for line in lines)


def _markdown(table: Table) -> Iterator[str]:
    headings = _cells(table.headings, as_markdown)
    rule = ["---" if is_text else "---:" for is_text in table.is_text]
    for cells in chain([headings, rule], (_cells(row, as_markdown) for row in table.rows)):
        yield f"| {' | '.join(cells)} |"


def _latex(table: Table) -> Iterator[str]:
    """It needs no package."""
    yield rf"\begin{{tabular}}{{{''.join('l' if each else 'r' for each in table.is_text)}}}"
    yield from (r"\hline", " & ".join(_cells(table.headings, as_latex)) + r" \\", r"\hline")
    yield from (" & ".join(_cells(row, as_latex)) + r" \\" for row in table.rows)
    yield from (r"\hline", r"\end{tabular}")


def _cells(row: Sequence[Any], escape: Callable[[str], str]) -> list[str]:
    return [escape(cell) if isinstance(cell, str) else _number(cell) for cell in row]


def _number(number: float | None) -> str:
    if number is None:
        return ""
    if isinstance(number, int) or number >= 100:
        return f"{number:,.0f}"
    return f"{float(f'{number:.3g}'):f}".rstrip("0").rstrip(".")


def _write_csv(table: Table, file: TextIO) -> None:
    import pyarrow as pa  # The other formats don't pay for these imports.

    from synthmill.services.files.tables.formulas import escape_formulas

    writer, rows = csv.writer(file, lineterminator="\n"), chain([table.headings], table.rows)
    while block := list(islice(rows, _ROWS_A_BLOCK)):
        texts = [printable(cell) for row in block for cell in row if isinstance(cell, str)]
        safe = iter(escape_formulas(pa.array(texts, pa.string()))[0].to_pylist())
        writer.writerows([_csv_cell(cell, safe) for cell in row] for row in block)


def _csv_cell(cell: Any, texts: Iterator[str]) -> Any:
    if isinstance(cell, str):
        return next(texts)
    return round(cell, 6) if isinstance(cell, float) else cell
