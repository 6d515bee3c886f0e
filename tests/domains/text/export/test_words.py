import re

import pytest

from synthmill.domains.text.export.words import PHRASES
from tests.domains.text import hostile
from tests.domains.text.programs import TEXT, parse


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            'match(x, word, -1) + ", " + substring(x, 0, 1)',
            'The last word in [name], then ", ", then the first character of [name].',
        ),
        (
            'format_date(read_date(x, "dmy", "en", 2), "{Mon} {Dth}", "en")',
            'The second date or time in [name] (day first), written like "Dec 25th".',
        ),
        (
            'if(empty(x), nothing, substring(x, after(":", 11), -3))',
            "If [name] is empty: nothing. "
            'Otherwise: [name] from just after the 11th ":" to 3 before the end.',
        ),
        (
            'to_roman(multiply(add(read_number(x, ".", 1), 1), "1.5"))',
            "(the first number in [name] plus 1) times 1.5 as a Roman numeral.",
        ),
        (
            'if(empty(x), "", x) + "!"',
            '(if [name] is empty: "". Otherwise: [name]), then "!".',
        ),
    ],
)
def test_in_words(source, words):
    assert TEXT.in_words(parse(source), ["name"]) == words


def test_every_operator_has_words():
    unlisted = set(TEXT.operators) - set(PHRASES) - set(TEXT.functions)
    assert unlisted == {"concat", "spaced", "substring", "drop", "lookup"}
    for source in *hostile.CUTS, *hostile.NUMBERS, *hostile.DATES, *hostile.COMPUTED:
        assert "_" not in re.sub(r'"[^"]*"|\w+/\w+', "", TEXT.in_words(parse(source), "xyz"))
