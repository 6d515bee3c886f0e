"""Programs that use every operator, and seeded texts that are hard on them."""

from random import Random

from synthmill.domains.text.operators.dates.fields import FIELDS
from synthmill.domains.text.operators.dates.forms import BARE_STYLES
from synthmill.domains.text.operators.patterns import FURTHER_TOKENS, TOKENS
from synthmill.search.program.program import Column, Program
from tests.domains.text.programs import TEXT, parse

_TOKENS = [token.name for token in (*TOKENS, *FURTHER_TOKENS)]
_TOKENS += ["digits_of(4)", 'like("A-0")', 'like("a.0a")', 'whole("St")', 'enclosed("[]")']
CUTS = [
    *(
        f'join(matches(x, {token}), "|", item -> item) + "/" + match(x, {token}, -1)'
        for token in _TOKENS
    ),
    'split(x, ", ", 2) + split(x, "\'", -1) + split(x, "\\\\", 1) + split(y, "e", -1)',
    'split(x, "\\r", 1) + split(x, "e\\u0301", -1)',
    'replace(x, "🇳🇴", "\\\\1") + replace(x, "aa", "")',
    "substring(x, 1, -1) + substring(y, -2, end) + substring(y, 0, 2)",
    'substring(x, after(" ", 1), before(digits, -1))',
    "substring(x, between(letters, punctuation, 1), end)",
    'substring(x, before(capitals, 2), after(spaces, -1)) or "\'\\"\\\\\\n\\x00{0}%s$1?"',
    'unescape(x + "&amp;lt;&#233;&#X1F600;&eacute;&#0;&#xD800;&#9999999;&no;&#;" + y)',
    f"zero_pad(x, 5) + zero_pad(y, -1) + zero_pad(y, {-(10**30)})",
    "upper(x) + lower(y) + title(x) + trim(y)",
    'squeeze(x) + unaccent(y) + strip_marks(x) + replace(x, digit, "#")',
    'join(sort(unique(items(x, ","))), ";", item -> upper(substring(item, 0, 1)))',
    'join(reverse(drop(having(matches(x, word), "a"), 1)), " ", item -> match(item, letters, 1))',
    'join(drop(chunks(x, 2), -1), ":", item -> item) + join(after_each(x, "-"), "", item -> y)',
    'rewrite(x, digits, item -> if(length(item) == 1, "0" + item, item))',
    'if(empty(x), nothing, if(contains(x, "a"), "A", if(starts_with(x, digits), x, "é")))',
    'if(not(ends_with(x, ".")), if(count(x, word) >= 2, "many", "one"), match(x, digits, 3))',
    'lookup(lower(substring(x, 0, 1)), "a", "1", "7", y, "\'", "quote")',
    'x + if(empty(y), "", "-" + y) + "/a" + (match(x, digits, 1) or "n7") + "!"',
    'if(x == y, "same", normalize(x, "NFC"))',
]
CUTS += ["sentence(x)", "headline(x)", 'normalize(x, "NFKC")', "split(x, y, 1)"]
# Each way of cutting a text at one position, and at two.
_POSITIONS = [
    f"{side}({pattern}, {n})"
    for side in ("after", "before")
    for pattern in ('"-"', '", "', "digits", "word", "number")
    for n in (1, -1, 2, -2)
]
SUBSTRINGS = [
    *(f'substring(x, 0, {p}) + "|" + substring(x, {p}, end)' for p in _POSITIONS),
    *(
        f'"<" + substring(x, {start}, {stop})'
        for start, stop in zip(
            [*_POSITIONS, 2, -3], [3, -1, *Random(0).sample(_POSITIONS, 40)], strict=True
        )
    ),
]

_NUMBER, _DATE = 'read_number(x, ".", 1)', 'read_date(x, "mdy", "en", 1)'
_FORMATS = ["0", "000.00", "#,##0.0#", "#,##,##0", "($0.*)", "?????0.???", "+0,0", "0.0K", "0 k"]
_FORMATS += ["0th", "0-", "−# ##0,00"]
NUMBERS = [
    *(
        f'format_number(read_number(x, "{style}", {n}), "0.*")'
        for style, n in ((",", -1), (".K", 2))
    ),
    *(f'format_number({_NUMBER}, "{pattern}")' for pattern in _FORMATS),
    *(
        f'format_number({call.format(_NUMBER)}, "0.*")'
        for call in (
            *(
                f'round({{}}, {s}, "{m}")'
                for s, m in ((5, "nearest"), ('"0.25"', "down"), (100, "up"))
            ),
            'round(abs({}), "0.1", "inward")',
            'round({}, 3, "outward")',
            'multiply({}, "-2.54")',
            "divide({}, 1024)",
            'divide({}, "0.3")',
            "quotient({}, 60)",
            'remainder({}, "2.5")',
        )
    ),
    f'number_range({_NUMBER}, 1, 10, 10, "0", "-")',
    f'number_range({_NUMBER}, "0.5", 3, "-2.5", "0.0", " to ")',
]
_EVERY_FIELD = " ".join(f"{{{name}}}" for name in FIELDS)
_DAY, _TIME = "{YYYY}-{MM}-{DD}", "{HH}:{mm}:{ss}.{fff}"


