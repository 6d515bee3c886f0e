"""No program can take unbounded work or memory on a row, and no ordinary one is refused."""

import tracemalloc
from concurrent.futures import CancelledError
from functools import reduce

import pyarrow as pa
import pytest

import synthmill
from synthmill.domains.saved import export
from synthmill.domains.sygus.language import Sygus
from synthmill.domains.text.export.exporting import unchecked
from synthmill.domains.text.language import MAX_CELL_CHARACTERS
from synthmill.domains.text.operators.patterns import spans
from synthmill.domains.text.runner import ColumnRunner
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Input, Lambda, Let, Var
from synthmill.search.program.fuel import OutOfFuel
from synthmill.search.program.parsing import Parser
from synthmill.search.program.program import Column, Program
from synthmill.services.api.routes.exports import Export, export_program
from tests.helpers import LANGUAGES

LONG = "z" * 3000


def saved(text, domain="text", type="string"):
    """A program as it would come from a file."""
    language = LANGUAGES[domain] if isinstance(domain, str) else domain
    body = Parser(text, language.operators, ["x"]).program() if isinstance(text, str) else text
    return synthmill.load(Program(language, (Column("x", type),), body).to_json())


def peak_megabytes(function, *args, refusing=None):
    tracemalloc.start()
    try:
        with refusing or pytest.raises(OutOfFuel):
            function(*args)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def doubled(times):
    return "v = x; " + "v = v + v; " * times


@pytest.mark.parametrize(
    "text",
    [
        doubled(40) + "v",
        f'replace(replace(replace(x, "z", "{LONG}"), "z", "{LONG[:30]}"), "z", "{LONG}")',
        doubled(14) + "join(chunks(v, 1), v, item -> item)",
        doubled(14) + 'join(chunks(v, 1), "", item -> v)',
        doubled(14) + "rewrite(v, letter, item -> v)",
        doubled(20) + " + ".join(["upper(v)"] * 500),
        doubled(20) + "w = upper(v); " * 80 + "x",
        doubled(20) + "match(x, whole(v), 1)",
    ],
    ids=["lets", "replace", "separator", "items", "rewrite", "pieces", "unused", "pattern"],
)
def test_fuel_is_paid_before_a_large_text_is_built(text):
    assert peak_megabytes(saved(text), "zz") < 40


def test_loops_that_build_nothing_run_out_of_fuel():
    with pytest.raises(OutOfFuel):
        saved('join(chunks(x, 1), "", item -> ' * 20 + '""' + ")" * 20).apply(["abcdef"])


@pytest.mark.parametrize("call", ['normalize(v, "NFC")', "unaccent(v)", "strip_marks(v)"])
def test_long_runs_of_marks_are_paid_for_before_they_are_sorted(call):
    assert saved(doubled(15) + call)("e\u0301")[0] in "eé"
    with pytest.raises(OutOfFuel):
        saved(doubled(15) + call)("\u0301\u0316")


def test_a_stopped_column_runs_no_more_rows():
    runner = ColumnRunner(saved("upper(x)"))
    runner.stop()
    with pytest.raises(CancelledError):
        runner([pa.array(["a"])])


def test_constants_are_worked_out_on_fuel_too():
    grown = "replace(" * 9 + '"z"' + ', "z", "zzzzzzzzzzzzzzzzzzzzzzzzzzzzzz")' * 9
    with pytest.raises(OutOfFuel):
        saved(f"split(x, {grown}, 1)")("a")


def test_a_list_program_with_loops_in_loops_runs_out_of_fuel():
    def nested(body, _):
        return Call("sum", (Call("map", (Lambda(("n",), body), Input(0))),))

    program = saved(reduce(nested, range(8), Var("n")), "intlists", "integer list")
    assert program([1, 2]) == 3 * 2**7
    with pytest.raises(OutOfFuel):
        program(list(range(50)))


def test_a_list_program_pays_for_large_numbers():
    scaled = Call("map", (Lambda(("n",), Call("multiply", (Var("n"), Const(10**3000)))), Input(0)))
    body = reduce(lambda rest, _: Let("v", scaled, rest), range(200), Input(0))
    assert peak_megabytes(saved(body, "intlists", "integer list"), [7] * 500) < 40


def test_a_sygus_program_pays_for_its_strings_and_definitions():
    sums = "(+ n " * 40 + "n" + ")" * 40
    language = Sygus(
        f"(define-fun g ((n Int)) Int {sums}) (define-fun h ((n Int)) Int (+ {'(g n) ' * 20}))"
        "(synth-fun f ((x String)) Int ((I Int ((h I) (+ I I) (str.len S))) (S String (x))))"
    )

    def added(term, doublings):
        body = reduce(lambda part, _: Call("(+ Int Int)", (part, part)), range(doublings), term)
        return Program(language, (Column("x", "String"),), body)

    length = Call("(str.len String)", (Input(0),))
    assert added(length, 3)("a" * 100_000) == 800_000
    with pytest.raises(OutOfFuel):
        added(length, 11)("a" * 100_000)
    with pytest.raises(OutOfFuel):
        added(Call("(h Int)", (length,)), 11)("a")


