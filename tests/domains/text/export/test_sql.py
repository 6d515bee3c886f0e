"""What is particular to SQL. Each engine starts once, and runs all the cases."""

import re
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import pytest
from sqlglot import Dialect

from synthmill import CannotExport
from synthmill.domains.text.export.exporting import target, unchecked
from synthmill.domains.text.export.sql.syntax import WIDTH, Sql
from synthmill.domains.text.export.target import Job
from synthmill.domains.text.lowering.kinds import kinds_of
from synthmill.search.program.expression import Call, Const, Input
from synthmill.search.program.program import Column, Origin, Program
from tests.domains.text.programs import TEXT, parse

DIALECTS = "duckdb", "postgres", "spark"


class Case(NamedTuple):
    source: str
    seen: list[str]  # Each of these has to get the engine's output.
    invalid: tuple[str, ...] = ()  # Each of these has to get null.


def number(call, pattern):
    return 'format_number({}, "{}")'.format(call.format('read_number(x, ".", 1)'), pattern)


def date(pattern, call="{}", order="ymd"):
    read = f'read_date(x, "{order}", "en", 1)'
    return f'format_date({call.format(read)}, "{pattern}", "en")'


TIES = ["1.005", "2.675", "-1.005", "0.125", "-0.001", "0.15", "4.5", "-1.5", "0.045", "0"]
LARGE = ["999999999999999.995", "-999999999999999.995", "123456789012345.675", "0.005"]
WHOLES = ["0", "1", "49", "50", "-50", "150", "250", "-61", "60", "9999999999", "-9999999999"]
NO_NUMBERS = "", "-", "n/a", "9" * 60, "1.2.3e999", "NaN", "Infinity"
STAMP = "{YYYY}-{MM}-{DD} {HH}:{mm}:{ss}"
# In New York the first two never happened, and the third happened twice.
CHANGES = ["2024-03-10 02:00:00", "2024-03-10 02:37:30", "2024-11-03 01:30:00"]
CHANGES += ["2024-03-10 01:59:59", "2024-03-09 23:59:59", "1969-12-31 23:52:30"]
CHANGES += ["1969-12-31 23:45:00", "1582-10-10 12:00:00"]
NO_STAMPS = "2023-02-29 10:00:00", "2024-01-01 24:00:00", "2024-01-01 10:60:00"
BARE_NAMES = ["ada KING", "ÉMILE de la tour", "cher", "łucja żak"]
OTHER_NAMES = "", " ada king", "ada king ", "ada  king", "ada o'neil", "ada king-noel", "ada 3rd"
CASES = {
    "a title of one bare word": Case("title(match(x, word, -1))", BARE_NAMES, OTHER_NAMES),
    "a title of a bare field": Case('title(split(x, " ", 2))', BARE_NAMES[:2], ("cher",)),
    "a title of bare words": Case("title(x)", [*BARE_NAMES, "a " * 20_000 + "a"], OTHER_NAMES),
    "a title of other words": Case("title(match(x, word, -1))", [*BARE_NAMES, *OTHER_NAMES[1:]]),
    "ties": Case(number("{}", "0.00"), TIES, NO_NUMBERS),
    "ties of a quotient": Case(number("divide({}, 3)", "0.00"), TIES, NO_NUMBERS),
    "ties of a step": Case(number('round({}, "0.3", "nearest")', "0.0"), TIES),
    "hundreds": Case(number('round({}, 100, "nearest")', "#,##0"), WHOLES, NO_NUMBERS),
    "hundreds of a decimal": Case(number('round({}, 100, "nearest")', "0"), [*TIES, *LARGE]),
    "whole quotients": Case(number('round({}, 60, "down")', "0"), WHOLES),
    "endless quotients": Case(number("divide({}, 7)", "0.*"), WHOLES),
    "a small divisor": Case(number('divide({}, "0.0009765625")', "0"), WHOLES),
    "a decimal factor": Case(number('multiply({}, "0.45")', "0.0"), WHOLES),
    "more digits than a double has": Case(number("{}", "#,##0.00"), LARGE),
    "more digits than 64 bits hold": Case(number('multiply({}, "1609.344")', "0.000"), LARGE),
    "a large factor": Case(number("multiply({}, 99999999999)", "0"), WHOLES),
    "a number wider than its padding": Case(number("{}", "000"), ["7", "1234567890"]),
    "a text wider than its padding": Case("zero_pad(x, 3)", ["7", "12345"]),
    "a test of a number": Case(
        f'if({number("{}", "0")} == "1", "one", "other")', ["1", "2"], NO_NUMBERS
    ),
    "days that don't exist": Case(
        date("{D} {Mon} {YYYY}"),
        ["2024-02-29", "2024-1-5", "2024-10-10", "1582-10-10"],
        ("2023-02-29", "2024-04-31", "2024-13-01", "2024-00-10", "2024-10-00", "2024-10-0"),
    ),
    "packed days that don't exist": Case(
        date("{YYYY}-{MM}-{DD}"), ["20241010", "20240101"], ("20241100", "20240011", "20230229")
    ),
    "the last century": Case(date("{YYYY}", order="dmy"), ["1/2/49", "1/2/50", "1/2/68", "1/2/99"]),
    "daylight saving": Case(date("{Wkd}, {h}:{mm} {AM} {WW}"), CHANGES, NO_STAMPS),
    "days in daylight saving": Case(date("{Weekday} {JJJ}{DD}"), CHANGES, NO_STAMPS),
    "steps in daylight saving": Case(date(STAMP, 'round_date({}, "15min", "nearest")'), CHANGES),
    "odd steps": Case(date(STAMP, 'round_date({}, "7min", "down")'), CHANGES),
    "weeks in daylight saving": Case(date(STAMP, 'round_date({}, "1w", "up")'), CHANGES),
    "times that don't exist": Case(
        date("{h}:{mm} {AM}", 'round_date({}, "45min", "nearest")'),
        ["0:00:00", "23:59:59", "9:22:30", "12:07:00"],
        ("24:00:00", "9:60:00", "99:00:00", "9:00:60"),
    ),
    "hours of a half day": Case(
        date("{HH}:{mm}", 'round_date({}, "2h", "up")'),
        ["0:05 AM", "12:05 AM", "12:05 PM", "11:59 pm", "00:00 am"],
        ("13:05 AM", "1:60 PM"),
    ),
    "packed times": Case(date("{H}:{mm}", order="hm"), ["945", "2359", "000"], ("960", "2400")),
    "seconds since 1970": Case(date("{unix}"), CHANGES),
    "from seconds since 1970": Case(date(STAMP, order="unix"), ["1710037800", "1730615400"]),
    "no match and an empty match": Case(
        'substring(x, 0, before(digits, 1)) + "|"', ["1a", "a1", "a\nb1"], ("a", "")
    ),
    "a match is greedy after a lazy search": Case(
        "substring(x, 0, after(number, 1))", ["a 12.50 b 3", "1,000"], ("a",)
    ),
    "a line break at the end": Case('if(ends_with(x, digits), "yes", "no")', ["a1", "a1\n", "a"]),
    "a null item": Case(
        'join(items(x, ","), "-", item -> match(item, digits, 1))', ["a1,b2"], ("a1,b",)
    ),
    "a null list": Case(
        '"<" + join(matches(split(x, "/", 2), digits), "", item -> item)', ["1/2"], ("1",)
    ),
    "a replacement is plain": Case(r'replace(x, digits, "\\0\\1$0$1&\\&\\")', ["a1b"]),
    "a part from the end": Case('split(x, "aa", -2)', ["baaac", "aaaa", "aa"], ("b", "")),
}
TEXTS = [
    "'",
    "''",
    '"',
    "`",
    "\\",
    "\\'",
    "a\\",
    "\r\n",
    ";\n\n",
    "*/",
    "/*",
    "--",
    "%",
    "_",
    "$1",
    "$$",
]
TEXTS += [
    "${env:HOME}",
    "$${a}",
    "?",
    ":a",
    "{0}",
    " END",
    "CASE (",
    "\u202e\xa0",
    "\U000f0001",
    "\0",
]
NAMES = ["item", "Item", "n", "pair", "step", "u", "t", "output", "a.b", "1", "É", "x" * 70]