DATES = [
    f'format_date({_DATE}, "{_EVERY_FIELD}", "fr")',
    *(f'format_date({_DATE}, "{part}", "en")' for part in ("{YYYY}", "{Mon}", _TIME, "{Wkd}")),
    *(
        f'format_date(read_date({text}, "{style}", "{language}", {n}), "{_DAY}", "en")'
        for text, style, language, n in (
            ("x", "dmy", "fr", -1),
            ("spaced(x, y)", "ymd", "ru", 1),
            ("x", "ydm", "es", 2),
        )
    ),
    *(
        f'format_date(read_date(x, "{style}", "en", 1), "{pattern}", "en")'
        for style, pattern in zip(
            BARE_STYLES,
            (_TIME, "{m}:{ss}", "{YY} {M}", _DAY, "{unix}.{fff}", _DAY + _TIME),
            strict=True,
        )
    ),
    *(
        f'format_date(round_date({_DATE}, "{step}", "{mode}"), "{pattern}", "en")'
        for step, mode, pattern in (
            ("15min", "nearest", _TIME),
            ("1w", "up", _DAY),
            ("quarter", "up", _DAY),
        )
    ),
    f'date_range({_DATE}, "45min", "10min", "44min", "{{h}}:{{mm}}{{AM}}", "-")',
]

_OTHER, _LATER = _NUMBER.replace("x", "y"), _DATE.replace("x", "y")
_START, _STAMP = 'read_date("2001-03-31", "ymd", "en", 1)', f"{_DAY} {{HH}}:{{mm}}:{{ss}}"
# These read both columns, or read one as a number.
ARITHMETIC = [
    *(
        f'format_number({call.format(_NUMBER, _OTHER)}, "{pattern}")'
        for call, pattern in (
            ("multiply({}, {})", "0.00"),
            ("add(multiply({0}, {1}), {0})", "#,##0.0"),
            ("subtract({}, {})", "0.*"),
            ('subtract("0.5", divide({}, 100))', "($0.00)"),
            ("divide({}, {})", "0.00"),
            ("divide({}, {})", "0.*"),
            ("divide(100, {})", "0"),
            ("multiply(divide(subtract({1}, {0}), {0}), 100)", "0.0"),
            ('round(divide({}, {}), 1, "up")', "0"),
            ("abs(subtract({}, {}))", "0.0"),
            ("quotient(subtract({}, {}), 60)", "0"),
            ("remainder(add({}, {}), 7)", "0.0"),
            ('convert({}, "F", "C")', "0.0"),
            ('convert({}, "kg", "lb")', "0.00"),
            ("significant({}, 2)", "0.*"),
        )
    ),
    f'if({_NUMBER} < "2.5", "low", if(100 < {_NUMBER}, "high", x))',
    f'if({_NUMBER} < {_OTHER}, "less", "not less") or "none"',
    f'if(subtract({_NUMBER}, {_OTHER}) < 0, "less", y)',
]
OFFSETS = [
    *(
        f'format_date({call.format(_DATE, _LATER)}, "{pattern}", "en")'
        for call, pattern in (
            ('shift_date({}, 30, "day")', _DAY),
            ('shift_date({}, -2, "week")', _DAY),
            ('shift_date({}, 1, "month")', _DAY),
            ('shift_date({}, -3, "month")', _STAMP),
            ('shift_date({}, -1, "year")', "{YYYY}"),
            ('shift_date({}, -27, "hour")', "{HH}:{mm}"),
            ('shift_date({}, 3, "workday")', _DAY),
            ('shift_date({}, -5, "workday")', _DAY),
            ('round_date({}, "year", "up")', _DAY),
            ('round_date(shift_date({}, 6, "month"), "year", "down")', _DAY),
            ("with_time({}, {})", _STAMP),
            ('to_zone({}, "UTC", "America/New_York")', _STAMP),
            ('to_zone({}, "Europe/Berlin", "Australia/Lord_Howe")', _STAMP),
        )
    ),
    *(
        f'format_number(time_between({start}, {_LATER}, "{unit}"), "{pattern}")'
        for start, unit, pattern in (
            *((_DATE, unit, "0") for unit in ("day", "workday", "month", "year", "second")),
            (_DATE, "hour", "0.00"),
            (_START, "month", "0"),
            (_START.replace("2001", "1899"), "day", "0"),
        )
    ),
    f'if({_DATE} < {_LATER}, "before", "not before")',
    f'if({_START} < {_DATE}, "after", "not after")',
]
# These take a date and a count.
STEPS = [
    f'format_date(shift_date({_DATE}, {_OTHER}, "{unit}"), "{pattern}", "en")'
    for unit, pattern in (
        *((unit, _DAY) for unit in ("day", "week", "month", "year", "workday")),
        *((unit, _STAMP) for unit in ("second", "hour", "month")),
    )
]
CONVERSIONS = [
    *(
        f'format_number({call}, "0.*")'
        for call in (
            "character_count(x)",
            "divide(word_count(x), 2)",
            'item_count(x, ",")',
            "read_duration(x)",
            "add(from_base(x, 16), from_roman(y))",
            "multiply(read_bytes(x, 1024), 8)",
            "subtract(read_fraction(x), sum_in(y))",
            "from_words(x)",
            "minutes_to_utc(x)",
        )
    ),
    'mask(x, 1, 2, "*", "all") + mask(y, 0, 0, "$", "all")',
    'mask(x, 0, 4, "x", "alphanumeric")',
    'pad(x, 6, ".", "left") + pad(y, 9, "\'", "right") + truncate(x, 8, 5, "…")',
    'with_affix(x, "a", "start") + with_affix(y, ".", "end")',
    'without_affix(x, "A", "start") + without_affix(y, ", ", "end")',
    'join_filled(", ", x, y, split(x, " ", 2))',
    'replace_part(x, y, "") + replace_part(x, match(y, word, 1), "-")',
    'translate(x, "aeé7", "eaa\\\\")',
    "backwards(x)",
    "match(bare_name(x), word, -1)",
    "name_title(x) + name_suffix(x)",
    'if(contains(x, y), "in", "out") + if(contains(split(x, " ", 2), y), "in", "out")',
    'country(x, "code3") or (currency(x, "name") or language(x, "code"))',
    'country(split(x, ",", -1), "name")',
    'subdivision(x, "CA", "name")',
    'url_parameter(x, "q") or y',
    'url_decode(x, " ") + url_encode(y, "path") + html_escape(x)',
    'to_base64(x) + digest(y, "md5") + (from_base64(x) or "")',
    'json_field(x, "a.0")',
]
NOTATIONS = [
    call.format(_NUMBER)
    for call in (
        'to_roman({0}) or (to_words({0}, "-", " and ") + to_base({0}, 2, 8))',
        'to_fraction({0}, "mixed") + scientific(divide({0}, 8), 1, 3, "e+00")',
        'format_duration({0}, "{{h}}:{{mm}}", "m", "keep") + format_bytes({0}, 1024, "0.0 KB")',
    )
]
COMPUTED = [*ARITHMETIC, *OFFSETS, *STEPS, *CONVERSIONS, *NOTATIONS]

