"""What `fill` does with a program that fits by coincidence."""

import re

from tests.services.coincidence import OTHER_ROOTS, table


def asked_first(done):
    return re.search(r'row \d+: "([^"]+)"', done.said)[1]


def test_nothing_is_written_and_the_ways_on_are_named(fill, tmp_path):
    done = fill(table(), "--save", "p.json")
    assert (done.status, done.output, (tmp_path / "p.json").exists()) == (1, None, False)
    assert asked_first(done) in OTHER_ROOTS
    assert ("(area" in done.said, "--accept" in done.said) == (True, True)
    assert "examples[" not in done.said


def test_accept_fills_the_column_and_keeps_the_message(fill, tmp_path):
    message = fill(table()).said.splitlines()[0].partition("is not filled: ")[2]
    done = fill(table(), "--accept", "--save", "p.json")
    assert (done.status, (tmp_path / "p.json").exists()) == (0, True)
    assert done.output.decode() != table()
    assert message
    assert f"Warning: {message}" in done.said


def test_interactive_asks_and_with_no_answer_writes_nothing(fill):
    done = fill(table(), "--interactive", answers=":quit\n")
    assert (done.status, done.output, done.said.count("\n> ")) == (1, None, 1)


def test_interactive_writes_the_answers_and_no_guess(fill, tmp_path):
    row = asked_first(fill(table()))
    done = fill(table(), "--interactive", "--save", "p.json", answers=OTHER_ROOTS[row] + "\n")
    assert (done.status, done.output.decode()) == (1, table(row))
    assert not (tmp_path / "p.json").exists()
