import json
import re

import pytest

from synthmill import load
from synthmill.services.files.filling import filler as filling
from synthmill.services.files.messages import chance
from tests.helpers import cli

ROWS = "id,name,last\n007,Ada Lovelace,Lovelace\n1E5,Alan Turing,{}\nNA,Zoë Émile,{}\n"
GIVEN, WANTED = ROWS.format("", ""), ROWS.format("Turing", "Émile")


def saved_as(change, *flags, encoding="utf-8", name="in.csv"):
    return pytest.param(*(change(text).encode(encoding) for text in (GIVEN, WANTED)), flags, name)


@pytest.mark.parametrize(
    ("given", "wanted", "flags", "name"),
    [
        saved_as(str),
        saved_as(lambda text: text.replace(",", ";")),
        saved_as(lambda text: text.replace(",", "\t")),
        saved_as(lambda text: "sep=|\n" + text.replace(",", "|")),
        saved_as(lambda text: text.replace(",", ":"), "--separator", ":"),
        saved_as(lambda text: text.replace("\n", "\r\n")),
        saved_as(lambda text: text.replace("\n", "\r")),
        saved_as(str.rstrip),
        saved_as(lambda text: "\ufeff" + text),
        saved_as(lambda text: "\ufeff" + text.replace(",", "\t"), encoding="utf-16-le"),
        saved_as(lambda text: "\ufeff" + text, encoding="utf-16-be"),
        saved_as(str, "--encoding", "cp1252", encoding="cp1252"),
        saved_as(lambda text: "\n" + text.replace("\n", "\n\n,,\n")),
        saved_as(lambda text: text.replace(",\n", "\n")),
        saved_as(lambda text: text.replace("\n", ",,\n")),
        saved_as(lambda text: "Staff list\n" + text),
        saved_as(lambda text: "Staff list,,\nExported,2024-03-05,\n,,\n" + text),
        saved_as(lambda text: "Staff, March\n" + text.replace(",", ";")),
        saved_as(lambda text: "Exported,today\n" + text, "--header-row", "2"),
        saved_as(lambda text: "Exported,today\n" + text, "--column", "last"),
        saved_as(lambda text: text.removeprefix("id")),
        saved_as(lambda text: text + text.partition("\n")[0] + "\n"),
        saved_as(lambda text: text.replace("007", '"a ""b"",\r\nc"').replace("NA", '5" disk')),
        saved_as(lambda text: text.replace("007", '"A" side'), "--no-quotes"),
        saved_as(lambda text: text.replace("007", "12345678901234567890").replace("NA", '"NA"')),
    ],
)
def test_only_the_empty_cells_change_however_the_file_was_saved(fill, given, wanted, flags, name):
    done = fill(given, *flags, name=name)
    assert (done.status, done.output) == (0, wanted), done.said
    assert "match(name, word, -1)" in done.said or "split(name" in done.said


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (GIVEN.encode("cp1252"), [], "--encoding"),
        (GIVEN.encode("utf-16-le").replace(b"\xeb", b"e").replace(b"\xc9", b"E"), [], "--encoding"),
        (GIVEN, ["--encoding", "rot13"], "no encoding"),
        ("Exported,today\n" + GIVEN, [], "--header-row"),
        ("name,\nAda King,King\nBo Ek,\nCy Ode,Ode\n", [], "--header-row"),
        ("Exported,2024-01-01\nname,last\nAda King,King\nBo Ek,\n", [], "--header-row"),
        ("Exported,today\n\nname,last\nAda King,King\nBo Ek,\n", [], "--header-row"),
        (f"name,last\nAda King,King\n{'x' * 100_001},\n", [], '"name" has a cell of over'),
        ("a,b;c\n1,2;3\n", [], "--separator"),
        (GIVEN.replace("NA", '"NA'), [], "row 4 has a quote"),
        (GIVEN.replace("007", '"A" side'), [], "--no-quotes"),
        (
            GIVEN.replace("Alan Turing,", "Turing, Alan,x"),
            ["--column", "last"],
            "row 3 has 4 cells",
        ),
        (GIVEN.replace("NA", ""), [], 'among "id", "last" with --column'),
        (WANTED, [], "no column is partly filled"),
        (GIVEN.replace(",Lovelace", ","), ["--column", "last"], "is empty"),
        (GIVEN, ["--column", "Last"], 'The columns are "id", "name", "last"'),
        (GIVEN.replace("id", "last"), ["--column", "last"], "2 columns are named"),
        (GIVEN.replace("id", "name"), ["--save", "p.json"], "a name of its own"),
        (GIVEN, ["--from", "last"], "another column"),
        ("", [], "empty"),
        (b"\xd0\xcf\x11\xe0", [], "save it as xlsx"),
        (b"PK\x03\x04 and no more", [], "damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_names_its_cause_and_writes_nothing(fill, content, flags, cause):
    done = fill(content, *flags)
    assert (done.status, done.output) == (2, None)
    assert cause in done.said


@pytest.mark.parametrize("top", ["name,last\n\n", "Staff\nname,last\n", "Staff,\n,\nname,last\n"])
def test_the_header_of_two_columns_is_found(fill, top):
    assert (
        fill(top + "Ada King,King\nBo Ek,\n").output == f"{top}Ada King,King\nBo Ek,Ek\n".encode()
    )


def test_an_output_is_quoted_if_it_needs_to_be(fill):
    done = fill('out,name\n"King, ""A""",Ada King\n"",Bo Ek\n ,Cy Ode\n')
    assert (
        done.output == b'out,name\n"King, ""A""",Ada King\n"Ek, ""B""",Bo Ek\n"Ode, ""C""",Cy Ode\n'
    )


def test_examples_that_disagree_are_named_by_their_rows(fill, tmp_path):
    names = "Ada King,King\nEd Orr,\nBo Smith,Smiht\nCy Young,Young\nDi Ross,Ross\n"
    done = fill("Title\nname,last\n" + names, "--save", "p.json")
    assert (done.status, done.output, (tmp_path / "p.json").exists()) == (1, None, False)
    assert 'row 5 has "Smiht", but the others imply "Smith"' in done.said


def test_the_input_is_replaced_only_when_asked(fill, tmp_path):
    (tmp_path / "link.csv").symlink_to("in.csv")
    for flags in (
        ("-o", "link.csv"),
        ("--save", "in.csv"),
        ("-o", "x", "--save", "x"),
        ("-o", "x.xls"),
    ):
        assert fill(GIVEN, output=flags).status == 2
        assert (tmp_path / "in.csv").read_text() == GIVEN
    (tmp_path / "in.csv").chmod(0o600)
    assert fill(GIVEN, output=["--in-place"]).status == 0
    assert ((tmp_path / "in.csv").read_text(), (tmp_path / "in.csv").stat().st_mode & 0o777) == (
        WANTED,
        0o600,
    )


def test_it_reads_a_pipe_and_writes_one():
    done = cli("fill", "-", input=GIVEN)
    assert (done.returncode, done.stdout) == (0, WANTED)


def test_a_saved_program_has_no_cell_of_the_table(fill, command, tmp_path):
    done = fill(GIVEN, "--save", "p.json")
    saved = (tmp_path / "p.json").read_text()
    assert not [word for word in ("Ada", "Lovelace", "Turing", "examples") if word in saved]
    assert "holds values" not in done.said + command("export", "p.json", "--to", "python").said
    assert "name one with --save" in fill(GIVEN, "--save-examples").said


def test_a_program_that_holds_values_says_so_when_it_is_saved_or_exported(fill, command):
    table = "ward,doctor\nN,Okafor\nS,Varga\nN,Okafor\nS,Varga\n" + "N,\nS,\n" * 5
    assert "holds values" not in fill(table).said
    for done in fill(table, "--save", "p.json"), command("export", "p.json", "--to", "duckdb"):
        note = done.said.splitlines()[-1]
        assert (done.status, "holds values" in note, '"Okafor"' in note) == (0, True, True)


def test_the_saved_program_has_its_columns_and_examples_and_leaves_blank_rows_empty(fill, tmp_path):
    fill("id,name,hello\n1,Ada,Dear Ada\n2,Bo,\n", "--save", "p.json", "--save-examples")
    saved = json.loads((tmp_path / "p.json").read_text())
    assert (saved["version"], saved["columns"]) == (1, [{"name": "name", "type": "string"}])
    assert (saved["output"], saved["examples"]) == (
        "hello",
        [{"inputs": ["Ada"], "output": "Dear Ada"}],
    )
    assert (load(saved).to_json(), load(saved).apply(["Cy", ""])) == (saved, ["Dear Cy", None])


def rows_named(said):
    """The rows to answer, and those that their answers would settle."""
    found = re.findall(r"(?:^  row|settle rows?) (\d+(?:, \d+)*)", said, re.MULTILINE)
    return {int(number) for each in found for number in each.split(", ")}


ROUNDED = "n,out\n542,500\n1210,\n1290,\n777,\n"


def test_doubtful_rows_are_listed_with_their_alternatives(fill):
    assert re.search(r'row \d: "\d+" gives "\d+00": .*It may be "', fill(ROUNDED).said)


LONG_NAMES = "name,part\nAda King,King\nAnne Orr Lee,\nEd Orr Lee,\nBo Ek,Ek\n"


@pytest.mark.parametrize(("answer", "wanted"), [("Orr", "Orr"), ("", "Lee")])
def test_interactive_asks_until_nothing_is_in_doubt(fill, answer, wanted):
    done = fill(LONG_NAMES, "--interactive", answers=f"{answer}\n" * 2)
    assert done.output.decode() == LONG_NAMES.replace("Lee,", f"Lee,{wanted}")
    assert "No row is in doubt" in done.said


def test_interactive_takes_a_choice_and_explains_an_unknown_one(fill):
    done = fill(LONG_NAMES, "--interactive", answers=":9\n:1\n")
    row, choice = re.search(r'row \d: "([^"]+)".*\n  :1  "([^"]+)"', done.said).groups()
    assert f"{row},{choice}\n" in done.output.decode()
    assert done.said.count("Type the right output, or") == 2


def test_interactive_shows_control_characters_as_text(fill):
    table = "name,last\nAda King,King\nBo Ek,Ek\nCy Young,Young\nDi Ross,Ross\nEd \x1b[2J Orr,\n"
    done = fill(table, "--interactive", answers="Orr\n")
    assert done.output.endswith(b"Orr,Orr\n")
    assert "No row is in doubt" in done.said
    assert "\x1b" not in done.said


def test_interactive_keeps_what_it_has_when_the_answers_end(fill):
    done = fill(ROUNDED, "--interactive", answers=":skip\n")
    assert done.output == b"n,out\n542,500\n1210,1200\n1290,1300\n777,800\n"


def test_skipping_a_question_skips_the_rows_that_it_would_settle(fill):
    long = [f"Ann {middle} Lee," for middle in ("Bea", "Cia", "Dee", "Eve", "Flo", "Gia")]
    table = "\n".join(["name,part", "Ada King,King", "Bo Ek,Ek", *long])
    questions, _, report = fill(table, "--interactive", answers=":skip\n" * 9).said.partition(
        "Filled"
    )
    assert questions.count('"Ann ') == 1
    assert "covers 6 rows" in report


def test_an_answer_is_written_whatever_becomes_of_the_program(fill):
    done = fill(LONG_NAMES, "--interactive", answers="Zq7#w\n")
    asked = re.search(r'row \d: "([^"]+)"', done.said)[1]
    assert f"{asked},Zq7#w\n" in done.output.decode()


@pytest.mark.parametrize(
    ("confidence", "words"), [(1.0, "99%"), (0.9999, "99%"), (0.879, "87%"), (0.004, "under 1%")]
)
def test_the_chance_is_never_rounded_up(confidence, words):
    assert chance(confidence).endswith(f" {words}.")


def test_a_table_larger_than_the_search_takes_is_filled_and_checked_whole(fill, monkeypatch):
    monkeypatch.setattr(filling, "_ROWS_PER_SEARCH", 50)
    rows = [f"{n},Ann Lee{chr(97 + n % 26)}," for n in range(400)]
    rows[101] = "101,Dr. Ann Lee Jr.,"
    done = fill("\n".join(["id,name,last", "0,Ada King,King", *rows]))
    assert done.output.count(b",Lee") >= 399
    assert 104 in rows_named(done.said)


@pytest.mark.parametrize(("rows", "a_search"), [(20, 10**6), (12_000, 10**6), (12_000, 5000)])
@pytest.mark.parametrize(
    ("other", "odd"),
    [("Ann {}", "Zed Other"), ("Ann {}", "c/o Zed Other"), ("{} Ann", "Other Zed")],
)
def test_doubts_about_a_rival_column_are_the_same_at_any_size(
    fill, monkeypatch, rows, a_search, other, odd
):
    monkeypatch.setattr(filling, "_ROWS_PER_SEARCH", a_search)
    names = [f"Mc{chr(97 + n % 26)}{chr(97 + n // 26 % 26)}".title() for n in range(rows)]
    lines = [
        f"{n};Ann {name};{other.format(name)};{name * (n < 2)}" for n, name in enumerate(names)
    ]
    for place in 7, 11, 18:
        lines[place] = f"{place};Ann {names[place]};{odd};"
    done = fill("\n".join(["id;billing;shipping;last", *lines]))
    assert {9, 13, 20} <= rows_named(done.said), done.said
    assert done.said.count(" gives ") <= 4


FORMULAS = [
    "=1+1",
    "=A1",
    "@SUM(A1)",
    "+SUM(1,2)",
    "-A1",
    "-$b$2*2",
    "-2+3+cmd|' /C calc'!A0",
    "+'Q 1'!A1",
    "@B2",
    "-Sheet2!A:A",
]
PLAIN = [
    "-5",
    "-1e5",
    "+1 (555) 010-0199 x12",
    "+44 20 7946 0000",
    "@ada",
    "@ada99",
    "- milk",
    "-",
    "a=1",
    "-12.5%",
]


@pytest.mark.parametrize("flags", [[], ["--raw"]])
def test_a_filled_cell_is_no_formula_unless_asked(fill, command, flags):
    rows = "".join(f"#{text}\t\n" for text in FORMULAS + PLAIN)
    filled = fill(
        f"note\ttext\n#a b\ta b\n#=3, c.\t=3, c.\n{rows}", "--save", "p.json", *flags, name="in.tsv"
    )
    for done in filled, command("apply", "p.json", "in.tsv", *flags):
        cells = [line.split("\t")[1] for line in done.output.decode().splitlines()[2:]]
        assert cells == ["=3, c.", *("'" * (not flags) + text for text in FORMULAS), *PLAIN]
        assert (f"{len(FORMULAS)} cells got a leading apostrophe" in done.said) == (not flags)


def test_a_second_fill_does_not_learn_the_apostrophes_of_the_first(fill):
    table = "note,text\na:fine,fine\nb:=1+1,'=1+1\nc:'tis,'tis\nd:x=y,\ne:@SUM(A1),\n"
    wanted = table.replace("x=y,", "x=y,x=y").replace("A1),", "A1),'@SUM(A1)")
    done = fill(table)
    assert (done.output.decode(), "if(" in done.said) == (wanted, False)


def test_the_flag_for_one_marker_does_not_make_an_example_of_another(fill):
    table = "name,last\nAda King,King\nBo Ek,NULL\nCy NaN,NaN\n"
    done = fill(table, "--empty", "NULL")
    assert (done.status, "Add --empty NaN" in done.said) == (2, True)
    done = fill(table, "--empty", "NULL", "--empty", "")
    assert done.output.decode() == table.replace("NULL", "Ek")


def test_a_format_that_has_no_formulas_gets_no_apostrophe(fill):
    lines = '{"a": "x y", "b": "y"}\n{"a": "u =2", "b": "=2"}\n{"a": "x =1"}\n'
    assert fill(lines, name="in.jsonl").output.endswith(b'"b": "=1"}\n')


@pytest.mark.parametrize("marker", ["NULL", r"\N", "NA"])
def test_a_marker_of_missing_values_is_named_and_its_flag_works(fill, command, marker):
    table = f"id,name,last\n1,Ada King,King\n2,Bo Ek,{marker}\n3,{marker},{marker}\n"
    wanted = table.replace(f"Ek,{marker}", "Ek,Ek").encode()
    for flags in [], ["--column", "last"]:
        done = fill(table, *flags)
        assert (done.status, done.output) == (2, None)
        assert f"say {marker}. Add --empty" in done.said
    assert fill(table, "--empty", marker, "--column", "last", "--save", "p.json")[:2] == (0, wanted)
    done = command("apply", "p.json", "in.csv")
    assert (done.status, f"say {marker}. Add --empty" in done.said) == (1, True)
    assert command("apply", "p.json", "in.csv", "--empty", marker)[:2] == (0, wanted)


def test_a_marker_beside_empty_cells_may_be_a_value(fill):
    assert fill("code,area\nNA-1,NA\nEU-2,\n").output.endswith(b"EU-2,EU\n")
    table = "code,area\nNULL-1,NULL\nEU-2,\n"
    assert "--empty ''" in fill(table).said
    assert fill(table, "--empty", "").output.endswith(b"EU-2,EU\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["fill", "in.csv", "--sheet", "a", "--sheet=b"],
        ["fill", "in.csv", "-o", "a", "--output", "b"],
        ["solve", "--timeout", "1", "in.jsonl", "--timeout", "2"],
        ["keys", "list", "--database-url", "sqlite:///a", "--database-url", "sqlite:///b"],
    ],
)
def test_a_repeated_flag_that_takes_one_value_is_refused(command, arguments):
    done = command(*arguments, output=[])
    assert (done.status, "is given 2 times" in done.said) == (2, True)
