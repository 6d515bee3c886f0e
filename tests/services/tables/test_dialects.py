"""CSV with padding and with backslash escapes."""

import csv
import io
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthmill.services.files.formats import decoding
from synthmill.services.files.formats.delimited import Delimited
from synthmill.services.files.formats.dialect import Dialect
from synthmill.services.files.formats.scanning import measure, scan
from synthmill.services.files.tables.table import ReadOptions


def opened(text, **reading):
    return Delimited(io.BytesIO(text.encode()), ReadOptions(**reading), ".csv")


def read(text, **reading):
    table = opened(text, **reading)
    rows = [table.names]
    for block in table.blocks():
        columns = (block.column(index).to_pylist() for index in range(len(table.names)))
        rows += map(list, zip(*columns, strict=True))
    return rows


def with_column(text, values, **reading):
    table, sink, values = opened(text, **reading), io.BytesIO(), iter(values)
    edited = (
        (block, {len(table.names): pa.array([next(values) for _ in block.numbers], pa.string())})
        for block in table.blocks()
    )
    table.write(sink, ["new"], edited)
    return sink.getvalue().decode()


@pytest.mark.parametrize(
    ("table", "wanted"),
    [
        ("id, name, last\n1, Ada King, King\n2, Bo Ek,{}\n3, Cy Ode, {}\n", (" Ek", "Ode")),
        ("id, name, last\n1, Ada King,King\n2, Bo Ek, Ek\n3, Cy Ode{}\n", (", Ode",)),
        ("id; name; last\r\n1; Ada King; King\r\n2; Bo Ek; {}\r\n", ("Ek",)),
        ("last | name | id\nKing | Ada King | 1\n{} | Bo Ek | 2\n", ("Ek",)),
        (
            "id,  name,     last\n1,   Ada King, King\n222, Bo Ek,    Ek\n3,   Cy Ode,{}\n",
            (" Ode",),
        ),
        ('"id", "name", "last"\n"1, 2", "Ada King", "King"\n3, "Bo Ek", "{}"\n', ("Ek",)),
        ('id,name,last\n1, "Dr, Ada King",King\n2, "Bo Ek",Ek\n3, "Cy Ode",{}\n', ("Ode",)),
    ],
)
def test_padding_is_no_part_of_a_cell_and_new_cells_get_it(fill, table, wanted):
    done = fill(table.replace("{}", ""))
    assert done.output.decode() == table.format(*wanted), done.said
    assert "match(name, word, -1)" in done.said


@pytest.mark.parametrize(
    ("table", "cells"),
    [
        ("id,text\n1, a\n2,b\n3,  c\n", [" a", "b", "  c"]),
        ("id,text\n1, a\n2, b\n", [" a", " b"]),
        ("id, text\n1, a\n2,b\n3,c\n", [" a", "b", "c"]),
        ('id, text\n1, a\n2,   b\n3, " c "\n', ["a", "  b", " c "]),
        ('id,text\n1,a\n2, "b"\n3, "c\n', ["a", ' "b"', ' "c']),
    ],
)
def test_a_cells_own_spaces_stay(table, cells):
    assert [row[1] for row in read(table)[1:]] == cells


@pytest.mark.parametrize(
    ("table", "reading", "wanted"),
    [
        ("a, b\n1, 2\n3, 4\n", {}, 'a, b, new\n1, 2, x\n3, 4,"\\, ""y"""\n'),
        ('a, b\n1, "2"\n3, 4\n', {}, 'a, b, new\n1, "2", x\n3, 4, "\\, ""y"""\n'),
        ('"a","b"\n1,2\n3,4\n', {}, '"a","b","new"\n1,2,"x"\n3,4,"\\, ""y"""\n'),
        ("a,b\n1,2\n3,4\n", {"backslash": True}, 'a,b,new\n1,2,x\n3,4,"\\\\, \\"y\\""\n'),
        (
            "a,b\n1,2\n3,4\n",
            {"backslash": True, "no_quotes": True},
            'a,b,new\n1,2,x\n3,4,\\\\\\, "y"\n',
        ),
    ],
)
def test_an_added_column_is_written_as_the_others_are(table, reading, wanted):
    assert with_column(table, ["x", '\\, "y"'], **reading) == wanted


def test_spark_escapes_only_inside_quotes_and_mysql_without_them():
    spark = 'a,b\n\\\\host\\dir\\,"say \\"hi\\" \\\\"\n\\N,"one\\\ntwo"\n'
    assert read(spark, backslash=True)[1:] == [
        ["\\\\host\\dir\\", 'say "hi" \\'],
        ["\\N", "one\ntwo"],
    ]
    mysql = 'a\tb\n"x\\\ty\\\\\tone\\\ntwo\\n\n\\N\t""\n'
    assert read(mysql, backslash=True, no_quotes=True)[1:] == [
        ['"x\ty\\', "one\ntwo\n"],
        ["\\N", '""'],
    ]


