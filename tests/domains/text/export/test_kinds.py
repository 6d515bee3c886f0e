"""The recorded kinds of row say all that an export needs, and nothing of the cells."""

import re
from dataclasses import replace

import pyarrow as pa
import pytest

from synthmill import export, solve
from synthmill.domains.text.export.exporting import target, unchecked
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.export.target import Job
from synthmill.domains.text.lowering.facts import Observer
from synthmill.domains.text.lowering.kinds import kinds_of, rows_like
from synthmill.domains.text.sampling import kinds_in
from synthmill.search.program.program import Origin
from tests.domains.text import hostile

DATE = 'format_date(read_date(x, "mdy", "en", 1), "{YYYY}-{MM}-{DD} {HH}", "en")'
NUMBER = 'format_number(read_number(x, ".", -1), "0.0")'
_READ, _DAY = 'read_number(x, ".", 1)', 'read_date(x, "mdy", "en", 1)'
_LIMIT = 'read_date("2001-03-31", "ymd", "en", 1)'
BAND = f'if({_READ} < 200, "low", "high")'


@pytest.mark.parametrize(
    ("source", "cell", "kept"),
    [
        ("upper(match(x, word, -1))", "Dr Zoë Ångström-Иванова 東京 078-05-4493 💊", ""),
        (DATE, "Harriet Quimby, seen 7/24/1987 4:56 pm in Ward 93", "pm"),
        (DATE, "19870724T0456 Quimby", "T"),
        (NUMBER, "Quimby owes (USD 48,975.36)", ""),
        ('if(contains(x, "owes"), "y", "n")', "Quimbyowes 4987", "owes"),
    ],
)
def test_a_kind_keeps_only_what_the_program_goes_by(source, cell, kept):
    program = hostile.program(source)
    ((masked, other),) = kinds_of(program, [(cell, "Secret")])
    assert Observer(program)((masked, other))[1] == Observer(program)((cell, "Secret"))[1]
    assert kept in masked
    pairs = {cell[at : at + 2] for at in range(len(cell) - 1)}
    same = {pair for pair in pairs if pair.isalnum() and pair in masked + other}
    assert {pair for pair in same if pair not in kept} == set()
    assert not re.search("[東京💊]", masked)


def test_rows_are_made_up_anew_for_each_kind():
    program = hostile.program(DATE)
    kinds = [tuple(row) for row in kinds_of(program, [("Mar 5, 2020 4:56 PM", "")])]
    outputs = [program(*row) for row in rows_like(Observer(program), kinds, 100)]
    assert None not in outputs
    assert len({output[5:7] for output in outputs}) > 6
    assert len(set(outputs)) > 90


@pytest.mark.parametrize(
    ("source", "usual", "odd"),
    [
        (DATE, "Jan 5, 2020 0{}:00", ["Sept 5, 2020 01:00", "June 5, 2020 01:00", "1/2/77 3 PM"]),
        (NUMBER, "{}.5", ["(1,234.5)", "123456789012345.123456789"]),
        ("title(x) + substring(x, 0, 1)", "ab cd{}", ["it's x", "Ωmega x", "e\u0301 x"]),
    ],
)
def test_a_single_odd_row_in_a_long_column_is_covered(source, usual, odd):
    cells = [usual.format(n % 10) for n in range(20_000)]
    cells[777:777] = odd
    program = hostile.program(source)
    kinds = kinds_in(program, [pa.array(cells), pa.repeat("", len(cells))])
    transform = loaded(export(replace(program, origin=Origin(kinds=kinds)), "python"))
    assert [transform(cell, "") for cell in odd] == [program(cell, "") for cell in odd]
    assert None not in [program(cell, "") for cell in odd]


def in_a_long_table(source, usual, rare):
    program, cells = hostile.program(source), [usual] * 3000 + [rare] + [usual] * 3000
    kinds = kinds_in(program, [pa.array(cells), pa.array([""] * len(cells))])
    return replace(program, origin=Origin(kinds=kinds))


def test_one_old_date_in_a_long_table_is_recorded():
    program = in_a_long_table(DATE, "04/03/1987 10:30", "04/03/1850 10:30")
    assert any(program(*row) < "1900" for row in program.origin.kinds)


@pytest.mark.parametrize("rare", ["ada king-noel", "ada king ", " ada king", "ada  king"])
def test_one_name_that_is_not_bare_words_in_a_long_table_is_recorded(rare):
    program = in_a_long_table("title(match(x, word, -1))", "ada king", rare)
    assert "a space apart" not in export(program, "duckdb")


def test_one_row_on_the_other_side_of_a_limit_in_a_long_table_is_recorded():
    program = in_a_long_table(BAND, "512", "137")
    assert {program(*row) for row in program.origin.kinds} == {"low", "high"}


@pytest.mark.parametrize(
    ("source", "row", "limit"),
    [
        (BAND, ("$512", ""), "$200"),
        (f'if({_DAY} < {_LIMIT}, "low", "high")', ("04/23/1987", ""), "03/31/2001"),
        (f'if({_READ} < {_READ.replace("x", "y")}, "low", "high")', ("1", "23"), None),
    ],
)
def test_made_up_rows_lie_on_a_limit_and_on_both_its_sides(source, row, limit):
    program = hostile.program(source)
    kinds = [tuple(each) for each in kinds_of(program, [row])]
    rows = list(rows_like(Observer(program), kinds, 20))
    assert {program(*each) for each in rows} == {"low", "high"}
    assert any(x == (limit or y) for x, y in rows)


@pytest.mark.parametrize(
    ("source", "cell", "secret"),
    [
        ('country(split(x, ",", -1), "code")', "Lyon, France", "France"),
        ('country(lower(x), "code")', "Côte d'Ivoire", "Ivoire"),
        ('subdivision(x, "US", "name")', "WY", "WY"),
        ("from_base64(x)", "SGFycmlldCBRdWltYnk=", "dW|Fy|ml"),
        ('format_number(from_words(x), "0")', "forty-two", "forty|two"),
    ],
)
def test_a_kind_hides_a_text_that_converts_only_as_it_is(source, cell, secret):
    ((masked, _),) = kinds_of(hostile.program(source), [(cell, "")])
    assert not re.search(secret, masked)


@pytest.mark.parametrize("to", ["python", "polars", "duckdb"])
def test_a_guard_admits_other_latin_letters_but_no_combining_accent(to):
    program = solve({"Lovelace": "Lov", "Turing": "Tur"})
    rows = [("Yılmaz",), ("O’Hara",), ("Łoś",), ("E\u0301mile",)]
    (outputs,) = target(to).run([Job(program, unchecked(program, to), rows)])
    assert outputs == ["Yıl", "O’H", "Łoś", None]
