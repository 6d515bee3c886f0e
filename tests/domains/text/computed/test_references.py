"""Programs that look keys up in a task's own tables."""

import json
import pickle
from random import Random

import pandas as pd
import polars as pl
import pytest

import synthmill
from synthmill.domains.text.export.exporting import differences
from synthmill.domains.text.references import tables
from synthmill.search.program.frames import Table
from synthmill.services.api.routes.exports import Export, export_program
from tests.helpers import task


def table(columns, *rows):
    return {"columns": columns.split(), "rows": [list(row) for row in rows]}


MONEY = table(
    "code name rate since",
    ("ZED", "Zembla Crown", 0.92, "1792-04-02"),
    ("RUR", "Ruritanian Mark", 1.17, "1707-05-01"),
    ("OZD", "Emerald Dollar", 0.0061, "1871-06-27"),
    ("TWO", "First Name", 1, None),
    ("TWO", "Second Name", 1, "1900-01-01"),
    ("NIL", " ", None, None),
    ("", "Nameless", 5, None),
)
STAFF = table("id first team", (100, "Ada", "T1"), (101, "Alan", "T2"), (102, "Grace", "T1"))
TEAMS = table("team title", ("T1", "Research"), ("T2", "Sales"))
ALL = {"money": MONEY, "staff": STAFF, "teams": TEAMS}


def solve(examples, inputs=(), references=ALL, **options):
    return synthmill.solve(examples, inputs, references=references, timeout=60, **options)


def result_of(*pairs, inputs=(), references=ALL, **fields):
    rows = [[cell] for cell in inputs]
    return synthmill.solve_task(task(*pairs, inputs=rows, references=references, **fields))


@pytest.mark.parametrize(
    ("examples", "row", "output"),
    [
        ({"ZED": "Zembla Crown"}, " ozd", "Emerald Dollar"),
        ({"Zembla Crown": "ZED"}, "emerald   DOLLAR", "OZD"),
        ({"12 ZED": "12 (ZEMBLA CROWN)"}, "7 RUR", "7 (RURITANIAN MARK)"),
        ({"ZED": "Crown"}, "OZD", "Dollar"),
        ({"ZED": "April 1792", "RUR": "May 1707"}, "OZD", "June 1871"),
        ({"120.50 ZED": "110.86", "10 RUR": "11.70"}, "5000 OZD", "30.50"),
        ({("ZED", 120.5): 110.86, ("RUR", 10): 11.7}, ("OZD", 50), 0.305),
        ({"x-100-a": "Ada, Research"}, "y-101-b", "Alan, Sales"),
        ({"zed": "ZED", "Rur": "RUR", "abc": ""}, "xyz", None),
    ],
)
def test_a_value_is_used_as_a_cell_would_be(examples, row, output):
    assert solve(examples, [row]).apply([row]) == [output]


def test_each_row_with_no_value_is_listed_with_its_cause():
    rows = "OZD", "SEK", "TWO", "NIL", "", "DKK"
    result = result_of(("ZED", "Zembla Crown"), ("RUR", "Ruritanian Mark"), inputs=rows)
    assert result["outputs"] == ["Emerald Dollar", *[None] * 5]
    causes = {row: d["reason"] for d in result["doubtful"] for row in (d["row"], *d["similar"])}
    assert causes[1] == causes[5] == 'the reference "money" has no such "code"'
    assert causes[2] == 'the reference "money" has several values of "name" for this "code"'
    assert causes[3] == 'the reference "money" has an empty "name" for this "code"'


def test_repeated_keys_count_only_if_their_values_differ():
    found = tables.Reference.of("money", Table(**MONEY))
    values = [found.find("two", "code", column) for column in ("name", "rate", "since")]
    assert values == [None, "1", "1900-01-01"]


def test_an_example_whose_key_has_several_values_is_not_taken_for_solved():
    result = result_of(("TWO", "First Name"), inputs=["ZED"])
    assert (result["status"], result["outputs"]) == ("unconvincing", None)
    assert 'several values of "name" for the "code" "TWO"' in result["message"]


def test_an_example_may_show_what_a_missing_key_gives():
    names = {"ZED": "Zembla Crown", "ABC": "unknown", "RUR": "Ruritanian Mark", "ZZZ": "unknown"}
    program = solve(names, ["OZD", "SEK"])
    assert program.apply(["OZD", "SEK", "TWO"]) == ["Emerald Dollar", "unknown", None]
    with pytest.raises(synthmill.CannotExport, match="keys with several values"):
        synthmill.export(program, "python")


def test_a_job_that_needs_no_table_reads_none():
    program = solve({"100 Ada Lovelace": "Lovelace"})
    assert synthmill.load(program.to_json())("7 Bo Ek") == "Ek"
    failed = result_of(("Q", "Foo"), ("RRRR R", "Barz"))
    assert "no reference has a key that the examples have" in failed["message"]


