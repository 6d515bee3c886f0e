import csv
import io
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthmill.services.files.formats import decoding
from synthmill.services.files.formats.delimited import Delimited
from synthmill.services.files.tables.replay import Replay
from synthmill.services.files.tables.saving import used_columns
from synthmill.services.files.tables.table import ReadOptions
from tests.domains.text import hostile
from tests.helpers import cli, from_lines


@pytest.fixture
def apply(fill, command, tmp_path):
    fill("id,name,last\n1,Ada King,King\n2,Bo Ek,Ek\n3,Cy Ode,\n", "--save", "last.json")
    fill("day,iso\n03/25/2024,2024-03-25\n1/2/2023,2023-01-02\n12/31/1999,\n", "--save", "iso.json")

    def apply(content, *arguments):
        (tmp_path / "next.csv").write_text(content)
        return command("apply", *arguments, "next.csv")

    return apply


def test_programs_find_their_columns_by_name_and_keep_cells_that_have_a_value(apply):
    done = apply(
        "day;iso; name\n4/5/2025;;Di Orr\n\n6/7/2025;mine;Ed Li\n;;Flo Wu", "last.json", "iso.json"
    )
    wanted = (
        "day;iso; name;last\n4/5/2025;2025-04-05;Di Orr;Orr\n\n6/7/2025;mine;Ed Li;Li\n;;Flo Wu;Wu"
    )
    assert (done.status, done.output.decode()) == (0, wanted)
    assert 'Filled 1 of 3 rows of "iso", and kept 1' in done.said


def test_drifted_rows_are_counted_and_listed(apply, tmp_path):
    table = "day\n4/5/2025\n25/03/2025\nsoon\nMar 5 2025\n"
    done = apply(table, "iso.json", "--report", "report.jsonl", "--lenient")
    assert (done.status, done.output) == (
        0,
        b"day,iso\n4/5/2025,2025-04-05\n25/03/2025,\nsoon,\nMar 5 2025,2025-03-05\n",
    )
    assert "1 row with the day and the month in another order" in done.said
    assert 'row 4: "soon"' in done.said
    report = map(json.loads, (tmp_path / "report.jsonl").read_text().splitlines())
    assert {line["row"]: line["trouble"] for line in report} == {3: "other_order", 4: "misfit"}
    assert apply("day\n4/5/2025\nsoon\n", "iso.json")[:2] == (
        1,
        b"day,iso\n4/5/2025,2025-04-05\nsoon,\n",
    )


def test_rows_on_which_the_program_behaves_in_a_new_way_are_listed_by_kind(fill, apply, tmp_path):
    fill("size,bytes\n£3.2M,3200000\n£14.5M,14500000\n£820K,820000\n£1.7M,\n", "--save", "n.json")
    done = apply("size\n£9.1M\n¥6.3M\n£8.8Cr\n$4.4M\n", "n.json", "--report", "report.jsonl")
    assert (done.status, done.output.splitlines()[1].decode()) == (1, "£9.1M,9100000")
    report = from_lines((tmp_path / "report.jsonl").read_text("utf-8"))
    reasons = {line["row"]: line["reason"] for line in report if line["trouble"] == "new_trait"}
    assert sorted(reasons) == [3, 4, 5]
    assert f"2 rows where {reasons[3]}:" in done.said
    assert f"1 row where {reasons[4]}:" in done.said


@pytest.mark.parametrize("last", ["25/03/2025,", "25/03/2025,typed"])
def test_a_table_that_contradicts_the_convention_gets_no_output(apply, command, tmp_path, last):
    table = "day,iso\n" + "03/04/2025,\n" * 100_000 + last
    done = apply(table, "iso.json", "--report", "report.jsonl")
    assert (done.status, done.output, 'row 100002: "25/03/2025"' in done.said) == (1, None, True)
    assert "other_order" in (tmp_path / "report.jsonl").read_text()
    assert command("apply", "iso.json", "next.csv", output=["--in-place"]).status == 1
    assert (tmp_path / "next.csv").read_text() == table
    piped = cli("apply", "iso.json", "-", input=table)
    assert (piped.returncode, piped.stdout) == (1, "")


def test_a_table_that_keeps_to_the_convention_reaches_a_pipe(apply):
    piped = cli("apply", "iso.json", "-", input="day\n03/04/2025\n")
    assert (piped.returncode, piped.stdout) == (0, "day,iso\n03/04/2025,2025-03-04\n")