@pytest.mark.parametrize(
    ("cell", "flags", "advised"),
    [
        ('"a \\"b\\" c"', [], ["--backslash"]),
        ('"12\\""', [], ["--backslash"]),
        ('"a\\",b"', [], ["--backslash"]),
        ('"one\ntwo \\"b\\""', [], ["--backslash"]),
        ('"A" side', [], ["--no-quotes"]),
        ("a\\,b", [], ["--backslash", "--no-quotes"]),
        ('"dir\\"', ["--backslash"], []),
        ('"a,b"', ["--no-quotes"], []),
    ],
)
def test_the_flags_that_a_refusal_advises_work(fill, cell, flags, advised):
    table = f"id,name,last\n1,Ada King,King\n{cell},Bo Ek,Ek\n3,Cy Ode,"
    refused = fill(table, *flags, "--column", "last")
    assert (refused.status, "row 3" in refused.said) == (2, True)
    assert re.findall(r"add (--[\w-]+)", refused.said) == advised
    assert re.findall(r"leave out (--[\w-]+)", refused.said) == flags
    assert fill(table, *advised).output.decode() == table + "Ode"


def test_no_flag_is_advised_that_would_break_the_rows_below(fill):
    said = fill('id,name,last\n1,"Al" King,King\n"2, 3",Bo Ek,Ek\n4,Cy Ode,\n').said
    assert "row 2 has a quote" in said
    assert "--no-quotes" not in said


TEXTS = st.text(st.sampled_from('an é,"\\\r\n'), max_size=4)


@given(
    st.lists(st.tuples(TEXTS, TEXTS), max_size=6),
    st.sampled_from(["padded", "backslash", "no quotes"]),
    st.integers(1, 40),
)
def test_any_texts_are_read_and_written_in_each_dialect(rows, kind, block):
    def cell(text):
        if kind == "padded":
            return ' "' + text.replace('"', '""') + '"'
        if kind == "backslash":
            return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
        return re.sub(r"[,\\\r\n]", r"\\\g<0>", text)

    table = "".join(f"{n},{cell(a)}\n" for n, a in [("id", "a"), *enumerate(a for a, _ in rows)])
    reading = {"backslash": kind != "padded", "no_quotes": kind == "no quotes"}
    reading |= {"separator": ",", "header_row": 1}
    wanted = [["id", "a", "new"], *([str(n), *row] for n, row in enumerate(rows))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "_BLOCK_CHARACTERS", block)
        written = with_column(table, [new for _, new in rows], **reading)
        assert read(written, **reading) == wanted
    if kind != "no quotes":
        options = {"skipinitialspace": True} if kind == "padded" else {"escapechar": "\\"}
        assert list(csv.reader(io.StringIO(written, newline=""), **options)) == wanted


def test_a_new_cell_goes_under_its_name_in_a_row_with_spare_separators():
    written = with_column('a,b\n1,2,\n3,4\n5,6,,""\n', ["x", "y", "z"], header_row=1)
    assert written == 'a,b,new\n1,2,x,\n3,4,y\n5,6,z,,""\n'


@given(
    st.lists(st.sampled_from([*'aé ,,,"\\\r\n', '""', '"a,"', '"\n"', "\r\n"]), min_size=1),
    st.builds(Dialect, st.just(","), st.sampled_from(['"', ""]), st.booleans(), st.booleans()),
)
def test_the_fast_scan_finds_the_cells_that_the_parser_does_or_declines(parts, dialect):
    text = "".join(parts)
    if fast := scan(text.encode(), 4, dialect):
        rows = list(dialect.rows(text))
        slow = measure([row.text for row in rows], [row.cells for row in rows])
        assert list(map(list, fast)) == list(map(list, slow))


@pytest.mark.parametrize("text", ['a,5" disk\n', '"a\nb","c""d"\r\n\r\n', "a\nb,c"])
def test_the_fast_scan_takes_inches_line_breaks_and_short_rows(text):
    assert scan(text.encode(), 2, Dialect(",")) is not None


def test_blocks_stay_small_if_each_ends_inside_a_long_cell():
    row = '1,"' + ("x" * 99 + "\n") * 1000 + '"\n'
    sizes = [len(block.numbers) for block in opened("id,text\n" + row * 100).blocks()]
    assert (sum(sizes), max(sizes) < 25) == (100, True)
