"""Programs that a release saved open whole, and give the outputs that they gave."""

import json
import os
import re
import subprocess
import sys
from itertools import compress

import pytest

import synthmill
from synthmill.domains.text.export.exporting import target
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.export.target import Job
from tests.helpers import ROOT, as_lines, cli, from_lines

HERE = ROOT / "tests/released"
# The languages are defined in another process, so that no other test meets them.
RUN_IN_OWN_LANGUAGE = """
import json, sys, synthmill, tests.released.own_language
for record in map(json.loads, sys.stdin):
    program = synthmill.load(record["program"])
    outputs = [program(*row) for row in record["rows"]]
    print(json.dumps(record | {"program": program.to_json(), "outputs": outputs}))
"""


def records(*domains, export=None):
    return [
        pytest.param(record, id=f"{path.parts[-3]}-{domain}-{line}")
        for domain in domains
        for path in sorted(HERE.glob(f"*/programs/{domain}.jsonl"))
        for line, record in enumerate(from_lines(path.read_text("utf-8")), 1)
        if export in (None, *record["exports"])
    ]


def each(*patterns):
    paths = sorted(path for pattern in patterns for path in HERE.glob(pattern))
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parts[-3]}-{p.stem}")


def assert_same(outputs, record):
    """They are compared as JSON, since in Python 1 equals both 1.0 and True."""
    assert json.dumps(outputs) == json.dumps(record["outputs"]), record["text"]


@pytest.mark.parametrize("record", records("text", "intlists", "functional", "sygus"))
def test_a_program_opens_whole_and_gives_the_same_outputs(record):
    program = synthmill.load(record["program"])
    assert program.to_json() == record["program"]
    assert_same([program(*row) for row in record["rows"]], record)
    column = [tuple(row) if len(row) > 1 else row[0] for row in record["rows"]]
    assert_same(program.apply(column), record)


@pytest.mark.parametrize("record", records("intlists", "functional", export="python"))
def test_its_python_export_gives_the_same_outputs(record):
    transform = loaded(synthmill.export(synthmill.load(record["program"]), "python"))
    assert_same([transform(*row) for row in record["rows"]], record)


@pytest.mark.parametrize("to", ["python", "duckdb"])
@pytest.mark.parametrize("record", records("text", export="duckdb"))
def test_a_text_programs_export_gives_the_same_outputs_or_null(record, to):
    program = synthmill.load(record["program"])
    if to == "duckdb" and re.search(r"hump|##,##", record["text"]):
        with pytest.raises(synthmill.CannotExport, match=r"`hump`|`format_number`"):
            synthmill.export(program, to)
        return
    job = Job(program, synthmill.export(program, to), record["rows"])
    (outputs,) = target(to).run([job])
    assert [a or b for a, b in zip(outputs, record["outputs"], strict=True)] == record["outputs"]
    if not re.search("read_date|read_number", record["text"]):
        plain = ["".join(filter(None, row)).isascii() for row in record["rows"]]
        assert any(compress(outputs, plain)) == any(compress(record["outputs"], plain))


@each("*/programs/units.jsonl", "*/programs/stock.jsonl")
def test_a_plug_in_and_a_users_language_give_the_same_outputs(path, tmp_path):
    (installed := tmp_path / "units-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: units\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[synthmill.languages]\nunits = units:units\n")
    folders = os.pathsep.join(map(str, [tmp_path, ROOT / "examples/units", ROOT]))
    kept = from_lines(path.read_text("utf-8"))
    found = subprocess.check_output(
        [sys.executable, "-c", RUN_IN_OWN_LANGUAGE],
        input=as_lines(kept),
        encoding="utf-8",
        env=os.environ | {"PYTHONPATH": folders},
    )
    assert as_lines(from_lines(found)) == as_lines(kept)


@each("*/tables/*")
def test_what_fill_saved_opens_whole_and_finds_the_same_drift(path, tmp_path):
    saved = json.loads((path / "program.json").read_bytes())
    assert synthmill.load(saved).to_json() == saved

    flags = "-o", "output.csv", "--report", "report.jsonl", "--lenient"
    done = cli("apply", path / "program.json", path / "input.csv", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "output.csv").read_bytes() == (path / "output.csv").read_bytes()
    now, then = (from_lines((f / "report.jsonl").read_text("utf-8")) for f in (tmp_path, path))
    assert sorted(now, key=str) == sorted(then, key=str)
