"""Several columns in one run, examples and sketches as flags, and correcting a filled file."""

import csv
import io
import json
import os
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

NAMES = ["Ada King", "Bo Ek", "Mary Ann Lee", "Li Wei", "Jo Beth Moss", "Uma Rao", "Al Fox"]
NAMES += ["Eve May Orr", "Sam Hale", "Ian Roy Poe", "Kim Dunn", "Max Vogt"]
PEOPLE = "name\n" + "".join(f"{name}\n" for name in NAMES)
FIRST, LAST = ([name.split()[place] for name in NAMES] for place in (0, -1))
SPLIT = "--column", "first", "--example", "2=Ada", "--column", "last", "--example", "2=King"
SPLIT += "--example", "4=Lee"


def columns(output):
    header, *rows = csv.reader(io.StringIO(output.decode()))
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def table(**cells):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([cells, *zip(*cells.values(), strict=True)])
    return text.getvalue()


def test_a_column_is_split_into_new_ones_and_the_recipe_repeats_that(fill, command, tmp_path):
    done = fill(PEOPLE, *SPLIT, "--save", "r.json")
    assert (done.status, columns(done.output)) == (0, {"name": NAMES, "first": FIRST, "last": LAST})
    saved = json.loads((tmp_path / "r.json").read_text())
    assert [step["output"] for step in saved["steps"]] == ["first", "last"]
    assert command("apply", "r.json", "in.csv")[:2] == (0, done.output)
    assert command("apply", "r.json", "in.csv", "--column", "x").status == 2


def test_a_later_column_reads_an_earlier_one(fill, command):
    code = "--column", "code", "--from", "last", "--example", "2=KING"
    done = fill(PEOPLE, *SPLIT, *code, "--save", "r.json")
    assert (columns(done.output)["code"], "upper(last)" in done.said) == (
        [name.upper() for name in LAST],
        True,
    )
    assert command("apply", "r.json", "in.csv").output == done.output


def test_an_earlier_column_does_not_read_a_later_one(fill):
    given = table(name=NAMES, a=["King"] + [""] * 11, b=["King"] + [""] * 11)
    assert columns(fill(given, "--column", "a", "--column", "b").output)["a"][1] == "Ek"
    done = fill(given, "--column", "a", "--from", "b", "--column", "b")
    assert (done.status, "reorder" in done.said) == (2, True)


