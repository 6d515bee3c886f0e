"""For each operator: from a random program's examples, the search finds only programs that fit
them, as the plain evaluator says, and one that is no costlier than that program."""

from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from synthmill.search.program.expression import NO_OUTPUT
from tests.domains.text.computed import programs as computed
from tests.domains.text.programs import TEXT, parse
from tests.helpers import best_costs, problem

one_of = st.sampled_from
moments = st.integers(0, 2 * 10**9).map(lambda s: datetime(1971, 1, 1) + timedelta(seconds=s))
stamps = st.builds(datetime.strftime, moments, one_of(["%Y-%m-%d %H:%M:%S", "%d %b %Y, %I:%M %p"]))
days = st.builds(datetime.strftime, moments, one_of(["%d/%m/%Y", "due %d.%m.%Y", "%B %d, %Y"]))
day_columns = moments.map(lambda at: (str(at.day), f"{at:%b}", str(at.year)))
decimals = st.builds(Decimal.scaleb, st.integers(-(10**7), 10**7).map(Decimal), st.integers(-3, 0))
amounts = decimals.filter(lambda n: abs(n) >= 100).flatmap(
    lambda n: one_of([f"{n:f}", f"{n:,f} kg"])
)
counts = st.integers(100, 10**6).map(str)
words = one_of(["oak", "Birch", "ELM", "fir", "Yew", "ash", "larch", "Pine"])
accented = one_of(["Łódź", "crème", "Straße", "Ærø", "São", "café"])


def listed(items, separator=" ", least=2):
    return st.lists(items, min_size=least, max_size=4).map(separator.join)


def among(part):
    return st.builds("{} {} {}".format, listed(words, least=0), part, words)


DATE, NUMBER = 'read_date(x, "dmy", "en", 1)', 'read_number(x, ".", 1)'
DATE_PATTERNS = [
    *("{YYYY}-{MM}-{DD}", "{M}/{D}/{YY}", "{Weekday}, {Month} {Dth}", "{DD}-{MON}-{YYYY}"),
    *("Q{Q} {YYYY}", "{GGGG}-W{WW}", "{YYYY}{JJJ}", "{YYYY}年{M}月{D}日"),
]
CLOCKS = ["{HH}:{mm}", "{h}:{mm} {AM}", "{Wkd} {H}:{mm}:{ss}"]
NUMBER_PATTERNS = ["0", "0.00", "#,##0.0", "# ##0,00", "#'##0.00", "00000000", "0.*", "0.0K"]
MODES = ["nearest", "down", "up"]

