import re
from contextlib import closing
from random import Random

import pytest

import synthmill
from bench import sketches
from synthmill.domains import DOMAINS
from synthmill.domains.custom import custom_domain
from synthmill.search.core.task import Settings
from synthmill.search.diagnostics.rows import Inputs
from synthmill.search.pipeline import enumerated
from synthmill.search.pipeline.dataset import Dataset
from synthmill.search.pipeline.examples import ExampleOptions
from synthmill.search.pipeline.settings import resolve
from synthmill.search.pipeline.sketches import SketchInstance
from synthmill.search.program.expression import NO_OUTPUT, Hole, Lambda, parts_of, walk
from synthmill.search.program.language import Example
from synthmill.search.program.program import Column
from synthmill.workers.runs import start_run
from tests.domains.custom.making import add, is_less, language, own_registry, times  # noqa: F401
from tests.helpers import task
from tests.search.languages import DRAWERS, OWN, drawn

NAMES = [("Ada Lovelace", "LOVELACE, A."), ("Grace B Hopper", "HOPPER, G.")]
LISTS = [[5, -3, 18, 4], [20, 17, -8], [1, 40, 7, 9, 2], [33, 0], [16, 19, 6]]


def solved(sketch, *pairs, **fields):
    return synthmill.solve_task(task(*pairs, sketch=sketch, **{"timeout": 120} | fields))


def on(function, inputs=LISTS):
    return [(each, function(each)) for each in inputs]


def keeps(sketch, text):
    """Whether the text is the sketch with something in each hole, parentheses aside."""
    sketch, text = (re.sub(r"[()\s]", "", each) for each in (sketch, text))
    return re.fullmatch(".+".join(map(re.escape, re.split(r"\?\?(?:const)?", sketch))), text)


@pytest.mark.parametrize(
    ("domain", "pairs", "sketch", "text"),
    [
        (
            "text",
            NAMES,
            '?? + ", " + ??',
            'upper(match(x, word, -1)) + ", " + substring(x, 0, 1) + "."',
        ),
        (
            "text",
            [("a, b,c", "A;B;C"), ("dd,e", "DD;E")],
            'join(items(x, ??), ";", ??)',
            'join(items(x, ","), ";", item -> upper(item))',
        ),
        (
            "text",
            [("3/4/2020", "Apr 3, 2020"), ("25/12/1999", "Dec 25, 1999")],
            'format_date(read_date(x, ??, ??, ??), ??, "en")',
            'format_date(read_date(x, "dmy", "en", 1), "{Mon} {D}, {YYYY}", "en")',
        ),
        (
            "text",
            [("12 in", "30.48"), ("5 in", "12.70")],
            'format_number(multiply(??, ??), "0.00")',
            'format_number(multiply(read_number(x, ".", 1), "2.54"), "0.00")',
        ),
        (
            "text",
            [("a 12", "12"), ("cc", "none"), ("dd 7 x", "7")],
            '?? or "none"',
            'match(x, digits, 1) or "none"',
        ),
        (
            "text",
            [("a:b", "b"), ("cc", "CC"), ("dd:ee", "ee"), ("f g", "F G")],
            "if(??, ??, ??)",
            'if(contains(x, ":"), split(x, ":", -1), upper(x))',
        ),
        (
            "text",
            [("up 3 of 12", "up <3> of <12>")],
            "rewrite(x, ??, ??)",
            'rewrite(x, digits, item -> "<" + item + ">")',
        ),
        (
            "text",
            [("id 12", "#12"), ("x 7 y", "#7"), ("none", "#")],
            '"#" + ??',
            '"#" + (match(x, digits, 1) or "")',
        ),
        (
            "text",
            [("a b c", "a%20b%20c"), ("dd e", "dd%20e")],
            'replace(x, " ", ??)',
            'replace(x, " ", "%20")',
        ),
        (
            "text",
            [("a,b,c", "a and b and c"), ("dd,e", "dd and e")],
            'join(items(x, ","), ??, item -> item)',
            'join(items(x, ","), " and ", item -> item)',
        ),
        (
            "text",
            [(",".join(map(str, range(n, n + 40))), str(n + 16)) for n in (1, 50)],
            'split(x, ",", ??)',
            'split(x, ",", 17)',
        ),
        (
            "text",
            [("Ada Byron", "Byron!"), ("Grace B Hopper", "Hopper!")],
            'split(x, " ", ??) + ??',
            'split(x, " ", -1) + "!"',
        ),
        (
            "text",
            [("Ada Byron", "byron@mail.test"), ("Grace B Hopper", "hopper@mail.test")],
            "lower(??) + ??const",
            'lower(split(x, " ", -1)) + "@mail.test"',
        ),
        (
            "text",
            [("Ada Byron", "ADA"), ("Gr Hopper", "GR")],
            "upper(??)",
            'upper(split(x, " ", 1))',
        ),
        (
            "functional",
            on(lambda xs: [n % 13 for n in xs]),
            "map(x -> x % ??, x)",
            "map(x -> x % 13, x)",
        ),
        (
            "intlists",
            on(lambda xs: sum(3 * n for n in xs if n % 2)),
            "sum(map(??, filter(??, ??)))",
            "sum(map(n -> n * 3, filter(n -> odd(n), x)))",
        ),
        (
            "intlists",
            on(lambda xs: [a - b for a, b in zip(sorted(xs), sorted(xs)[::-1], strict=True)]),
            "v = ??; zip_with((a, b) -> a - b, v, reverse(v))",
            "v = sort(x); zip_with((a, b) -> a - b, v, reverse(v))",
        ),
        ("intlists", on(lambda xs: xs[:3]), "take(??, x)", "take(3, x)"),
        (
            "intlists",
            on(lambda xs: [n for n in xs if n > 17]),
            "filter(n -> n > ??const, x)",
            "filter(n -> n > 17, x)",
        ),
        (
            "functional",
            on(lambda xs: [n * 70_001 - 123_456 for n in xs]),
            "map(q -> q * ?? + ??, x)",
            "map(q -> (q * 70001) + -123456, x)",
        ),
        (
            "functional",
            on(lambda xs: sum(n % 13 for n in xs) * 41),
            "sum(map(a -> a % ??const, x)) * ??const",
            "sum(map(a -> a % 13, x)) * 41",
        ),
        (
            "functional",
            on(lambda xs: [[a - b for b in xs] for a in xs]),
            "map(a -> ??, x)",
            "map(a -> map(b -> a - b, x), x)",
        ),
        (
            "functional",
            on(lambda xs: [n * 2 for n in xs[::-1]], [[], [4], [4, 7], [4, 7, 1], [3, 9]]),
            "foldl((acc, a) -> cons(??, acc), ??, x)",
            "foldl((acc, a) -> cons(a + a, acc), [], x)",
        ),
    ],
)
def test_a_sketch_is_filled(domain, pairs, sketch, text):
    result = solved(sketch, *pairs, domain=domain)
    assert [program["text"] for program in result["programs"]] == [text]
    assert not result["proved"]
    program = synthmill.load(result["programs"][0]["program"])
    assert [(row, program(row)) for row, _ in pairs] == pairs


