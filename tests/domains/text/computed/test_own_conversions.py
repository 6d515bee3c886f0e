"""Users' functions in the text language: in this process, and from installed plug-ins."""

import json
import os
import pickle
import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

import numpy as np
import pytest

import synthmill
from tests.helpers import ROOT, as_lines, cli, from_lines, task
from tests.plug_ins import install, on_path, write_conversions

pytestmark = pytest.mark.usefixtures("own_conversions")

LABELS = task(("400638133393", "EAN 4006381333931"), inputs=[["590123412345"]], timeout=60)
HALF = """
import synthmill
print("imported")

@synthmill.conversion
def early(text: str) -> str:
    return late(text)

import its_dependency
"""


def calling(name):
    body = {"is": "call", "operator": name, "args": [{"is": "input", "index": 0}]}
    columns = [{"name": "x", "type": "string"}]
    return {"version": 1, "domain": "text", "columns": columns, "body": body}


def test_a_function_takes_a_field_and_a_constant():
    @synthmill.conversion("{0}, rotated by {1}")
    def rotated(text: str, by: Literal[3, 13]) -> str:
        return "".join(chr((ord(letter) - 97 + by) % 26 + 97) for letter in text)

    program = synthmill.solve({"7 hello": "7: URYYB"}, timeout=60)
    assert synthmill.load(program.to_json())("12 world") == "12: JBEYQ"
    assert "rotated by 13" in program.language.in_words(program.body, ["x"])
    assert rotated("abc", 3) == "def"


def test_a_number_enters_arithmetic_and_a_date_is_formatted():
    @synthmill.conversion
    def price_of(item: str) -> Decimal:
        return {"tea": Decimal("3.17"), "jam": Decimal("4.83"), "oil": Decimal("9.41")}[item]

    @synthmill.conversion
    def easter_monday(year: int) -> date:
        return {2024: date(2024, 3, 31), 2025: date(2025, 4, 20)}[year] + timedelta(1)

    total = synthmill.solve({("tea", "12"): "38.04", ("jam", "7"): "33.81"}, timeout=60)
    assert total.apply([("oil", "3"), ("rum", "3")]) == ["28.23", None]
    assert synthmill.solve({"2025": "21 April 2025"}, timeout=60)("2024") == "1 April 2024"


@pytest.mark.parametrize(
    "fault", [lambda: None.strip(), lambda: sys.exit(1), lambda: 7, lambda: b"x", lambda: "\ud800"]
)
def test_a_fault_gives_no_output_and_its_row_is_listed(fault):
    @synthmill.conversion
    def spaced_out(text: str) -> str:
        return fault() if text == "odd" else "~".join(text[::-2]) + "qq"

    rows = [["odd"], ["orange"]]
    result = synthmill.solve_task(task(("banana", "a~a~aqq"), inputs=rows, timeout=60))
    assert result["outputs"] == [None, "e~n~rqq"]
    assert 0 in [doubt["row"] for doubt in result["doubtful"]]


def test_a_wrong_type_is_told_of_once(caplog):
    @synthmill.conversion
    def as_flag(text: str) -> int:
        return {"text": "7", "flag": True, "numpy": np.int64(7)}[text]

    outputs = [as_flag.run(text) for text in ("text", "text", "flag", "numpy")]
    assert outputs == [synthmill.NO_OUTPUT] * 3 + [7]
    assert caplog.text.count("as_flag returned str and not int") == 1


@pytest.mark.parametrize("propose", [lambda _: 1 / 0, lambda _: ["a"], lambda _: [(1,)]])
def test_a_faulty_proposer_harms_no_task(propose):
    @synthmill.conversion(propose=propose)
    def tagged(text: str, *, tag: str) -> str:
        return text + tag

    assert synthmill.solve({"a b": "b"}, timeout=60)("c d") == "d"


def test_a_function_that_wont_do_is_refused():
    def upper(text: str) -> str: ...
    def untyped(text): ...
    def fine(text: str) -> str: ...

    with pytest.raises(ValueError, match="already has an operator named upper"):
        synthmill.conversion(upper)
    with pytest.raises(TypeError, match="must take and give"):
        synthmill.conversion(untyped)
    with pytest.raises(TypeError, match="words with"):
        synthmill.conversion("{text}")(fine)
    synthmill.conversion(fine)
    synthmill.conversion(fine)  # As when a notebook's cell is run again.

    def fine(text: str) -> str: ...

    fine.__module__ = "another"
    with pytest.raises(ValueError, match="already adds a conversion named fine"):
        synthmill.conversion(fine)


def test_a_text_program_can_be_pickled():
    program = synthmill.solve({"Norway": "NOR"}, timeout=60)
    assert pickle.loads(pickle.dumps(program))("Peru") == program("Peru")


def test_importing_the_package_looks_for_no_plug_in():
    code = "import sys, synthmill; print('importlib.metadata' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_an_installed_plug_in_serves_the_commands_beside_a_broken_one(tmp_path):
    install(ROOT / "examples/barcodes", site := tmp_path / "site")
    write_conversions(site, {"half": HALF})
    installed = {"env": os.environ | on_path(site), "cwd": tmp_path}
    done = cli("solve", "-", "--jobs", 1, input=as_lines([LABELS]), **installed)
    (result,) = from_lines(done.stdout)
    assert result["outputs"] == ["EAN 5901234123457"]
    assert "the plug-in half is broken: ModuleNotFoundError" in done.stderr

    (tmp_path / "in.csv").write_text("x\n590123412345\n")
    (tmp_path / "label.json").write_text(json.dumps(result["programs"][0]["program"]))
    assert "EAN 5901234123457" in cli("apply", "label.json", "in.csv", **installed).stdout
    done = cli("apply", "label.json", "in.csv", cwd=tmp_path)
    assert done.returncode == 2
    assert "no operator 'with_check_digit': install the plug-in" in done.stderr

    (tmp_path / "early.json").write_text(json.dumps(calling("early")))
    done = cli("apply", "early.json", "in.csv", **installed)
    assert (done.returncode, "Note that the plug-in half is broken" in done.stderr) == (2, True)
