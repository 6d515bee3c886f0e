"""What a saved program records of its table, and which later rows it finds unlike those."""

import json
from dataclasses import replace
from random import Random

import pyarrow as pa
import pytest

from synthmill import load
from synthmill.domains.text.checks import recording
from synthmill.domains.text.checks.drift import DriftCheck, Trouble
from synthmill.domains.text.runner import ColumnRunner
from synthmill.search.program.program import Origin
from synthmill.services.files.tables.saving import as_file, for_replay, used_columns
from tests.domains.text import hostile
from tests.domains.text.test_runner import others_like

COPY = 'split(x, "/", 3) + "-" + split(x, "/", 1)'
READ = 'format_date(read_date(x, "mdy", "en", 1), "{YYYY}", "en")'
AMOUNT = 'format_number(read_number(x, ".K", 1), "0")'


def saved(source, cells):
    program = used_columns(hostile.program(source))[0]
    return load(json.loads(as_file(for_replay(program, "out", [pa.array(cells)], {}))))


def kinds(program, *columns):
    columns, check = list(map(pa.array, columns)), DriftCheck(program)
    scan = check.scan(columns, ColumnRunner(program)(columns))
    return [check.kinds[n] for n in check.finish(scan)]


def listed(program, cells):
    return [cell for cell, kind in zip(cells, kinds(program, cells), strict=True) if kind.trouble]


def shops(count, seed):
    random = Random(seed)
    words = ["Mill", "St. Ann's", "Hay & Co.", "North-East", "Bakery", "(Old)", "Of", "Harbour"]
    names = (
        " ".join([*random.choices(words, k=random.randint(1, 5)), "Shop"]) for _ in range(count)
    )
    return [f"{name}, {random.choice(['NO', 'SE', 'DK'])}" for name in names]


@pytest.mark.parametrize(
    ("source", "before", "now", "trouble"),
    [
        ("match(x, word, 2)", "Ada King", "BO EK", Trouble.NONE),
        ("match(x, word, 2)", "Ada King", "Dr. Bo Ek", Trouble.NEW_TRAIT),
        ("match(x, word, 2)", "Ada King", "Cher", Trouble.MISFIT),
        ("match(x, word, 2)", "Ada King", " ", Trouble.NONE),
        ('split(x, ";", 2)', "a;b;c", "A-1 (x);b;c 2.0", Trouble.NEW_TRAIT),
        ('split(x, ";", 2)', "a;b;c", "A-1 (x) y;b;c 2.0", Trouble.NONE),
        ("substring(x, 0, 3)", "5550101", "4155550101", Trouble.NEW_TRAIT),
        (READ, "03/04/2024", "25/03/2024", Trouble.OTHER_ORDER),
        (READ, "03/04/2024", "03/25/2024", Trouble.NONE),
        (READ, "03/04/2024", "25/25/2024", Trouble.MISFIT),
        (COPY, "03/24/2024", "25/03/2024", Trouble.OTHER_ORDER),
        (COPY, "24/03/2024", "03/25/2024", Trouble.OTHER_ORDER),
        (COPY, "03/04/2024", "25/03/2024", Trouble.NONE),
        ('replace(x, ",", "")', "$1,250.50", "$1.250,50", Trouble.OTHER_MARK),
        ('replace(x, ",", "")', "1,250,000", "12,50", Trouble.OTHER_MARK),
        ('format_number(read_number(x, ",", 1), "0")', "1,250", "12.5", Trouble.OTHER_MARK),
        ('format_number(read_number(x, ",", 1), "0")', "1,250", "12,5", Trouble.NONE),
    ],
)
def test_drift(source, before, now, trouble):
    assert [kind.trouble for kind in kinds(saved(source, [before]), [now])] == [trouble]


def test_another_currency_or_unit_is_listed_with_its_reason():
    program = saved(AMOUNT, ["£3.2M", "£14.5M", "£820K", "£1.75M"])
    later = ["£9.1M", "¥6.3M", "£2.4L", "£2.4M", "£8.8Cr", "£75K"]
    assert listed(program, later) == ["¥6.3M", "£2.4L", "£8.8Cr"]
    currency, unit = (kind.reason for kind in kinds(program, later[1:3]))
    assert ("before the number" in currency, "unit" in unit) == (True, True)


