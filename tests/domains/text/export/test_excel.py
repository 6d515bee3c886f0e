"""What is particular to Excel's formulas. They run in LibreOffice."""

from datetime import datetime, timedelta

import pytest

from synthmill.domains.text.export.exporting import unchecked
from synthmill.domains.text.export.target import Job
from tests.domains.text import hostile
from tests.domains.text.export.test_targets import installed, seeing


@pytest.mark.slow
def test_times_around_1970_are_not_written_a_second_early():
    times = [datetime(1967, 1, 1) + timedelta(minutes=26_017 * n) for n in range(120)]
    jobs = []
    for layout in "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S":
        rows = [(time.strftime(layout), "") for time in times]
        for format in "{HH}:{mm}", "{ss} at {HH}", "{YYYY}-{MM}-{DD}":
            source = f'format_date(read_date(x, "mdy", "en", 1), "{format}", "en")'
            program = seeing(hostile.program(source), rows)
            jobs.append(Job(program, unchecked(program, "excel"), rows))
    assert installed("excel").run(jobs) == [[job.program(*row) for row in job.rows] for job in jobs]


@pytest.mark.slow
def test_a_cell_of_one_character_is_searched_like_any_other():
    rows = [(cell, "") for cell in ("1", "a", "a1", "", "x 007 b 2")]
    sources = "match(x, digits, 1)", "match(x, digit, 1)", "substring(x, 0, after(digits, 1))"
    programs = [seeing(hostile.program(source), rows) for source in sources]
    jobs = [Job(program, unchecked(program, "excel"), rows) for program in programs]
    assert installed("excel").run(jobs) == [[job.program(*row) for row in rows] for job in jobs]


@pytest.mark.slow
def test_a_blank_cell_that_is_the_fallback_gives_no_zero():
    rows = [(cell, "") for cell in ("1.25", "n/a", "")]
    source = 'format_number(read_number(x, ".", 1), "0.0") or x'
    program = seeing(hostile.program(source), rows[:2])
    job = Job(program, unchecked(program, "excel"), rows)
    assert installed("excel").run([job]) == [["1.3", "n/a", None]]


@pytest.mark.slow
def test_a_formula_for_words_has_a_plain_guard_against_other_white_space():
    code = unchecked(
        program := seeing(hostile.program("match(x, word, -1)"), [("a b", "")]), "excel"
    )
    rows = [(cell, "") for cell in ("Jan Łoś", "a\tb", "a\nb", "a\xa0b")]
    assert "INDIRECT" not in code
    assert installed("excel").run([Job(program, code, rows)]) == [["Łoś", None, None, None]]
