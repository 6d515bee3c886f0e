import csv
import gzip
import io
import json
import lzma
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from synthmill.services.cli import app
from synthmill.services.experiments.cactus import cactus_plot
from synthmill.services.experiments.results import read_results
from tests.helpers import ROOT, as_lines, cli, task

ODD_NAMES = ["a|b *c* _d_ `e`", "<b>&amp;</b> [x](y) $1 ~~z~~ \\", "=1+1", "two\nlines\x1b[0m"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result(id, status="solved", seconds=1.0, cost=3, digest=None, **fields):
    return {
        "id": id,
        "status": status,
        "programs": [{"cost": cost}] * (status == "solved"),
        "stats": {"seconds": seconds, "work": round(1000 * seconds)},
        "settings": {"task": digest or f"hash of {id}"},
    } | fields


def compare(*flags, **runs):
    for name, results in runs.items():
        Path(f"{name}.jsonl").write_text(as_lines(results))
    arguments = ["compare", *(f"{name}.jsonl" for name in runs), *flags]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def table(*flags, **runs):
    done = compare("--format=csv", *flags, **runs)
    assert done.exit_code == 0, done.stderr
    return list(csv.reader(io.StringIO(done.stdout)))[1:], done.stderr


OLD = [result("a", seconds=2), result("b", seconds=8), result("c", "timeout", 5), result("d")]
NEW = [result("d", "timeout"), result("c"), result("b", cost=5), result("a")]


def test_runs_are_joined_by_task_and_timed_on_what_all_solved():
    assert compare(old=OLD, new=NEW).stdout == (
        "| Run | Tasks | Solved | Won | Lost | Median seconds | Speed-up | Mean cost |\n"
        "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n"
        "| old | 4 | 3 | 0 | 0 | 5 | 1 | 3 |\n"
        "| new | 4 | 3 | 1 | 1 | 1 | 4 | 4 |\n"
        "\nWon by new against old: c\n"
        "\nLost by new against old: d\n"
    )
    rows, _ = table("--tasks", "--by=work", old=OLD, new=NEW)
    assert rows[1:3] == [
        ["b", "solved", "8000", "solved", "1000"],
        ["c", "timeout", "5000", "solved", "1000"],
    ]
    latex = compare("--format=latex", old=OLD, new=NEW)
    assert latex.stdout.endswith("new & 4 & 3 & 1 & 1 & 1 & 4 & 4 \\\\\n\\hline\n\\end{tabular}\n")
    assert "Won by new against old: c" in latex.stderr


def test_with_right_a_program_that_fails_a_test_is_a_loss():
    right, wrong = ([result("a", tests={"passed": n, "total": 2}), result("b")] for n in (2, 1))
    assert table(x=right, y=wrong)[0][1][:6] == ["y", "2", "2", "0", "0", "0"]
    assert table("--right", x=right, y=wrong)[0][1][:6] == ["y", "2", "2", "0", "0", "1"]
    assert table("--tasks", x=right, y=wrong)[0][0][3] == "wrong"


def test_a_task_is_known_by_its_content_and_not_by_its_line_number():
    first = [result("1", digest="p"), result("2", "timeout", digest="q"), result("2", digest="r")]
    moved = [result("1", "timeout", digest="q"), result("2", digest="r"), result("3", digest="p")]
    rows, notes = table("--tasks", first=first, moved=moved)
    assert ([row[1] == row[3] for row in rows], notes) == ([True] * 3, "")


def test_other_tasks_under_the_same_ids_are_paired_only_on_request():
    runs = {"x": [result("1", digest="p")], "y": [result("1", digest="q")]}
    refused = compare(**runs)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "no task in common" in refused.stderr
    assert "--by-id" in refused.stderr
    assert len(table("--tasks", "--by-id", **runs)[0]) == 1


def test_missing_cancelled_and_repeated_tasks_are_named():
    whole = [result("a"), result("a", "timeout"), result("b"), result("c")]
    rows, notes = table("--tasks", whole=whole, part=[*whole[:2], result("b", "cancelled")])
    assert [row[1::2] for row in rows] == [["solved"] * 2, ["timeout"] * 2]
    assert "left out: 2 tasks of whole" in notes
    assert "whole has 1 repeated task" in notes


def test_a_work_budget_that_time_cut_short_is_named():
    late = result("a", "timeout", stats={"stopped_by": "time"}, settings={"max_work": 5})
    assert "on 1 task, whose results may not repeat" in table(late=[late])[1]


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, lambda b: b.decode().encode("utf-16")]
)
def test_a_file_may_be_compressed_or_come_from_powershell(pack):
    Path("packed").write_bytes(pack(as_lines(OLD).encode()))
    assert read_results(Path("packed"), "work", print)["amount"].to_list() == [2e3, 8e3, 5e3, 1e3]


