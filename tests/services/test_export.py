"""The `export` command and function. tests/domains/text/export has what each target gives."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

import synthmill
from synthmill import CannotExport, export
from synthmill.domains.text.export import exporting, python
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.export.target import Job
from synthmill.domains.text.lowering.kinds import kinds_of
from synthmill.search.program.program import Origin
from tests.domains.text import hostile
from tests.domains.text.export.test_targets import installed
from tests.helpers import cli

ORDERS = "id,placed,month\n1,23/04/1987,Apr 1987\n2,5/6/2001,Jun 2001\n3,2020-12-01,\n"
FORMAT = 'format_date(read_date(x, "dmy", "en", 1), "{YYYY}-{MM}-{DD}", "en")'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("export")
    (path / "orders.csv").write_text(ORDERS)
    cli("fill", "orders.csv", "--save", "month.json", "--accept", cwd=path, check=True)
    return path


def seeing(source, *cells):
    program = hostile.program(source)
    return replace(program, origin=Origin(kinds=kinds_of(program, [(x, "") for x in cells])))


def test_a_module_needs_only_the_standard_library_and_reads_the_layouts_that_were_seen(folder):
    cli("export", "month.json", "--to", "python", "-o", "made.py", cwd=folder, check=True)
    cells = ["9/11/2030", "1999-01-31", "31/2/2020", "1 May 2020", "1/2/34", None]
    script = f"from made import transform; print(*map(transform, {cells}), sep='|')"
    bare = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=folder, text=True)
    assert bare == "Nov 2030|Jan 1999|None|None|None|None\n"
    assert "Assumes dates like 2024-12-31 or 31/12/2024." in (folder / "made.py").read_text()


def test_a_saved_program_knows_where_its_columns_stood(folder):
    assert json.loads((folder / "month.json").read_text())["places"] == [1]


def test_check_passes_a_table_of_the_kinds_seen(folder):
    done = cli("export", "month.json", "--to", "duckdb", "--check", "orders.csv", cwd=folder)
    assert (done.returncode, "on all 3 rows" in done.stderr) == (0, True)
    assert done.stdout == cli("export", "month.json", "--to", "duckdb", cwd=folder).stdout


def test_check_names_the_rows_that_differ_and_writes_nothing(folder):
    (folder / "later.csv").write_text(ORDERS + "4,7 March 2019,\n5,7 March 2019,\n")
    flags = "--to", "polars", "--check", "later.csv", "-o", "later.py"
    done = cli("export", "month.json", *flags, cwd=folder)
    assert (done.returncode, (folder / "later.py").exists()) == (1, False)
    assert 'Row 5: "7 March 2019" gives nothing in polars, and "Mar 2019"' in done.stderr
    assert "Of 5 rows, the export gives nothing for 2 and another value for 0" in done.stderr


def test_a_program_with_no_kinds_reads_the_usual_layouts_or_those_of_the_checked_table(tmp_path):
    (tmp_path / "t.csv").write_text("x\ndue 31.12.24 (late)\n")
    saved = json.dumps(hostile.program(FORMAT).to_json())
    plain = cli("export", "-", "--to", "python", input=saved, check=True)
    assert "only the usual layouts" in plain.stderr
    assert loaded(plain.stdout)("3 Feb 2024", "") == "2024-02-03"
    assert loaded(plain.stdout)("due 1.2.24 (soon)", "") is None
    fitted = cli("export", "-", "--to", "python", "--check", tmp_path / "t.csv", input=saved)
    assert loaded(fitted.stdout)("by 1.2.24 (soon)", "") == "2024-02-01"


def test_solve_records_the_kinds_of_its_examples_and_inputs():
    program = synthmill.solve({"Ada King, 3 août 2019": "KING 2019-08-03"}, ["Bo Ek, 9/5/2021"])
    transform = loaded(export(program, "python"))
    assert transform("Cy Orr, 19 mai 2001") == "ORR 2001-05-19"
    assert transform("Cy Orr, 1/2/2001") == program("Cy Orr, 1/2/2001") is not None


def test_an_export_that_fails_its_check_is_refused(monkeypatch):
    def write(program, facts):
        return python.TARGET.write(program, facts).replace("%d/%m", "%m/%d")

    monkeypatch.setattr(exporting, "target", lambda _: python.TARGET._replace(write=write))
    with pytest.raises(CannotExport, match=r"on a row like .* it would give"):
        export(seeing(FORMAT, "3/4/2020"), "python")


@pytest.mark.parametrize("to", ["python", "polars", "duckdb"])
def test_combining_accents_are_handled_if_they_were_seen_and_otherwise_give_null(to):
    source, row = (
        'upper(substring(x, 0, 1)) + "." + match(x, letters, -1)',
        ("e\u0301 Ze\u0301b", ""),
    )
    for seen, expected in ("Ada Ki\u0301ng", "E\u0301.Ze\u0301b"), ("Ada Kíng", None):
        program = seeing(source, seen)
        job = Job(program, export(program, to), [row])
        assert exporting.target(to).run([job]) == [[expected]]


@pytest.mark.parametrize(
    ("source", "cell", "to", "cause"),
    [
        ("headline(x)", "a", "duckdb", "`headline`"),
        ('format_number(read_number(x, ".", 1), "0")', "٣", "python", "digits other than 0 to 9"),
        ("match(x, digits, 1)", "1\ufe0f\u20e3", "polars", "several code points"),
        ("split(x, y, count(x, word))", "a", "python", "`split` is invalid, or depends on the row"),
    ],
)
def test_a_refusal_names_its_cause(source, cell, to, cause):
    saved = json.dumps(seeing(source, cell).to_json())
    refused = cli("export", "-", "--to", to, input=saved)
    assert (refused.returncode, refused.stdout, cause in refused.stderr) == (2, "", True)


def test_a_list_program_goes_to_python_only():
    program = synthmill.solve([([3, -1, 4], 25), ([-5, 9, 2, 6], 121), ([8, -2], 64)])
    assert loaded(export(program, "python"))([5, 41, 7]) == 1755
    with pytest.raises(CannotExport, match="intlists"):
        export(program, "duckdb")


@pytest.mark.parametrize("field", [{"kinds": [["a"]]}, {"places": [0]}, {"places": [0, -1]}])
def test_kinds_and_places_must_suit_the_columns(field):
    with pytest.raises(ValueError, match="not a program that this version can read"):
        synthmill.load(hostile.program("x + y").to_json() | field)


@pytest.mark.slow
def test_check_minds_where_a_formulas_columns_stand(folder):
    installed("excel")
    (folder / "moved.csv").write_text("a,b,x,placed\n1,2,3/4/2020,3/4/2020\n")
    flags = "--to", "excel", "--check", "moved.csv"
    saved = cli("export", "month.json", *flags, cwd=folder, check=True)
    assert ("B2" in saved.stdout, 'references to "placed"' in saved.stderr) == (True, True)
    bare = json.dumps(hostile.program(FORMAT).to_json())
    fitted = cli("export", "-", *flags, input=bare, cwd=folder, check=True)
    assert ("C2" in fitted.stdout, "references" in fitted.stderr) == (True, False)


@pytest.mark.parametrize(("to", "null"), [("python", "None"), ("pandas", "<NA>")])
def test_the_note_names_the_targets_own_null(to, null):
    assert f"Other rows give {null}." in " ".join(export(seeing(FORMAT, "3/4/2020"), to).split())


def test_a_recipe_is_checked_on_a_table_and_holds_its_references(folder):
    (folder / "rates.csv").write_text("month,rate\nApr 1987,low\nJun 2001,high\nDec 2020,flat\n")
    cli("fill", "orders.csv", "--accept", "-o", "rated.csv", cwd=folder, check=True)
    lines = zip(
        (folder / "rated.csv").read_text().split("\n"), ["rate", "low", "high", ""], strict=False
    )
    (folder / "rated.csv").write_text("".join(f"{line},{rate}\n" for line, rate in lines))
    given = "--reference", "rates.csv"
    cli(
        "fill",
        "rated.csv",
        "--from",
        "month",
        *given,
        "--save",
        "rate.json",
        cwd=folder,
        check=True,
    )
    steps = [json.loads((folder / name).read_text()) for name in ("month.json", "rate.json")]
    saved = json.dumps({"version": 1, "domain": "text", "steps": steps})
    flags = "export", "-", "--to", "python", *given, "--check"

    done = cli(*flags, "orders.csv", input=saved, cwd=folder, check=True)
    assert ("on all 3 rows" in done.stderr, "reference's keys" in done.stderr) == (True, True)
    assert loaded(done.stdout)("2020-12-31") == {"month": "Dec 2020", "rate": "flat"}
    rates = {"rates": [{"month": "Dec 2020", "rate": "new"}]}
    recipe = synthmill.load(json.loads(saved), references=rates)
    assert loaded(export(recipe, "python"))("2020-12-31")["rate"] == "new"

    (folder / "worded.csv").write_text("placed\n7 June 2001\n")
    done = cli(*flags, "worded.csv", input=saved, cwd=folder)
    assert (done.returncode, done.stdout) == (1, "")
    assert 'Row 2, column "month": "7 June 2001" gives nothing in python' in done.stderr
    assert "Of 1 rows, the export gives nothing for 1 and" in done.stderr
