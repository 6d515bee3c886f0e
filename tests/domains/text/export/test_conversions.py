"""A Python export copies the source of a conversion, whoever wrote that."""

import importlib.util
import re
import sys

import pyarrow as pa
import pytest

from synthmill import CannotExport
from synthmill.domains.text.computed.functions import Function, conversion
from synthmill.domains.text.export.exporting import export
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.language import Text
from synthmill.domains.text.runner import ColumnRunner
from synthmill.search.program.expression import Call, Const, Input
from synthmill.search.program.program import Column, Program
from tests.domains.text import hostile
from tests.domains.text.export.test_targets import seeing
from tests.domains.text.programs import parse

PLUG_IN = """
import math
from datetime import date, timedelta
from string import ascii_uppercase as LETTERS
from typing import Literal

from synthmill.domains.text.computed.functions import conversion
from synthmill.domains.text.operators.rewrites import unaccent

UNUSED = 1
RATES = {"a": 2}
RATES["b"] = 3
RATES.update(c=4)

def twice(text):
    return text * RATES["a"]

@conversion
def text(text: str, key: Literal["b", "c"]) -> str | None:
    return twice(text) + LETTERS[RATES[key] * len(text)] if text else None

@conversion("the root of {0}")
def root(value: float) -> float:
    return math.sqrt(value) if value != 7 else math.inf

@conversion
def easter(year: int) -> date:
    return date(year, 3, 22) + timedelta(year % 30)

@conversion
def day_name(day: date) -> str:
    return day.strftime("%A")

@conversion
def word_count(text: str) -> int:
    return 42

@conversion
def plain(text: str) -> str:
    return unaccent.function(text)
"""
NUMBER, DATE = parse('read_number(x, ".", 1)'), parse('read_date(x, "mdy", "en", 1)')


def call(name, *args):
    return Call(name, tuple(Const(arg) if isinstance(arg, str) else arg for arg in args))


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    (path := tmp_path_factory.mktemp("plug") / "own_conversions.py").write_text(PLUG_IN)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    sys.modules[path.stem] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    yield Text("own", [each for each in vars(module).values() if isinstance(each, Function)])
    del sys.modules[path.stem]


def program(language, body):
    return Program(language, (Column("twice", "string"),), body)


@pytest.mark.parametrize("to", ["python", "pandas"])
@pytest.mark.parametrize(
    ("body", "cells"),
    [
        (call("upper", call("text", Input(0), "c")), ["a", "", "far too long"]),
        (call("format_number", call("root", NUMBER), "0.*"), ["2", "2.25", "-1", "7", "0"]),
        (call("format_date", call("easter", NUMBER), "{M}/{D}", "en"), ["2024", "20.5", "0"]),
        (call("day_name", DATE), ["2024-02-29", "2023-02-29", "11:45"]),
        (call("format_number", call("word_count", Input(0)), "0"), ["a b"]),
    ],
)
def test_a_plug_ins_conversion_is_copied_with_what_it_needs(language, body, cells, to):
    own = seeing(program(language, body), [(cell,) for cell in cells])
    code = export(own, to)
    assert not re.search("synthmill|UNUSED|@conversion", code)
    assert own(cells[0])
    if to == "python":
        assert list(map(loaded(code), cells)) == list(map(own, cells))
    runner = ColumnRunner(own, many_rows=0)
    assert runner([pa.array(cells)]).to_pylist() == list(map(own, cells))


def test_other_targets_refuse_a_conversion_by_its_name(language):
    with pytest.raises(CannotExport, match="no function for `word_count`"):
        export(
            program(language, call("format_number", call("word_count", Input(0)), "0")), "duckdb"
        )


def test_a_conversion_that_needs_synthmill_is_refused(language):
    with pytest.raises(CannotExport, match=r"`plain` can't be copied.*import unaccent"):
        export(program(language, call("plain", Input(0))), "python")


def test_a_conversion_whose_source_is_not_to_be_had_is_refused():
    names, ending = {}, "!"
    exec("def typed(text: str) -> str: return text", names)

    def nested(text: str) -> str:
        return text + ending

    language = Text("own", [conversion(names["typed"]), conversion(nested)])
    for name, cause in ("typed", "in no file"), ("nested", "another function's variables"):
        with pytest.raises(CannotExport, match=cause):
            export(program(language, call(name, Input(0))), "python")


def test_a_table_of_knowledge_has_only_the_forms_that_were_seen():
    own = hostile.program('country(x, "code3")')
    by_name, by_any = (
        loaded(export(each, "python")) for each in (seeing(own, [("Peru", "")]), own)
    )
    assert [by_name(cell, "") for cell in (" JAPAN", "UK", "jp")] == ["JPN", "GBR", None]
    assert by_any("jp", "") == "JPN"


@pytest.mark.parametrize("to", ["python", "polars", "duckdb"])
def test_a_product_of_three_numbers_is_exact(to):
    a, b, c = (f'read_number(x, ".", {n})' for n in (1, 2, 3))
    own = hostile.program(f'format_number(multiply(multiply({a}, {b}), {c}), "0.*")')
    assert export(seeing(own, [("99999999.999 x 87654321.125 x 76543219.875", "")]), to)