def test_the_column_of_keys_that_most_rows_have_is_chosen():
    codes = table("old new name", ("A1", "A1", "Oslo"), ("B7", "B2", "Lima"), ("C9", "C3", "Pune"))
    for rows in ["B2", "C3"], ["B7", "C9"]:
        assert solve({"A1": "Oslo"}, rows, {"codes": codes}).apply(rows) == ["Lima", "Pune"]


def test_a_sketch_may_look_up_and_so_may_its_holes():
    for sketch in 'upper(reference(??, "money", "code", "name"))', "upper(??)":
        program = solve({"1 ZED": "ZEMBLA CROWN", "2 RUR": "RURITANIAN MARK"}, sketch=sketch)
        assert program("3 OZD") == "EMERALD DOLLAR"
    absent = result_of(("a", "b"), sketch='reference(x, "other", "a", "b")')
    assert (absent["status"], '"other"' in absent["message"]) == ("invalid", True)


def test_a_saved_program_has_no_data_and_needs_its_table_again():
    program = solve({"ZED": "April 1792", "RUR": "May 1707"}, ["OZD"])
    saved = program.to_json()
    assert not [cell for cell in ("ZED", "RUR", "OZD", "1792") if cell in json.dumps(saved)]
    newer = table("since code", ("2001-09-09", "NEW"))
    assert synthmill.load(saved, references={"money": newer})("NEW") == "September 2001"
    assert pickle.loads(pickle.dumps(program))("OZD") == "June 1871"
    with pytest.raises(ValueError, match='needs the reference table "money"'):
        synthmill.load(saved)
    with pytest.raises(ValueError, match='"money" has no column "code"'):
        synthmill.load(saved, references={"money": STAFF})


@pytest.mark.parametrize("frame", [list, pd.DataFrame, pl.DataFrame])
def test_a_table_may_be_a_frame(frame):
    rows = [{"id": 4.0, "city": "Lima"}, {"id": 17.0, "city": "Oslo"}, {"id": None, "city": "?"}]
    assert solve({"17": "Oslo"}, references={"shops": frame(rows)})(4) == "Lima"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (table("a a", (1, 2)), "name occurs twice"),
        (table("a b", (1, 2), (1,)), r"rows\[1\] has 1 cells"),
        (table("a b", (1, [2])), r"unlike \[2\]"),
        (table("a b", *[(1, 2)] * 51), "over 100 cells"),
        ("rates.csv", "must be a DataFrame"),
    ],
)
def test_a_malformed_table_is_refused(given, cause, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 100)
    with pytest.raises(synthmill.InvalidTask, match=cause):
        solve({"a": "b"}, references={"t": given})


def test_only_text_tasks_have_references():
    assert "no references" in result_of(([1], 1), domain="functional")["message"]


@pytest.mark.parametrize("to", ["python", "polars", "duckdb"])
def test_an_export_holds_the_table_and_matches_keys_alike(to):
    units = table("k v", ("mW", "milliwatt"), ("MW", "megawatt"), ("kg", "kilo"), ("É s", "é's"))
    rows = ["MW", "mW", "mw", " KG", "é  S", "x", ""]
    program = solve({"kg": "kilo"}, rows, {"units": units})
    assert program.apply(rows) == ["megawatt", "milliwatt", None, "kilo", "é's", None, None]
    assert not [*differences(program, to, synthmill.export(program, to), [*zip(rows)])]


def test_the_export_route_takes_the_tables_and_reads_their_dates():
    saved = solve({"ZED": "April 1792", "RUR": "May 1707"}).to_json()
    assert "the since in money whose code is" in export_program(Export(saved, "words")).text
    with pytest.raises(ValueError, match="needs the reference table"):
        export_program(Export(saved, "python"))
    asked, module = Export(saved, "python", references={"money": Table(**MONEY)}), {}
    exec(export_program(asked).text, module)
    assert module["transform"]("ozd") == "June 1871"


def test_a_large_table_is_searched_but_not_exported():
    random = Random(0)
    rows = [(f"C{n:06}", n, f"Name {random.random()}", random.choice("AB")) for n in range(20_000)]
    program = solve({rows[7][0]: rows[7][2]}, references={"big": table("id n name tier", *rows)})
    assert program(rows[-1][0]) == rows[-1][2]
    with pytest.raises(synthmill.CannotExport, match="over 2,000 keys"):
        synthmill.export(program, "python")


def test_a_server_solves_a_task_with_references(embedded):
    asked = task(("ZED", "Zembla Crown"), inputs=[["OZD"]], references=ALL, timeout=60)
    assert embedded.serve().client.solve_task(asked)["outputs"] == ["Emerald Dollar"]