@pytest.mark.parametrize(
    "name",
    ["dates and lengths in a list", "a pipeline of nine statements", "a tariff for each row"],
)
def test_a_hard_task_is_solved_with_its_fixed_parts_unchanged(name):
    each = sketches.SKETCHED[name]
    fields = {"domain": each.domain, "sketch": each.sketch, "timeout": 120}
    result = synthmill.solve_task(each.task() | fields)
    assert result["tests"] == {"passed": 20, "total": 20}
    assert keeps(each.sketch, result["programs"][0]["text"])


def test_a_users_language_has_sketches_with_constants_that_it_lacks():
    own = language(add, is_less, conditional=True)
    pairs = on(lambda n: n + 500 if n < 40 else n, [3, 39, 40, 77])
    result = solved("if(is_less(x, ??const), add(??, ??const), ??)", *pairs, domain=own)
    assert result["programs"][0]["text"] == "if(is_less(x, 40), add(x, 500), x)"
    assert solved("add(x, ??)", (1, 4), (2, 9), domain=own, timeout=0.3)["status"] == "timeout"


def test_a_users_language_has_string_and_bit_constants_that_it_lacks():
    def glue(a: str, b: str) -> str:
        return a + b

    def mask(a: int, b: int) -> int:
        return a & b

    result = solved("glue(x, ??const)", ("a", "a.txt"), ("bc", "bc.txt"), domain=language(glue))
    assert result["programs"][0]["text"] == 'glue(x, ".txt")'
    result = solved("mask(x, ??const)", (255, 42), (15, 10), domain=language(mask))
    assert result["programs"][0]["text"] == "mask(x, 42)"


@pytest.mark.parametrize("name", ["count", "filter"])
def test_a_test_with_no_output_gives_none(name):
    example = ([1, 5], [2]), 1 if name == "count" else [5]
    sketch = f"{name}(n -> n > head(x2), x1)"
    result = solved(sketch, example, domain="intlists", inputs=[[[3], []]])
    assert result["outputs"] == [None]


@pytest.mark.parametrize(
    "sketch",
    [
        "v = x; " + "v = v + v; " * 60 + "v + ??",
        "replace(" * 40 + "x" + ', "a", "aaaaaaaaaa")' * 40,
        'join(matches(x, letters), "", item -> ' * 40 + '""' + ")" * 40,
    ],
    ids=["variables", "replacements", "loops"],
)
def test_a_text_sketch_past_the_limit_on_work_is_refused(sketch):
    assert "more than 10,000,000 characters" in solved(sketch, ("a b c", "a"))["message"]


