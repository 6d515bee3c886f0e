"""One row stands for its group in the drift check, so groups must be right, and should be few."""

from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

import pyarrow as pa
import pytest

from synthmill.domains.text.checks.grouping import Grouper
from synthmill.domains.text.checks.traits import TextTraits
from synthmill.domains.text.runner import ColumnRunner
from tests.domains.text import hostile

TRAITS = {"branch", "delimiters", "matches", "starts", "stops", "edge before", "edge after"}
TRAITS |= {"outline", "case", "numbers", "sign", "marks", "unit", "dates", "parts"}
LENGTHS = {"length", "source length"}
LOWER, UPPER = ascii_lowercase + "éßıøæяжσςǆℹაﬁ", ascii_uppercase + "ÉİØÆЯЖΣ\u212a"
UNCASED = "東京あกحא한가कषअ\u1100\u0d4e\u0301\u0345\u094d\u0941\u093e"
SOUGHT = [
    'split(x, "St", -1) + split(y, "é", 1)',
    'split(replace(x, "-", ""), "aa", -1)',
    'split(upper(x), "SS", -1) + split(lower(y), "σ", -1)',
    'split(unaccent(x), "e", -1) + match(strip_marks(y), letters, 1)',
    "substring(match(title(x), lowercase, 1), 2, -1) + substring(match(y, hump, 1), 0, 1)",
    'if(length(x) >= 5, match(x, word, 1), split(y, "a", -1))',
    'split(mask(x, 1, 1, "-", "alphanumeric"), "-", 1) + match(backwards(y), word, 1)',
    'if(contains(x, y), match(x, word, 1), split(truncate(y, 5, 3, " "), " ", -1))',
    'if(read_number(x, ".", 1) < 50, "low", if(read_number(x, ".", -1) < 90, "high", y))',
    'if(contains(x, "é"), match(x, word, 1), lookup(substring(y, 0, 1), "ß", x, "-", y))',
]


def groups(source, rows, traits=TRAITS):
    program, columns = hostile.program(source), list(map(pa.array, zip(*rows, strict=True)))
    return Grouper(program, traits)(columns, ColumnRunner(program)(columns))


def like(row, random):
    """Some letters are swapped for others of any script, and some are repeated."""

    def other(character):
        for alphabet in LOWER, UPPER, UNCASED, digits:
            if character in alphabet and random.random() < 0.3:
                pool = random.choice([alphabet, alphabet[-14:], character])
                return "".join(random.choices(pool, k=random.choice([1, 1, 1, 2, 4, 7])))
        return character

    return tuple("".join(map(other, cell)) for cell in row)


@pytest.mark.parametrize("traits", [TRAITS, TRAITS | LENGTHS], ids=["", "lengths"])
@pytest.mark.parametrize("source", [*hostile.CUTS[:-1], *SOUGHT])
def test_the_rows_of_a_group_have_the_same_traits(source, traits):
    program, random = hostile.program(source), Random(0)
    models = [*hostile.rows(source, 20), ("Straße aaaaa", "getHTTPCode"), ("<bold> a-a", "Abcde")]
    rows = [like(model, random) for model in models for _ in range(12)]
    observe, found = TextTraits(program.language, program.body), groups(source, rows, traits)

    def traits_of(row):
        if (output := program(*row)) is None:
            return None
        return {trait for group in observe(row, output) for trait in group if trait.name in traits}

    for row, sample in zip(rows, found.samples[found.group_of], strict=True):
        if row != rows[sample]:
            assert traits_of(row) == traits_of(rows[sample]), (row, rows[sample])


def words(letters, random):
    return ("".join(random.choices(letters, k=random.randint(4, 12))).title() for _ in range(2))


@pytest.mark.parametrize("letters", ["abdeltnorsuáéñöø", "абвгдежзик", "東京大阪山田"])
@pytest.mark.parametrize(
    "source",
    [
        'title(match(x, word, -1)) + ", " + substring(x, 0, 1)',
        'if(contains(x, "el"), split(x, " ", 1), "Dear " + match(x, word, 2))',
        'split(x, " and ", 1)',
        'match(x, word, 1) + ": " + format_number(read_number(y, ".", 1), "$#,##0.00")',
        'format_date(read_date(y, "mdy", "en", 1), "{Mon} {D}", "en") or split(x, " ", 2)',
    ],
)
def test_names_in_any_script_and_amounts_make_few_groups(source, letters):
    random = Random(0)
    names = (" ".join(words(letters, random)) for _ in range(2000))
    rows = [(name, f"{random.uniform(10**5, 10**6):.2f}") for name in names]
    assert len(groups(source, rows).keys) < 30


@pytest.mark.parametrize(
    ("source", "cells"),
    [
        (hostile.NUMBERS[0], ["0.00", "0.05", "1.00", "1.00 kg", "1.00 lb", "-1.00"]),
        ('format_date(read_date(x, "mdy", "en", 1), "{YYYY}", "en")', ["Mar 2024", "Abc 2024"]),
        ('if(format_number(read_number(x, ".", 1), "0") == "5", "a", "b")', ["4.9", "3.9"]),
        ('if(read_number(x, ".", 1) < 4, "a", "b")', ["4.9", "3.9", "0.0", "3.9 kg", "3.9 lb"]),
        ('if(read_number(x, ".", 1) < 4, "a", "b") + "!"', ["4.9", "3.9"]),
        ('upper(if(read_number(x, ".", 1) < 4, "a", "b"))', ["4.9", "3.9"]),
        ("match(bare_name(x), word, -1)", ["Dr Ada King", "Al Ada King"]),
    ],
)
def test_values_that_matter_set_rows_of_one_layout_apart(source, cells):
    assert len(groups(source, [(cell, "") for cell in cells]).keys) == len(cells)