def seeing(source, cells, names=("x",)):
    program = Program(TEXT, tuple(Column(name, "string") for name in names), parse(source))
    rows = [(cell,) * len(names) for cell in cells]
    return replace(program, origin=Origin(kinds=kinds_of(program, rows)))


def around(text):
    """A program that is long enough to be wrapped over lines."""
    constant = Call("constant", (Const(text),))
    body = Call("concat", (constant, Call("split", (Input(0), Const(text), Const(2)))) * 5)
    return Program(TEXT, (Column("x", "string"),), body)


def keywords():
    found = set()
    for dialect in map(Dialect.get_or_raise, DIALECTS):
        found.update(dialect.tokenizer_class.KEYWORDS, dialect.generator_class.RESERVED_KEYWORDS)
    return sorted({word.lower() for word in found if re.fullmatch(r"\w+", word)})


@cache
def programs():
    found = {
        name: (seeing(source, seen), [(cell,) for cell in (*seen, *invalid)])
        for name, (source, seen, invalid) in CASES.items()
    }
    found |= {("text", text): (around(text), [(f"a{text}b{text}c",), ("a",)]) for text in TEXTS}
    loop = 'join(reverse(sort(unique(items(x, "+")))), "", item -> item + x)'
    for name in (*TEXTS, *NAMES):
        found["name", name] = seeing(loop, ["b+a+b"], [name]), [("b+a+b",)]
    words = keywords()
    for start in range(0, len(words), 60):
        some = words[start : start + 60]
        body = Call("concat", tuple(map(Input, range(len(some)))))
        program = Program(TEXT, tuple(Column(word, "string") for word in some), body)
        found["keywords", start] = program, [tuple(some)]
    return found