@pytest.mark.parametrize(
    "sketch",
    [
        'v = match(x, digits, 1); "no"',
        'v = match(x, digits, 1); w = v + "!"; w or "no"',
        '"n" + (v = match(x, digits, 1); if(contains(x, "1"), v, "o"))',
    ],
)
def test_an_exported_variable_with_no_output_only_counts_where_it_is_read(sketch):
    program, module = synthmill.solve({"a": "no"}, sketch=sketch), {}
    exec(synthmill.export(program, "python"), module)
    assert [module["transform"](x) for x in ("a", "b 1")] == [program("a"), program("b 1")]


def test_a_whole_number_in_a_sketch_may_stand_for_a_float():
    own = language(times, is_less, conditional=True)
    result = solved("if(??, 0, times(x1, x1))", ((1.5, 1, 2), 0.0), ((1.5, 2, 1), 2.25), domain=own)
    assert result["programs"][0]["text"] == "if(is_less(x2, x3), 0, times(x1, x1))"


@pytest.mark.parametrize(
    ("domain", "pairs", "sketch", "blamed"),
    [
        ("text", [("a b", "b; a"), *NAMES], '?? + "; " + ??', [1]),
        ("text", NAMES, "upper(x)", [0]),
        ("intlists", on(lambda xs: sum(xs) + 1000), "sum(map(??, filter(??, x)))", [0, 1, 2, 3, 4]),
        ("functional", [([1], [2]), ([1, 2], [3])], "map(??, x)", [1]),
        ("functional", on(lambda n: n * n, [1, 2, 3]), "x * ??const + ??const", [0, 1, 2]),
        ("functional", [([3, 1], [1])], "filter(a -> a > ??const, x)", [0]),
    ],
)
def test_a_sketch_that_nothing_fills_is_unsolvable(domain, pairs, sketch, blamed):
    result = solved(sketch, *pairs, domain=domain)
    assert result["status"] == "unsolvable"
    assert f"examples{blamed}" in result["message"]


def test_unlabelled_rows_choose_a_holes_term_and_get_outputs():
    result = solved('"<" + ?? + ">"', ("a b", "<b>"), inputs=[["c d e"], [""]], top_k=3)
    assert result["outputs"] == ["<e>", None]
    assert result["doubtful"] is None
    texts = [program["text"] for program in result["programs"]]
    assert len(set(texts)) == 3
    assert all(keeps('"<" + ?? + ">"', text) for text in texts)


def test_a_hole_that_few_examples_reach_is_filled_from_those():
    pairs = [(f"a{n} b", f"a{n}") for n in range(60)] + [("c-dd", "DD"), ("eee-f", "F")]
    result = solved('if(contains(x, "-"), ??, ??)', *pairs, inputs=[["gg-hhh"]])
    assert result["outputs"] == ["HHH"]


def punched(random, expr):
    """With holes for one or two of its parts."""
    parts = [part for part in walk(expr) if not isinstance(part, Lambda)]
    chosen = random.sample(parts, min(len(parts), random.randint(1, 2)))

    def punch(expr):
        if any(expr is part for part in chosen):
            return Hole(0)
        own = tuple(map(punch, parts_of(expr)))
        if not own:
            return expr
        head = getattr(expr, expr.__struct_fields__[0])
        return type(expr)(head, *([own] if hasattr(expr, "args") else own))

    return punch(expr)


def with_examples(each):
    language, run = each.language, each.language.evaluator(each.expr)
    rows = each.rows
    if language.name != "sygus":
        rows = [tuple(map(language.read, row, each.types)) for row in rows]
    return [Example(row, run(row)) for row in rows if run(row) is not NO_OUTPUT]


OPTIONS = dict.fromkeys(DRAWERS, enumerated.OPTIONS) | {
    "text": ExampleOptions(first_examples=2, most_examples=8, hole_stop="optimal"),
    "intlists": ExampleOptions(first_examples=5),
}


@pytest.mark.parametrize("name", DRAWERS)
def test_a_sketch_of_a_real_program_is_never_refuted(name):
    DOMAINS.add(custom_domain(OWN, {"enumerate": enumerated.ENUMERATE}))
    random, found = Random(0), 0
    for each in drawn(name, 60, depth=2):
        text = each.language.show(punched(random, each.expr), each.columns)
        try:
            sketch = each.sketcher.read(text, each.columns, each.types)
        except synthmill.InvalidTask as error:
            if "nothing tells this hole's type" in str(error):
                continue
            raise
        examples = with_examples(each)
        if not examples:
            continue
        # The drawn language and rows stand in for those that a task's JSON would give.
        domain, options = DOMAINS[each.language.name], OPTIONS[name]
        dataset = Dataset(tuple(map(Column, each.columns, each.types)), examples, Inputs([]), [])
        run = start_run(
            resolve(Settings(timeout=0.15, policy="none", ranker="written"), domain, True)
        )
        with closing(SketchInstance(each.language, dataset, options, sketch=sketch)) as instance:
            result = instance.solve(domain.solvers[run.settings.strategy], run)
        if result.programs:
            found += 1
            assert keeps(text, result.programs[0].text)
        else:
            assert result.status == "timeout", (text, each.text, examples)
    assert found > 10
