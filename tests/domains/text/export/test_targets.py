"""Exports run in each real target. They equal the engine on the kinds of row that were seen."""

import re
import subprocess
import sys
from dataclasses import replace
from functools import cache
from random import Random

import pytest

from synthmill import CannotExport
from synthmill.domains.text import TARGETS
from synthmill.domains.text.export.exporting import target, unchecked
from synthmill.domains.text.export.target import Job
from synthmill.domains.text.lowering.kinds import kinds_of
from synthmill.search.program.expression import Call, Const, Input, walk
from synthmill.search.program.program import Column, Origin, Program
from tests.domains.text import boundaries, hostile, ordinary
from tests.domains.text.programs import TEXT

EACH_TARGET = [
    pytest.param(to, marks=[pytest.mark.slow] * (to in ("postgres", "spark", "excel")))
    for to in TARGETS
]
# The share of the programs here that has to export. They are harder than those of real tables.
LEAST_EXPORTED = {"python": 0.94, "pandas": 0.94, "excel": 0.7}
TEXTS = ["'", '"', "\\", "\\1$1", "a\nb", "{0}%s%", "*/--;", "${env:HOME}", "=1+1", "é\U0001f600"]
TEXTS += ['"""', "')\"))#", "*", "^x$", "`", "class", "item", "re", "frame", "select", " "]


def seeing(program, rows):
    return replace(program, origin=Origin(kinds=kinds_of(program, rows)))


@cache
def cases():
    """Programs, each with the rows that it saw and with others."""
    random, found = Random(0), []
    for seed, source in enumerate(hostile.SOURCES):
        program, layouts = hostile.program(source), ordinary.layouts(source)
        fitting = [one for one in layouts if any(program(*r) for r in ordinary.rows([one], 20))]
        others = [*ordinary.rows(layouts, 60, seed), (None, None), (None, "a"), ("1", None)]
        # Between them, the programs that read dates or numbers see every layout.
        for _ in range(4 if layouts[1:] else 1):
            some = random.sample(fitting, min(len(fitting), random.choice([1, 1, 2]))) or layouts
            seen = ordinary.rows(some, 40, seed)
            found.append((seeing(program, seen), seen, others))
    return found


@cache
def computed_cases():
    found = []
    for source in hostile.COMPUTED:
        program, tables = hostile.program(source), boundaries.tables(source)
        for seen in (rows for rows in tables if any(program(*row) for row in rows)):
            others = [row for rows in tables if rows is not seen for row in rows[::5]]
            found.append(
                (seeing(program, seen), seen, [*others, (None, None), ("٣", "1"), ("No.1", "?")])
            )
    return found


def installed(to):
    if not target(to).is_installed():
        pytest.skip(f"missing: what runs {to}. See docs/how-to/work-on-the-code.md")
    return target(to)


def test_every_operator_is_tried():
    sources = [*hostile.SOURCES, *hostile.COMPUTED]
    calls = (part for source in sources for part in walk(hostile.program(source).body))
    assert {call.operator for call in calls if isinstance(call, Call)} == set(TEXT.operators)


@pytest.mark.parametrize("to", EACH_TARGET)
@pytest.mark.parametrize("cases", [cases, computed_cases])
def test_seen_rows_get_the_engines_outputs_and_others_get_those_or_null(to, cases):
    run, jobs, counts = installed(to).run, [], []
    for program, seen, others in cases():
        try:
            jobs.append(Job(program, unchecked(program, to), [*seen, *others]))
            counts.append(len(seen))
        except CannotExport:
            continue
    assert len(jobs) >= LEAST_EXPORTED.get(to, 0.85) * len(cases())
    on_seen, on_others = [], []
    for (program, _, rows), count, outputs in zip(jobs, counts, run(jobs), strict=True):
        assert not isinstance(outputs, str), program
        for place, (row, output) in enumerate(zip(rows, outputs, strict=True)):
            expected = program(*(cell or "" for cell in row))
            if (output or None) != (expected or None) and (output or place < count):
                (on_seen if place < count else on_others).append((row, output, program))
    assert on_seen == []
    if to == "excel":  # A formula doesn't test for the digits of other scripts.
        on_others = [each for each in on_others if each[0][0] != "٣"]
    # An export that saw both `1 2` and `1 234` takes `1 234,5` for the first of these.
    assert [each for each in on_others if not re.fullmatch(r"\d \d{3},\d+", each[0][0])] == []


@pytest.mark.parametrize("to", EACH_TARGET)
def test_names_and_constants_stay_text(to):
    run, jobs = installed(to).run, []
    for name, text in zip(TEXTS, [*TEXTS[1:], TEXTS[0]], strict=True):
        constant = Call("constant", (Const(text),))
        part = Call("split", (Input(0), Const(text), Const(-1)))
        body = Call(
            "concat", (constant, Call("replace", (part, Const("b"), Const(text))), constant)
        )
        program = Program(TEXT, (Column(name, "string"),), body, Origin(output=text))
        try:
            jobs.append(Job(program, unchecked(program, to), [(f"a{text}cbc",)]))
        except CannotExport:
            assert (to, name) in {("spark", "${env:HOME}")}
    assert run(jobs) == [[job.program(*job.rows[0])] for job in jobs]


@pytest.mark.parametrize("to", EACH_TARGET)
def test_a_sigma_that_ends_a_word_gets_its_own_lower_case(to):
    rows = [("ΟΔΟΣ", ""), ("ΣΟΦΟΣ ΑΣ, ΣΟΣ-ΑΣ.", ""), ("Σ 1Σ", ""), ("ΑΣ.Α", "")]
    programs = [
        seeing(hostile.program(f"{name}(x)"), [("ΣΩΦΩ", "")]) for name in ("lower", "title")
    ]
    jobs = [Job(program, unchecked(program, to), rows) for program in programs]
    lower, title = installed(to).run(jobs)
    assert lower[:3] == ["οδος", "σοφος ας, σος-ας.", "σ 1σ"]
    assert lower[3] in ("ασ.α", None)
    assert title[0] == "Οδος"


@pytest.mark.parametrize("to", ["python", "pandas", "polars"])
def test_python_is_clean_under_ruff(to, tmp_path):
    for number, (program, _, _) in enumerate([*cases()[::2], *computed_cases()]):
        try:
            (tmp_path / f"export_{number}.py").write_text(unchecked(program, to))
        except CannotExport:
            continue
    command = sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", tmp_path
    done = subprocess.run(
        [*command, "--extend-select", "B,C4,F,I,PIE,RET,SIM,UP,W"], capture_output=True, text=True
    )
    assert done.stdout.strip() == "All checks passed!"