def test_a_file_that_is_cut_off_anywhere_gives_its_whole_results():
    first, last = (as_lines([each]).encode() for each in (OLD[0], result("é", optimal=False)))
    cuts = [first + last[:end] for end in range(1, len(last) - 1)]
    for data in [*cuts, gzip.compress(first)[:-4]]:
        Path("cut").write_bytes(data)
        notes = []
        assert read_results(Path("cut"), "seconds", notes.append)["id"].to_list() == ["a"], data
        assert notes == ["cut is cut off, so only its whole results count"]


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (b"", (), "bad has no results"),
        (as_lines([task(("a", "b"))]).encode(), (), "bad, line 1: this is no result"),
        (b'{"id":"a"\n' + as_lines(OLD).encode(), (), "bad, line 1: this is no result"),
        (b"\x1f\x8b damaged data", (), "bad can't be read"),
        (as_lines(OLD).encode(), ["missing"], "missing can't be read"),
        (as_lines(OLD).encode(), ["--plot=plot.png"], "FILE.svg"),
        (as_lines(OLD).encode(), ["--plot=no/plot.svg"], "no folder"),
        (as_lines(OLD).encode(), ["--label=a", "--label=b"], "one for each file"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(content, flags, cause):
    Path("bad").write_bytes(content)
    done = compare("bad", *flags)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


def test_results_of_the_first_release_are_compared_by_seconds():
    store = json.loads((ROOT / "tests/released/0.1.0/stores/sqlite.json").read_text())
    old = max((job["results"] for job in store["jobs"]["ada"]), key=len)
    request = store["repeat"]["request"]["content"]
    assert cli("solve", "-", "-o", "new", "--max-work=50000", input=request).returncode == 0
    assert [row[:3] for row in table("new", old=old)[0]] == [["old", "6", "2"], ["new", "6", "2"]]
    assert "has no stats.work" in compare("--by=work", old=old).stderr


@pytest.mark.parametrize("name", ODD_NAMES)
def test_names_and_ids_stay_text(name):
    runs = {"x": [result(name, "timeout")], "y": [result(name)]}
    flags, shown = (
        ["--label=x", f"--label={name}"],
        name.replace("\n", "\\n").replace("\x1b", "\\x1b"),
    )
    markdown = compare(*flags, "--plot=plot.svg", **runs).stdout
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    parts = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in parts} == {"text"}
    assert {shown, f"Won by {shown} against x: {shown}"} <= {part.content for part in parts}
    assert shown in [each.text for each in ElementTree.parse("plot.svg").iter()]
    assert table("--tasks", **runs)[0][0][0] == "'" * name.startswith("=") + shown


def test_latex_has_no_command_of_the_users():
    latex = compare("--format=latex", "--tasks", x=[result(r"[1]\input{a}_50% & $b--c#^~")]).stdout
    assert latex.splitlines()[4] == (
        r"{[}1{]}\textbackslash{}input\{a\}\_50\% \& \$b-{}-c\#"
        r"\textasciicircum{}\textasciitilde{} & solved & 1 \\"
    )


def test_a_curve_steps_up_at_each_tasks_time_and_its_size_is_bounded():
    def paths(amounts, tasks):
        svg = cactus_plot({"run": pl.Series(amounts, dtype=pl.Float64)}, tasks, "seconds")
        return [each.get("d") for each in ElementTree.fromstring(svg) if each.get("stroke-width")]

    assert paths([0, 0.1, 1, 1], 5)[0] == "M70 315H70V195.0H370V75.0H670"
    assert paths([], 5)[0] == "M70 315H670"
    assert len(paths(range(1, 100_000), 100_000)[0]) < 10_000


def test_the_results_themselves_are_not_held_in_memory():
    Path("large").write_text(as_lines(result(str(n), outputs=["x" * 10_000]) for n in range(1000)))
    tracemalloc.start()
    height = read_results(Path("large"), "seconds", print).height
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (height, peak < Path("large").stat().st_size / 5) == (1000, True)