@pytest.fixture(
    scope="module", params=["duckdb", "postgres", pytest.param("spark", marks=pytest.mark.slow)]
)
def to(request):
    if not target(request.param).is_installed():
        pytest.skip(f"missing: {request.param}. See docs/how-to/work-on-the-code.md")
    return request.param


@pytest.fixture(scope="module")
def outputs(to):
    """The outputs of each program that exports, in a session that is not in UTC."""
    jobs = {}
    for key, (program, rows) in programs().items():
        try:
            jobs[key] = Job(program, unchecked(program, to), rows)
        except CannotExport:
            continue
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        return dict(zip(jobs, target(to).run(list(jobs.values())), strict=True))


def expected(key):
    program, rows = programs()[key]
    return [program(*row) for row in rows]


@pytest.mark.parametrize("name", CASES)
def test_values_are_exact_and_an_invalid_row_gives_null(name, outputs):
    seen = expected(name)[: len(CASES[name].seen)]
    assert None not in seen
    assert outputs[name] == seen + [None] * len(CASES[name].invalid)


def test_constants_and_names_stay_text_or_are_refused(to, outputs):
    refused = {
        "duckdb": set(),
        "postgres": {("text", "\0")},
        "spark": {("name", "${env:HOME}"), ("name", "$${a}")},
    }
    assert programs().keys() - outputs.keys() == {("name", "\0"), *refused[to]}
    hostile = outputs.keys() - CASES.keys()
    assert {key: outputs[key] for key in hostile} == {key: expected(key) for key in hostile}


def test_a_failure_is_reported_and_spares_the_next_job():
    program = seeing("x", ["a"])
    jobs = [Job(program, code, [("a",), (None,)]) for code in ("no_such_column", "x")]
    for to in ("duckdb", "postgres"):
        failure, outputs = target(to).run(jobs)
        assert "no_such_column" in failure
        assert outputs == ["a", None]


@pytest.mark.parametrize(
    ("dialect", "names"),
    [("duckdb", ["a", "A"]), ("spark", ["a", "A"]), ("postgres", ["a" * 63, "a" * 64])],
)
def test_names_that_the_engine_takes_for_one_are_refused(dialect, names):
    with pytest.raises(CannotExport, match="can't tell the column"):
        unchecked(seeing("x + y", ["a"], names), dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_missing_operation_is_refused_by_its_name(dialect):
    with pytest.raises(CannotExport, match="`unescape`"):
        unchecked(seeing("unescape(x)", ["&amp;"]), dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_plain_program_is_a_plain_expression(dialect):
    code = unchecked(seeing('split(x, "@", -1)', ["a@b"], ["email"]), dialect)
    assert code == "/* Works on any text. */\nsplit_part(email, '@', -1)\n"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_chain_of_choices_is_one_case(dialect):
    source = 'if(empty(x), nothing, if(contains(x, "a"), "A", if(x == "b", upper(x), "C")))'
    assert unchecked(seeing(source, ["a", "b", "c"]), dialect).count("CASE") == 1


def test_long_code_is_wrapped_outside_its_strings():
    text = "'" + "a, (b || END " * 3 + "'"
    code = Sql(f"CASE WHEN f({text}, {text}, {text}) AND g(x) THEN {text} || {text} || x END")
    lines = list(code.lines())
    assert max(map(len, lines)) <= WIDTH
    assert "\n".join(lines).count(text) == 5
    assert "".join("".join(lines).split()) == "".join(code.split())