def test_free_text_with_new_shapes_raises_no_alarm_unless_the_part_taken_changes():
    program = saved('split(x, ", ", -1)', shops(200, 0))
    harmless = [*shops(200, 1), "Pier 9, NO", "Nuts, Bolts, Etc., SE", 'The "Ark"!, FI']
    odd = ["Mill Shop, NO, closed", "Mill Shop"]
    assert listed(program, harmless + odd) == odd


def test_a_further_delimiter_is_listed_if_the_part_taken_is_free_text():
    program = saved('split(x, ", ", 1)', shops(200, 0))
    assert listed(program, [*shops(50, 1), "Nuts, Bolts, SE"]) == ["Nuts, Bolts, SE"]


def test_a_trait_that_each_row_has_its_own_value_of_is_not_recorded():
    program = saved("substring(x, 0, 1)", ["Ada", "Alan", "Grace", "Edsger"])
    assert listed(program, ["Barbara", "Jo"]) == []


def test_the_record_is_small_and_has_no_text_of_a_cell():
    cells = [f"Quixote {n} {('Zed', 'Wyx')[n % 2]} Vale" for n in range(3000)]
    traits = json.dumps(saved(f"{AMOUNT} + match(x, word, -1)", cells).origin.traits)
    assert "unit" in traits
    assert [word for word in ("quixote", "zed", "wyx", "vale") if word in traits.lower()] == []
    assert len(traits) < 1000


def test_a_program_with_shapes_keeps_its_check():
    program = used_columns(hostile.program("upper(x)"))[0]
    program = replace(program, origin=Origin(shapes={"x": ["a a"]}))
    troubles = [kind.trouble for kind in kinds(program, ["Bo Ek", "Dr. Bo Ek", ""])]
    assert troubles == [Trouble.NONE, Trouble.NEW_SHAPE, Trouble.NONE]


def test_rows_of_one_layout_are_observed_once_in_all_blocks(monkeypatch):
    program, checked = saved('split(x, "-", 2)', ["ab-12", "cd-34"]), []
    original = recording.NewTraits._check
    monkeypatch.setattr(
        recording.NewTraits, "_check", lambda *given: checked.append(given) or original(*given)
    )
    check, block = DriftCheck(program), [pa.array([f"xy-{n}" for n in range(1000, 9999)])]
    for _ in range(2):
        assert not check.finish(check.scan(block, ColumnRunner(program)(block))).any()
    assert len(checked) == 1


@pytest.mark.parametrize(
    "source", [*hostile.CUTS, *hostile.NUMBERS, *hostile.DATES, *hostile.COMPUTED]
)
def test_a_row_is_judged_alike_alone_and_among_others_and_no_saved_row_is_new(source):
    program, random = hostile.program(source), Random(0)
    rows = [row for model in hostile.rows(source, 25) for row in others_like(model, random)[:4]]
    fitting = [row for row in rows if program(*row) is not None] or rows
    before = list(zip(*fitting[:8] * 2, strict=True))
    program = for_replay(program, "out", list(map(pa.array, before)), {})
    assert Trouble.NEW_TRAIT not in [kind.trouble for kind in kinds(program, *before)]
    alone = [kinds(program, *zip(row))[0] for row in rows]
    assert kinds(program, *zip(*rows, strict=True)) == alone


def test_a_program_with_a_billion_combinations_of_branches_is_saved_and_checked():
    flags = " + ".join(f'if(contains(x, "<{n}>"), "y", "n")' for n in range(30))
    program = saved(f'split(x, "-", 2) + {flags}', ["a-<1>", "b-<2>"])
    assert listed(program, ["c-<3>", "d"]) == ["d"]


def test_combining_marks_and_emoji_are_content_and_are_not_recorded():
    program = saved('split(x, " ", 2)', ["रामी सीता", "Jose\u0301 Paz", "a🤰 b", "Ann Lee"] * 3)
    assert json.dumps(program.origin.traits, ensure_ascii=False).isascii()
    assert listed(program, ["मोहनो दास", "b🎉 c"]) == []


def test_a_lookup_whose_key_reads_a_cell_is_saved():
    assert listed(saved('lookup(x, lower(x), "plain")', ["a", "b"]), ["c", "D"]) == ["D"]
