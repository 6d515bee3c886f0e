"""Several columns in one run, examples and sketches as flags, and correcting a filled file."""

import csv
import io
import json

import pytest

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
        (["--column", "a", "--example", "King"], "ROW=TEXT"),
        (["--column", "a", "--example", "1=King"], "The first such row is 2"),
        (
            ["--column", "a", "--column", "b", "--example", "2=x", "--example", "2=y"],
            "two examples",
        ),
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


# An earlier run took the last word. The user wants the second, and has corrected one cell of four.
SECOND = [name.split()[1] for name in NAMES]
CORRECTED = [*LAST[:4], "Beth", *LAST[5:]]


@pytest.mark.parametrize("flags", [[], ["--column", "last"]])
def test_a_correction_in_a_filled_file_mends_the_cells_like_it(fill, flags):
    done = fill(table(name=NAMES, last=CORRECTED), *flags)
    assert columns(done.output)["last"] == SECOND
    assert "corrections in row 6" in done.said
    assert 'row 4: "Lee" is now "Ann"' in done.said


def test_a_correction_may_be_a_flag_or_a_program(fill):
    given = table(name=NAMES, last=LAST)
    for flags in ["--example", "6=Beth"], ["--sketch", 'split(name, " ", 2)']:
        assert columns(fill(given, "--column", "last", *flags).output)["last"] == SECOND


def test_the_same_command_runs_again_and_renews_the_columns_that_read_a_correction(fill):
    last = "--column", "last", "--example", "2=King"
    code = "--column", "code", "--sketch", "upper(last)"
    filled = columns(fill(PEOPLE, *last, *code, "--save", "r.json").output)
    flags = "--column", "last", "--column", "code", "--save", "r.json"
    done = fill(table(**filled | {"last": CORRECTED}), *flags)
    assert columns(done.output) == {
        "name": NAMES,
        "last": SECOND,
        "code": [*map(str.upper, SECOND)],
    }


def test_cells_are_kept_if_the_column_has_gaps_or_is_given_to_learn_from(fill):
    gaps = [*CORRECTED[:-1], ""]
    done = fill(table(name=NAMES, last=gaps), "--accept")
    assert done.output is None or columns(done.output)["last"][:-1] == gaps[:-1]

    names, last = [*NAMES, "Rex Cole Jr.", "Ed Shaw Jr."], [*LAST, "Cole", "Shaw"]
    done = fill(table(name=names, last=last), "--column", "last", "--save", "p.json")
    assert (done.status, columns(done.output)["last"]) == (0, last)


def test_a_column_that_mostly_has_one_value_is_not_taken_for_a_filled_one(fill):
    done = fill(table(name=NAMES, state=["ok"] * 4 + ["late"] + ["ok"] * 7))
    assert (done.status, "no column is partly filled" in done.said) == (2, True)
