"""Guards against CSV injection: keeps a spreadsheet from running a filled cell as a formula."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthmill.domains.text.columns import raw

_NAME = r"[\pL_][\pL\d_.]*"
_CALL = rf"{_NAME}\("
_CELL = r"\$?[A-Za-z]{1,3}\$?\d+\b"
_RANGE = r"\$?[A-Za-z]{1,3}:\$?[A-Za-z]{1,3}\b"
# This matches a reference to another sheet or workbook, or to a program, as `cmd|'/c calc'!A0` is.
_EXTERNAL = rf"(?:{_NAME}[!|\[]|'[^']*'!|\[[^\]]*\]\w*!)\S"
# A cell is a formula if it starts with `=`. One that starts with `+`, `-` or `@` is a formula if a
# call or a reference follows that sign or any later operator.
_FORMULA = rf"(?s)^\s*(?:=|[-+@](?:.*[-+*/^&=<>(])?[\s@]*(?:{_CALL}|{_CELL}|{_RANGE}|{_EXTERNAL}))"
# `@ada99` could name a cell, but people write references in capitals and handles in small letters.
_HANDLE = r"^@\w*[a-z]\w*$"
_MAY_START_A_FORMULA = np.isin(np.arange(256), list(b"=+-@ \t\r\n"))


def escape_formulas(cells: pa.Array) -> tuple[pa.Array, int]:
    """Puts an apostrophe before each formula, and counts them. Nulls stay null."""
    offsets, data = raw(cells)
    if not len(data) or not _MAY_START_A_FORMULA.take(data.take(offsets[:-1], mode="clip")).any():
        return cells, 0
    is_formula = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(is_formula).as_py():
        return cells, 0
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(cells, _HANDLE))
    escaped = pc.binary_join_element_wise("'", cells, "")
    return pc.if_else(is_formula, escaped, cells), is_formula.true_count


def unescape_formulas(cells: pa.Array) -> pa.Array:
    """Takes off the apostrophes that `escape_formulas` would put back."""
    bare = pc.replace_substring_regex(cells, "^'", "", max_replacements=1)
    return pc.if_else(pc.equal(escape_formulas(bare)[0], cells), bare, cells)