def test_a_users_language_pays_for_its_values():
    language = synthmill.Language("fuelled")

    @language.operator
    def flip(text: str) -> str:
        return text[::-1]

    program = saved("v = x; " + "v = flip(v); " * 3 + "v", language)
    assert program("ab") == "ba"
    flipped = Call("flip", (Call("flip", (Const("a" * 90_000),)),))
    with pytest.raises(OutOfFuel):
        saved(reduce(lambda rest, _: Let("v", flipped, rest), range(100), Input(0)), language)("a")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" + ".join(["upper(x)"] * 100), lambda x: x.upper() * 100),
        (f'replace(x, " ", "{"-" * 100}")', lambda x: x.replace(" ", "-" * 100)),
        (
            'join(sort(reverse(chunks(x, 1))), ", ", item -> "<" + upper(trim(item)) + ">")',
            lambda x: ", ".join(f"<{item.strip().upper()}>" for item in sorted(x)),
        ),
    ],
    ids=["copies", "replace", "loop"],
)
def test_ordinary_programs_run_on_the_longest_cell(text, expected):
    cell = "a " * (MAX_CELL_CHARACTERS // 2)
    assert saved(text)(cell) == expected(cell)


def test_ten_statements_run_on_the_longest_list():
    step = Lambda(("a", "b"), Call("add", (Var("a"), Var("b"))))
    body = reduce(lambda xs, _: Call("zip_with", (step, xs, Input(0))), range(10), Input(0))
    assert saved(body, "intlists", "integer list")([1] * 100_000) == [11] * 100_000


def test_each_row_has_its_own_fuel_and_large_texts_leave_the_caches():
    program = saved(doubled(19) + "match(v, digits, 1) or x")
    rows = [f"{letter}{other}" for letter in "abcde" for other in "abcdefgh"]
    assert program.apply(rows) == rows
    assert spans.cache_info().currsize < 10


@pytest.mark.parametrize("copies", [1, 20], ids=["one by one", "planned"])
def test_a_column_names_the_row_that_ran_out(copies):
    program = saved(f'replace(replace(x, "-", "{"-" * 3000}"), "-", "{"-" * 5000}")')
    with pytest.raises(OutOfFuel) as raised:
        ColumnRunner(program)([pa.array(["ab"] * 30 + ["abc"] + ["a-b"] * copies)])
    assert raised.value.row == 31


@pytest.mark.parametrize("rows", [["ab"] * 5000, [f"{n:04}" for n in range(5000)]])
def test_a_column_of_outputs_that_each_have_fuel_is_limited_too(rows):
    assert peak_megabytes(ColumnRunner(saved(doubled(18) + "v")), [pa.array(rows)]) < 100


@pytest.mark.parametrize("length", [3000, 9000])
def test_a_long_template_fills_many_rows(length):
    rows = [f"n{number}" for number in range(8000)]
    outputs = ColumnRunner(saved(f'x + "{"-" * length}"'))([pa.array(rows)])
    assert outputs.to_pylist() == [row + "-" * length for row in rows]


def skipped(text):
    """No row takes this branch, so running the program doesn't show what it costs."""
    return f'if(x == "q" + x, {text}, x)'


HOSTILE = {
    "one constant": f'split(x, replace(replace("{LONG}", "z", "{LONG[:30]}"), "z", "{LONG}"), 1)',
    "many constants": skipped(
        " + ".join(f'split(x, replace("{LONG}", "z", "{LONG[:99]}{n}"), 1)' for n in range(60))
    ),
    "copies": "v = " + skipped(f'"{LONG * 100}"') + "; " + "v = v + v; " * 11 + "v",
    "padding": skipped(f"zero_pad(x, {10**9})"),
    "pattern": f'format_date(read_date(x, "mdy", "en", 1), "{"MMMM " * 90_000}", "en")',
}
REFUSAL = "too large|as much work|is invalid|characters long"


@pytest.mark.parametrize("to", ["duckdb", "postgres", "spark", "polars", "excel"])
@pytest.mark.parametrize("name", HOSTILE)
def test_an_export_has_fuel(name, to):
    unchecked(saved("upper(x)"), to)  # It loads Unicode's tables.
    refusing = pytest.raises((OutOfFuel, CannotExport), match=REFUSAL)
    assert peak_megabytes(export, saved(HOSTILE[name]), to, refusing=refusing) < 40


@pytest.mark.parametrize("name", HOSTILE)
def test_the_api_refuses_such_an_export(name):
    with pytest.raises(ValueError, match=REFUSAL):
        export_program(Export(saved(HOSTILE[name]).to_json(), "duckdb"))