@pytest.mark.parametrize("table", ["name,last\nDi Orr,?\n", "name\n"])
def test_filling_nothing_is_no_silent_success(apply, table):
    done = apply(table, "last.json")
    assert (done.status, "Nothing was filled" in done.said) == (1, True)
    assert apply(table, "last.json", "--lenient").status == 0


@pytest.mark.parametrize(
    ("table", "arguments", "cause"),
    [
        ("who,x\nA B,1\n", ["last.json"], 'no column is named "name"'),
        ("name,name\nA B,C D\n", ["last.json"], '2 columns are named "name"'),
        ("name\nA B\n", ["last.json", "last.json"], "two programs"),
        ("name\nA B\n", ["next.csv"], "not a program"),
        ("name\nA B\n", ["last.json", "--column", "name"], "--column"),
        ("name,x\n" + "A B,1\n" * 300_000 + "A B,1,2\n", ["last.json"], "row 300,002"),
    ],
    ids=range(6),
)
def test_a_refusal_leaves_no_output(apply, table, arguments, cause):
    done = apply(table, *arguments)
    assert (done.status, done.output, cause in done.said) == (2, None, True)


def test_a_results_program_takes_other_names_and_one_may_read_anothers_output(apply, tmp_path):
    (tmp_path / "loud.json").write_text(json.dumps(hostile.program("upper(y)").to_json()))
    assert apply("who\nab\n", "loud.json", "--from", "who").output == b"who,loud\nab,AB\n"
    saved = json.loads((tmp_path / "last.json").read_text()) | {"output": "y"}
    (tmp_path / "y.json").write_text(json.dumps(saved))
    assert "reorder" in apply("name,y\nDi Orr,\n", "loud.json", "y.json").said
    assert apply("name\nDi Orr\n", "y.json", "loud.json").output == b"name,y,loud\nDi Orr,Orr,ORR\n"


def test_a_cell_that_is_a_columns_name_is_no_header(apply):
    assert apply(",name\n0,Di Orr\n1,name\n", "last.json").output.startswith(
        b",name,last\n0,Di Orr,Orr"
    )


def test_apply_loads_no_model_solver_or_data_frame_library_that_it_has_no_use_for(apply):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = cli("apply", "iso.json", "-", input="day\n03/04/2025\n", env=environment)
    imported = {line.rpartition(" ")[2] for line in done.stderr.splitlines()}
    assert (done.returncode, "pyarrow.lib" in imported) == (0, True)
    assert not imported & {"pandas.core", "onnxruntime", "numba", "z3", "safetensors", "sqlglot"}
    assert "polars" not in imported  # It only pays on a large table.


def test_findings_in_many_blocks_come_in_the_order_of_the_table(apply, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_CHARACTERS", 100)
    names = ["Di  Orr" if n % 30 == 7 else f"Di Or{'r' * (n % 9)}" for n in range(600)]
    done = apply("\n".join(["name", *names]), "last.json", "--report", "report.jsonl")
    assert done.output.decode().splitlines()[1:] == [f"{n},{n.split()[-1]}" for n in names]
    report = from_lines((tmp_path / "report.jsonl").read_text())
    assert [line["row"] for line in report] == list(range(9, 602, 30))


CELLS = st.text(st.sampled_from('ab é,"\r\n\ufeff'), max_size=4)


@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=8),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 60),
)
def test_any_csv_reads_back_with_only_the_new_cells(rows, quoting, ending, block):
    lines = []
    for row in [["x", "old", "z"], *rows]:
        csv.writer(line := io.StringIO(), quoting=quoting).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + ending)
    program, sink = used_columns(hostile.program('upper(x) + "!"'))[0], io.BytesIO()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "_BLOCK_CHARACTERS", block)
        table = Delimited(
            io.BytesIO("".join(lines).encode()), ReadOptions(separator=",", header_row=1), ""
        )
        replay = Replay(table, {"old": program, "new": program})
        table.write(sink, replay.added, replay.edited(list))

    def filled(row):
        x, old, z = [*row, "", ""][:3]
        if not "".join(row).strip():
            return row + ["", ""][: len(row) == 3]
        return [x, old if old.strip() else program(x), z, program(x)]

    written = list(csv.reader(io.StringIO(sink.getvalue().decode(), newline="")))
    assert written == [["x", "old", "z", "new"], *map(filled, rows)]
