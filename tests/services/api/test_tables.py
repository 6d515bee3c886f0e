"""The routes under /v1/tables."""

import io
from base64 import b64decode, b64encode

import pytest
import xlsxwriter

from deploy.local.commands import Deployment
from tests.services.page.steps import workbook

TABLE = b"a,b\n1,x\n2,y\n3,\n"


@pytest.fixture(scope="module")
def post(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("tables")) as deployment:
        http = deployment.serve().http
        yield lambda route, content=TABLE, **fields: http.post(
            f"/v1/tables/{route}", json={"file": b64encode(content).decode(), **fields}
        )


def test_a_table_is_read_with_a_digest_of_its_cells(post):
    cells = post("read").json()
    digest = cells["digest"]
    assert (cells["columns"], cells["partly_filled"]) == (["a", "b"], ["b"])
    assert (cells["rows"], cells["numbers"]) == ([["1", "x"], ["2", "y"], ["3", ""]], [2, 3, 4])
    assert post("read", TABLE.replace(b",", b";")).json()["digest"] == digest
    assert post("read", empty=["y"]).json()["digest"] != digest


def test_a_workbooks_sheets_are_listed_and_the_one_that_was_read_is_named(post):
    content = workbook(("a", "b"), (1, 2))
    assert post("sheets", content).json() == {"sheets": ["Sheet"]}
    assert [post("read", each).json()["sheet"] for each in (content, TABLE)] == ["Sheet", None]
    assert "not an xlsx workbook" in post("sheets").json()["detail"]


def test_one_column_is_written_into_the_bare_file(post):
    assert post("write", column="b", values=[None, "", "z"]).content == b"a,b\n1,x\n2,\n3,z\n"


def test_several_columns_are_written_across_blocks(post):
    rows, wide = range(15_000), "w" * 400
    content = "a,b\n" + "".join(f"{wide},{n}\n" for n in rows)
    columns = [{"name": name, "values": [f"{name}{n}" for n in rows]} for name in "dbc"]
    written = post("write", content.encode(), columns=columns).text.splitlines()
    assert written == ["a,b,d,c", *(f"{wide},b{n},d{n},c{n}" for n in rows)]


def test_only_new_cells_of_csv_get_an_apostrophe_and_those_are_counted(post):
    def write(content, **fields):
        answer = post("write", content, column="b", values=["=1+1"], report=True, **fields).json()
        return b64decode(answer["file"]), answer["escaped"]

    assert write(b"a\n=A1\n") == (b"a,b\n=A1,'=1+1\n", 1)
    assert write(b"a\n=A1\n", raw=True) == (b"a,b\n=A1,=1+1\n", 0)
    assert write(b'{"a":1}\n') == (b'{"a":1,"b":"=1+1"}\n', 0)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"column": "b"}, "together"),
        ({"column": "b", "values": ["1"]}, "has 3 rows"),
        ({"columns": [{"name": "c", "values": [""] * 3}] * 2}, "twice"),
        (
            {"content": workbook(("a", "b"), ("x", "=1+1")), "column": "b", "values": ["1"]},
            "never calculated",
        ),
    ],
)
def test_new_cells_that_do_not_fit_are_refused(post, fields, cause):
    answer = post("write", **fields)
    assert (answer.status_code, cause in answer.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a\n" + b"1\n" * 20_001, "20,000 rows"), (b"a," * 201, "200 columns"), (b"PAR1", "Parquet")],
    ids=["rows", "columns", "parquet"],
)
def test_a_table_past_the_pages_limits_is_refused(post, content, cause):
    answer = post("read", content)
    assert (answer.status_code, cause in answer.json()["detail"]) == (422, True)


def test_a_formula_that_shows_nothing_is_replaced_when_its_cell_is_named(post):
    with xlsxwriter.Workbook(sink := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["a", "b"])
        sheet.write("A2", "x")
        sheet.write_formula("B2", '=" "', value=" ")
    written = post("write", sink.getvalue(), column="b", values=["y"]).content
    assert post("read", written).json()["rows"] == [["x", "y"]]