def test_nothing_is_written_if_one_column_has_no_program(fill, tmp_path):
    noise = "--column", "x", "--example", "2=q7#", "--example", "3=zz", "--example", "4=%%1"
    done = fill(PEOPLE, *SPLIT, *noise, "--save", "r.json")
    assert (done.status, done.output, (tmp_path / "r.json").exists()) == (1, None, False)
    assert '"x" is not filled' in done.said


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--column", "lats"], "to add it, give an --example"),
        (["--column", "a", "--example", "2="], "is empty: type the output"),
        (["--column", "a", "--example", "King"], "ROW=TEXT"),
        (["--column", "a", "--example", "1=King"], "The first is row 2"),
        (
            ["--column", "a", "--column", "b", "--example", "2=x", "--example", "2=y"],
            "two examples",
        ),
        (["--column", "a", "--example", "2=x", "--example", "in.csv:2=y"], "two examples"),
        (["--column", "\udcff", "--example", "2=x"], "isn't UTF-8"),
        (["--example", "2=x", "--column", "a", "--column", "b"], "after the --column"),
        (["--column", "a", "--example", "2=x", "--column", "a"], "filled twice"),
        (["--column", "a", "--sketch", "upper(??)"], "needs an example"),
        (["--column", "a", "--sketch", "upper(nmae)"], "nmae"),
        (["--column", "a", "--example", "2=x", "--report", "out"], "two outputs"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(fill, flags, cause):
    done = fill(PEOPLE, *flags)
    assert (done.status, done.output, cause in done.said) == (2, None, True)


def test_a_cell_is_said_to_be_empty_by_a_flag_or_in_the_file(fill):
    middle = [name.split()[1] * (name.count(" ") == 2) for name in NAMES]
    flags = "--example", "2=", "--example", "3=", "--example", "4=Ann", "--example", "6=Beth"
    assert columns(fill(PEOPLE, "--column", "middle", *flags).output)["middle"] == middle
    typed = [":empty", ":empty", "Ann", "", "Beth"] + [""] * 7
    assert columns(fill(table(name=NAMES, middle=typed)).output)["middle"] == middle


def test_a_sketch_is_filled_in_and_a_whole_program_needs_no_example(fill, command):
    holes = "--sketch", 'split(name, " ", ??)', "--example", "2=King", "--example", "4=Lee"
    assert columns(fill(PEOPLE, "--column", "last", *holes).output)["last"] == LAST
    done = fill(PEOPLE, "--column", "x", "--sketch", 'split(name, " ", 3)', "--save", "p.json")
    assert columns(done.output)["x"][:3] == ["", "", "Lee"]
    assert "doesn't fit" in done.said
    assert command("apply", "p.json", "in.csv", "--lenient").output == done.output


def test_a_program_that_breaks_an_example_is_refused(fill):
    done = fill(table(name=NAMES, last=["King"] + [""] * 11), "--sketch", "upper(name)")
    assert (done.status, done.output, "row 2" in done.said) == (1, None, True)


def test_the_report_has_every_doubt_with_all_its_rows(fill, tmp_path):
    done = fill(PEOPLE, *SPLIT[:-2], "--report", "doubts.jsonl")
    doubts = list(map(json.loads, (tmp_path / "doubts.jsonl").read_text().splitlines()))
    asked = {n for d in doubts if d["column"] == "last" for n in (d["row"], *d["similar"])}
    assert asked >= {4, 6, 9, 11}
    assert all(d["output"] == columns(done.output)[d["column"]][d["row"] - 2] for d in doubts)


SECOND = [name.split()[1] for name in NAMES]
CODE = "--column", "code", "--from", "last", "--example", "2=KING"


@pytest.fixture
def filled(fill):
    """One example gave the last word. The user wants the second, and has corrected one cell."""
    cells = columns(fill(PEOPLE, "--column", "last", "--example", "2=King", *CODE).output)
    assert cells["last"] == LAST
    cells["last"][4] = "Beth"
    return cells


@pytest.mark.parametrize("flags", [[], ["--column", "last", "--column", "code"]])
@pytest.mark.parametrize("order", [1, -1])
def test_a_correction_mends_the_cells_like_it_and_those_made_from_them(fill, filled, flags, order):
    done = fill(table(**{name: cells[::order] for name, cells in filled.items()}), *flags)
    cells = {name: cells[::order] for name, cells in columns(done.output).items()}
    assert cells == {"name": NAMES, "last": SECOND, "code": [*map(str.upper, SECOND)]}
    assert 'Filled "last" anew, from the examples in 2 rows. That changed 3 rows' in done.said


def test_a_correction_may_be_a_flag_or_a_program(fill, filled):
    given = table(name=NAMES, last=LAST)
    for flags in ["--example", "6=Beth"], ["--sketch", 'split(name, " ", 2)']:
        assert columns(fill(given, "--column", "last", *flags).output)["last"] == SECOND


def test_every_correction_stays_an_example_in_later_rounds(fill, filled):
    cells = columns(fill(table(**filled), "--column", "last").output)
    cells["last"][7] = "Orr"
    done = fill(table(**cells), "--column", "last", "--accept")
    assert [columns(done.output)["last"][row] for row in (0, 4, 7)] == ["King", "Beth", "Orr"]
    assert "in 3 rows" in done.said


def test_an_earlier_output_that_is_typed_into_the_original_is_an_example(fill, filled):
    done = fill(table(name=NAMES, last=[*LAST[:10], "", ""]))
    assert "Filled 2 rows" in done.said
    assert "the examples in 10 rows" in done.said


def test_cells_that_no_run_wrote_never_change(fill):
    typed = [*LAST[:4], "Beth", *LAST[5:]]
    done = fill(table(name=NAMES, last=typed), "--column", "last", "--accept")
    assert done.output is None or columns(done.output)["last"] == typed


def test_the_history_is_private_has_no_text_and_may_be_damaged_or_unwritable(
    fill, filled, monkeypatch
):
    folder = Path(os.environ["SYNTHMILL_HISTORY"])
    assert folder.stat().st_mode & 0o077 == 0
    for path in (paths := list(folder.iterdir())):
        assert not any(name.encode() in path.read_bytes() for name in ("King", "Moss", "MOSS"))
        path.write_bytes(path.read_bytes()[:-9])
    assert fill(table(**filled)).status == 2
    monkeypatch.setenv("SYNTHMILL_HISTORY", str(paths[0] / "below a file"))
    assert fill(PEOPLE, *SPLIT).status == 0


def test_an_empty_example_is_remembered_too(fill):
    flags = "--example", "2=", "--example", "3=", "--example", "4=Ann", "--example", "6=Beth"
    done = fill(PEOPLE, "--column", "middle", *flags)
    again = fill(done.output)
    assert (again.output, "the examples in 4 rows" in again.said) == (done.output, True)


def test_a_program_of_one_s_own_reads_the_digits_that_a_workbook_hides(command, tmp_path):
    book = Workbook()
    for row in ["amount"], [1.2345], [22.551]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0.0"
    book.save(tmp_path / "in.xlsx")
    sketch = 'format_number(read_number(amount, ".", 1), "0.00") + " kg"'
    done = command("fill", "in.xlsx", "--column", "weight", "--sketch", sketch)
    rows = load_workbook(io.BytesIO(done.output)).active.values
    assert [row[1] for row in rows] == ["weight", "1.23 kg", "22.55 kg"]