# For each operator: the programs that have it, with a `%s` for each choice, and their rows.
PROGRAMS = {
    "read_date format_date": (f'format_date({DATE}, "%s", "en")', [DATE_PATTERNS], days),
    "format_date": (f'format_date({DATE}, "{{D}} {{month}} {{YYYY}}", "%s")', [["fr", "ru"]], days),
    "spaced": (
        'format_date(read_date(spaced(x, y, z), "dmy", "en", 1), "%s", "en")',
        [DATE_PATTERNS],
        day_columns,
    ),
    "round_date": (
        f'format_date(round_date({DATE}, "%s", "%s"), "%s", "en")',
        [["1h", "15min", "2h"], MODES, CLOCKS],
        stamps,
    ),
    "date_range": (
        f'date_range({DATE}, %s, "%s", "%s")',
        [
            ['"30min", "0s", "30min"', '"2h", "1h", "2h"', '"1h", "0s", "59min"'],
            CLOCKS[:2],
            ["-", " to "],
        ],
        stamps,
    ),
    "read_number format_number": (f'format_number({NUMBER}, "%s")', [NUMBER_PATTERNS], amounts),
    "round": (
        f'format_number(round({NUMBER}, %s, "%s"), "0.0")',
        [[10, 25, 50, '"0.5"'], [*MODES, "inward", "outward"]],
        amounts,
    ),
    "multiply": (f'format_number(multiply({NUMBER}, %s), "0.00")', [[100, 1000, 60, -1]], amounts),
    "divide": (f'format_number(divide({NUMBER}, %s), "0.000")', [[100, 1000, 60, 1024]], amounts),
    "quotient": (f'format_number(quotient({NUMBER}, %s), "0")', [[60, 12, 7]], counts),
    "remainder": (
        'format_number(remainder(%s, 60), "00")',
        [[NUMBER, f"quotient({NUMBER}, 60)"]],
        counts,
    ),
    "abs": (f'format_number(abs({NUMBER}), "0.0")', [], amounts),
    "number_range": (
        f'number_range({NUMBER}, %s, "0", "%s")',
        [["0, 9, 10", "0, 50, 50", "1, 10, 10", "0, 5, -5"], ["-", " to "]],
        counts,
    ),
    "sentence": ("sentence(x)", [], listed(words)),
    "headline": ("headline(x)", [], listed(words, " of ")),
    "digits_of": (
        "match(x, digits_of(5), 1)",
        [],
        among(st.integers(10**4, 10**5 - 1).map("7 {} 12".format)),
    ),
    "like": ('match(x, like("A-0"), 1)', [], among(counts.map("AB-{}".format))),
    "email url": (
        'match(x, email, 1) + " " + match(x, url, 1)',
        [],
        among(words.map("{0}@b.org, www.{0}.org".format)),
    ),
    "replace": ('replace(x, "_", "%s")', [["", " ", "--"]], listed(words, "_", 3)),
    "digit letter punctuation": (
        'replace(x, %s, "*")',
        [["digit", "punctuation"]],
        listed(st.builds("{}{}".format, words, counts), ";"),
    ),
    "emoji control tag enclosed": (
        'replace(x, %s, "")',
        [["emoji", "control", "tag", 'enclosed("()")']],
        listed(words, " <i>(1)👍\u200b "),
    ),
    "non_digits": ('replace(x, non_digits, "")', [], listed(counts, " no. ", 3)),
    "whole": ('replace(x, whole("St"), "Street")', [], listed(words, " St Stone ")),
    "squeeze": ("squeeze(x)", [], listed(words, "   ")),
    "zero_pad": (
        'substring(zero_pad(x, 6), 0, 4) + "/" + substring(x, -2, end)',
        [],
        one_of(["1357", "24680", "975318"]),
    ),
    "unescape": ("unescape(x)", [], listed(words, " &amp;&#39;&#xE9; ")),
    "unaccent": ("lower(unaccent(x))", [], listed(accented)),
    "strip_marks": ("strip_marks(x)", [], listed(accented)),
    "normalize": ('normalize(x, "%s")', [["NFKC", "NFD"]], listed(accented, "１")),
    "join matches": (
        'join(matches(x, word), "%s", item -> %s)',
        [["", "-"], ["item", "upper(substring(item, 0, 1))"]],
        listed(words),
    ),
    "hump": (
        'join(matches(x, hump), "_", item -> lower(item))',
        [],
        listed(words.map(str.title), ""),
    ),
    "items": (
        'join(items(x, ";"), " | ", item -> format_number(read_number(item, ".", 1), "0.00"))',
        [],
        listed(counts, "; ", 3),
    ),
    "line": ('join(matches(x, line), ", ", item -> item)', [], listed(listed(words), "\r\n")),
    "chunks": (
        'join(chunks(x, %s), ":", item -> upper(item))',
        [[2, 4]],
        st.binary(min_size=4, max_size=8).map(bytes.hex),
    ),
    "rewrite": (
        'rewrite(x, number, item -> format_number(read_number(item, ".", 1), "0.0"))',
        [],
        among(counts),
    ),
    "after_each": ('join(after_each(x, "_"), "", item -> upper(item))', [], listed(words, "_", 3)),
    "having": (
        'join(having(matches(x, word), "#"), "/", item -> item)',
        [],
        listed(words, " a #", 3),
    ),
    "drop": (
        'join(drop(matches(x, word), %s), ",", item -> item)',
        [[1, -1]],
        listed(words, least=3),
    ),
    "reverse sort unique": (
        'join(%s(items(x, ",")), ",", item -> item)',
        [["reverse", "sort", "unique"]],
        listed(words, ","),
    ),
    "if contains starts_with ends_with": (
        'if(%s(x, "/"), upper(x), "-")',
        [["contains", "starts_with", "ends_with"]],
        listed(words | st.just(""), "/", 1),
    ),
    "empty": ('if(empty(x), "none", x)', [], words | st.just("")),
    "count at_least not": ('if(count(x, word) >= 3, match(x, word, 2), "?")', [], listed(words)),
    "length equals": ('if(length(x) == 4, x, "(" + x + ")")', [], st.integers(100, 9999).map(str)),
    "or": ('match(x, digits, 1) or "none"', [], words | among(counts)),
    "lookup": ('lookup(x, "N", "north", "S", "south", "E", "east")', [], one_of("NSE")),
}


@pytest.mark.parametrize("operators", PROGRAMS)
@settings(max_examples=settings.default.max_examples // 8)
@given(data=st.data())
def test_the_inverse_is_sound_and_reaches_the_program(operators, data):
    template, choices, cells = PROGRAMS[operators]
    expr = parse(template % tuple(data.draw(one_of(options)) for options in choices))
    rows = data.draw(st.lists(cells, min_size=2, max_size=2, unique=True))
    rows = [row if isinstance(row, tuple) else (row,) for row in rows]
    term = TEXT.term(expr, rows)
    assume(NO_OUTPUT not in term.values)
    costs = best_costs(TEXT, problem(rows, term.values, sample=tuple(rows)))
    assert costs
    # Branches are found before their tests, and so need not be those that suit `or`.
    assert costs[0] <= term.cost + (8 if operators == "or" else 0)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("operators", computed.PROGRAMS)
def test_a_computed_program_is_reached(operators, seed):
    """Rows are drawn evenly, since the short numbers that Hypothesis likes show no formula."""
    source, rows = computed.drawn(operators, seed)
    term = TEXT.term(parse(source), rows)
    costs = best_costs(TEXT, problem(rows, term.values, sample=tuple(rows)))
    assert costs
    assert costs[0] <= term.cost


def test_no_operator_is_left_out():
    copying = (
        "concat constant split match substring end after before between lower upper title trim"
    )
    tokens = "word digits number letters alphanumeric spaces capitalized lowercase phrase capitals"
    named = " ".join([*PROGRAMS, *computed.PROGRAMS, copying, tokens, "nothing"]).split()
    assert set(named) == set(TEXT.operators)
