"""The note names what a saved program may give away, and nothing else."""

import pytest

from synthmill.services.files.tables.saving import values_note
from tests.search.test_fuel import saved


@pytest.mark.parametrize(
    ("low", "high"), [("73418", "73419"), ("1987-04-22", "1987-04-23"), ("7.3418", "7.3419")]
)
def test_a_threshold_that_is_a_cell_is_named(fill, low, high):
    done = fill(f"x,y\n{low},low\n{high},high\n{high},\n", "--save", "p.json", "--accept")
    note = done.said.splitlines()[-1]
    assert "holds values" in note
    assert low in note or high in note


@pytest.mark.parametrize(
    "text",
    [
        'country(x, "code3") + currency(x, "name") + subdivision(x, "CA", "iso")',
        'mask(x, 0, 2, "*", "all") + with_affix(x, "/", "start") + pad(x, 6, ".", "right")',
        'digest(x, "md5") + url_encode(x, "path") + normalize(x, "NFKC")',
        'format_duration(read_number(x, ".", 1), "{h}:{mm}:{ss}", "s", "keep")',
        'if(read_number(x, ".", 1) < 0, "-", "+")',
    ],
)
def test_the_words_of_the_language_are_no_values(text):
    assert values_note(saved(text)) is None


def test_a_conversion_may_hold_a_value():
    note = values_note(saved('with_affix(x, "Acme", "start") + join_filled("name", x, x)'))
    assert ': "Acme", "name". ' in note
