"""A later run tells the user's cells from those of an earlier run, whatever else was edited."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.services.tables.test_recipes import CODE, LAST, NAMES, PEOPLE, SECOND, columns, table

KING = "--column", "last", "--example", "2=King"
NOTES = ["new", "old", *[""] * 10]


def test_cells_that_are_changed_back_to_an_older_run_s_stay_the_user_s(fill, command, tmp_path):
    fill(PEOPLE, *KING)
    (path := tmp_path / "mine.csv").write_text(
        table(name=NAMES, last=[*LAST[:4], "Beth", *LAST[5:]])
    )
    command("fill", "mine.csv", "--in-place", output=())
    assert columns(path.read_bytes())["last"] == SECOND
    path.write_text(table(name=NAMES, last=(typed := [*LAST[:4], "Beth", *LAST[5:]])))
    command("fill", "mine.csv", "--in-place", "--accept", output=())
    assert columns(path.read_bytes())["last"] == typed


def test_a_correction_in_one_of_two_equal_rows_counts(fill):
    cells = columns(fill(table(name=[*NAMES, NAMES[4]], note=[*NOTES, ""]), *KING).output)
    cells["last"][4] = "Beth"
    done = fill(table(**cells))
    assert columns(done.output) == cells | {"last": [*SECOND, "Beth"]}
    assert 'the empty cells of "note" stay' in done.said


def test_an_output_that_is_typed_where_the_program_gave_none_is_a_correction(fill):
    names = [*NAMES, "Cher"]
    sketch = "--sketch", 'split(name, " ", 2)'
    cells = columns(fill(table(name=names, note=[*NOTES, ""]), *KING, *sketch).output)
    cells["last"][-1] = "Cher"
    done = fill(table(**cells))
    assert (done.status, "keeps its sketch" in done.said) == (1, True)
    done = fill(table(**cells), "--column", "last", "--sketch", "??")
    assert columns(done.output)["last"][-1] == "Cher"


def test_a_new_column_is_filled_after_rows_were_removed(fill):
    fill(PEOPLE, *KING)
    done = fill(table(name=NAMES[:-1], last=LAST[:-1], code=["KING", *[""] * 10]))
    assert columns(done.output)["code"] == [name.upper() for name in LAST[:-1]]


def test_a_new_column_is_filled_along_with_a_corrected_one(fill):
    fill(PEOPLE, *KING)
    done = fill(table(name=NAMES, last=[*LAST[:4], "Beth", *LAST[5:]], code=["KING", *[""] * 11]))
    assert columns(done.output)["last"] == SECOND
    assert all(columns(done.output)["code"])


def test_without_the_first_examples_no_cell_changes(fill):
    fill(PEOPLE, *KING)
    given = table(name=NAMES[1:], last=LAST[1:])
    assert fill(given, "--column", "last").output == given.encode()


def test_another_table_with_the_same_outputs_is_the_user_s(fill):
    fill(PEOPLE, *KING)
    given = table(name=[f"{name} Jr" for name in NAMES], last=LAST)
    done = fill(given, "--column", "last")
    assert (done.output, "the examples in 12 rows" in done.said) == (given.encode(), True)


def test_a_cell_follows_its_corrected_input(fill):
    fill(PEOPLE, *KING)
    done = fill(table(name=[*NAMES[:-1], "Max Voigt"], last=LAST))
    assert columns(done.output)["last"] == [*LAST[:-1], "Voigt"]


@pytest.mark.parametrize("code", [CODE, ("--column", "code", "--sketch", "upper(last)")])
def test_a_correction_reaches_a_later_run_s_column_in_any_place(fill, code):
    cells = columns(fill(fill(PEOPLE, *KING).output, *code).output)
    cells["last"][4] = "Beth"
    done = fill(table(**dict(reversed(cells.items()))))
    assert columns(done.output)["code"] == [name.upper() for name in SECOND]


@pytest.mark.parametrize("flags", [("--sketch", 'split(name, " ", 2)'), ("--from", "second")])
def test_a_column_keeps_its_sketch_and_its_inputs(fill, flags):
    done = fill(table(name=NAMES, other=LAST, second=SECOND), *KING, *flags)
    assert columns(done.output)["last"] == SECOND
    assert fill(done.output).output == done.output


def test_a_column_does_not_read_one_that_was_made_from_it(fill):
    done = fill(PEOPLE, *KING, "--column", "copy", "--sketch", "last")
    again = fill(done.output, "--column", "last", "--example", "6=Moss")
    assert (again.status, "[name]" in again.said, "copy" in again.said) == (0, True, False)


def test_a_column_with_no_name_can_be_corrected(fill):
    done = fill(table(name=NAMES, **{"": ["King", *[""] * 11]}), "--header-row", "1")
    again = fill(done.output.replace(b",Moss", b",Beth"), "--header-row", "1")
    assert columns(again.output)[""] == SECOND


def test_floats_are_recognised_without_their_trailing_zeros(command, tmp_path):
    texts = ["a 1.5", "b 2.25", "c 7.0", "d 3.50", "e 100"]
    pq.write_table(pa.table({"s": texts, "v": [1.5, 2.25, *[None] * 3]}), tmp_path / "t.parquet")
    command("fill", "t.parquet", "--sketch", 'split(s, " ", 2)', "--in-place", output=())
    assert "anew, from the examples in 2 rows" in command("fill", "t.parquet").said


def test_a_file_with_no_header_can_be_corrected(fill):
    done = fill("\n".join(NAMES), "--no-header", "--column", "last", "--example", "1=King")
    again = fill(done.output.replace(b",Moss", b",Beth"), "--no-header")
    assert [row.split(",")[1] for row in again.output.decode().splitlines()] == SECOND


@pytest.mark.parametrize("text", [":empty", " "])
def test_an_example_may_say_empty_as_a_cell_does(fill, text):
    flags = "--example", f"2={text}", "--example", "3=", "--example", "4=Ann", "--example", "6=Beth"
    done = fill(PEOPLE, "--column", "middle", *flags)
    assert columns(done.output)["middle"][:5] == ["", "", "Ann", "", "Beth"]


def test_answers_outlast_a_mistake_in_a_later_column(fill):
    wrong = "--column", "code", "--sketch", "upper(lats)"
    done = fill(PEOPLE, *KING, *wrong, "--interactive", answers="\n:quit\n")
    assert (done.status, "lats" in done.said, columns(done.output)["last"]) == (1, True, LAST)


def test_quitting_ends_the_questions_on_every_column(fill):
    first = "--column", "first", "--example", "2=Ada"
    done = fill(PEOPLE, *first, *KING, "--interactive", answers=":quit\n")
    assert (done.status, done.said.count("Questions on")) == (0, 1)