SOURCES = [*CUTS, *SUBSTRINGS, *NUMBERS, *DATES]

_WORDS = """a aa St st Ab AB aB x9 7 40 2024 007 , , . - _ / : ' " \\ % ( ) [ ] < > @ $ {0} e é ß
    İ ı ǆ ﬁ ΟΔΟΣ Σ Яр 東京 한글 ٣ ² Ⅻ Łódź o'neil's a@b.org www.b.org <b> PAY-87 getHTTPCode
    ’ € © a.1b [x] \u0301 e\u0301 \u200d \ufe0f \ufeff \u202e 🇳 🇳🇴 👩\u200d👧 👍🏽 \u0600
    क्षि क \u094d \u1100 \u1161 \u11a8 กำ \U000f0001 \0"""
_NUMERALS = """0 1 5 9 12 50 99 999 000 005 1234 1,234 1.234 12,34,567 0.5 .5 999.95 9999999 e3 E-2
    e+30 . . , , ' - - − ( ) $ € % k M bn million Thousand USD x ٣ １２ \u212a"""
_DAYS = """1 3 5 03 05 12 13 24 25 29 31 49 99 065 930 1999 2024 2023 0001 9999 45356 20240305 - - /
    / . . : : , _ ' T h w W10 Q1 q3 th er º am PM p a.m. of de at às UTC +0100 Z Mar march SEPT Feb
    août aou\u0302t марта marzo Tue Monday 年 月 日 ٣ 1709647629 250 2024-03-05 5/3/2024 29.02.23
    14:22 23:59:59.5 2024-W53 2024-065 2024-065 2023366 25:00"""
_BITS = [*_WORDS.split(), *"   \t\n\r\x1c\x85\xa0\u2028", ", ", ", ", "  ", "\r\n"]
_NUMBER_BITS = [*_NUMERALS.split(), *"  \xa0\n", "7" * 45, "1 234", "1 and 2\u212a"]
_DATE_BITS = [*_DAYS.split(), *"      \t\n", "Mar 5", "5/3/2024 14:22:01"]
_DATE_BITS += ["2023-02-29T9:05", "2024-03-05 25:00", "31.12.1999T23:59:60", "13/1/2024"]


def program(source):
    return Program(TEXT, (Column("x", "string"), Column("y", "string")), parse(source))


def rows(source, count, seed=0):
    random = Random(seed)
    bits = (
        _DATE_BITS if "read_date" in source else _NUMBER_BITS if "read_number" in source else _BITS
    )

    def text():
        pool = random.choices([bits, _BITS], [9, 1])[0] + bits
        return "".join(
            random.choices(pool, k=random.choice([0, 1, 1, 1, 1, 2, 3, 3, 4, 5, 5, 7, 10]))
        )

    return [(x := text(), random.choice([x, text(), text()])) for _ in range(count)]
