"""The tasks and tables whose programs are kept. A sketch with no holes is its own answer."""

import re

from tests.helpers import ROOT, task

TEXT_ROWS = [
    "Dr. Ada King-Noel, 1815-12-10 (née Byron)",
    "  getHTTPCode  a@b.org www.b.org/x_y #tag <b>St</b>\r\nPAY-87: 7260 ",
    "ÉCOLE Straße 東京 é 👍🏽\u200b, ＡＢ,b,B",
    "F",
    "",
]
DATE_ROWS = [
    *("03/04/05", "25/12/1999 23:59:59.75", "Tue Mar 5 2:22 pm 2024", "3 août 2019", "2024-W10-2"),
    *("30/02/2024", "930", "25:00", "Mar-24", "2024 7", "1709647629", "45356", ""),
]
NUMBER_ROWS = ["-1,234.565", "(1.250,5)", "$7.5M", "1.5e3", "12,34,567", "٤٢", "0.075", "n/a", ""]
LIST_ROWS = [[3, -1, 4, 1, -5, 9], [2, 2, 0], [-7], [10**20, 3], []]
NESTED_ROWS = [[[5, 1, 8], [9, 7, 7]], [[4], [-3, 12]], [[], [1]], []]


def tree(value, *children):
    return {"value": value, "children": list(children)}


TREE_ROWS = [tree(4, tree(-2, tree(7)), tree(5)), tree(0), None]

DATE_FIELDS = (
    "{YYYY} {YY} {GGGG} {M} {MM} {Mon} {Month} {MONTH} {Mon.} {Month alone} {D} {DD} {Dth} {Wkd} "
    "{wkd} {Weekday} {E} {Q} {W} {WW} {U} {UU} {J} {JJJ}"
)
TIME_FIELDS = "{H} {HH} {h} {hh} {m} {mm} {s} {ss} {f} {fff} {AM} {am} {A.M.} {a.m.} {A} {a} {unix}"
NUMBER_PATTERNS = [
    *("0", "000000", "?????0", "#,##0", "# ##0", "#,##,##0", "0.00", "0,00", "0.##", "0.*"),
    *("0.???", "(0)", "0-", "−0", "+0", "$0", "0.0K", "0th"),
]
TOKENS = "spaces number letters alphanumeric capitals lowercase capitalized phrase"
ROUNDINGS = "nearest down up inward outward"


def text_tasks():
    """The reference's examples, and then what it describes with no example."""
    for page in "text.md", "dates-and-numbers.md":
        reference = (ROOT / "docs/reference/domains" / page).read_text("utf-8")
        examples = re.findall(r"\| `([^`]+)` \| `([^`]+)` \| `([^`]+)` \|$", reference, re.M)
        for text, sketch, output in examples:
            if output in ("True", "False"):
                sketch = f'if({sketch}, "True", "False")'
            yield text_task(sketch, text, output)

    def date(style, pattern, language="en"):
        return f'format_date(read_date(x, "{style}", "{language}", 1), "{pattern}", "{language}")'

    def number(pattern, style="."):
        return f'format_number(read_number(x, "{style}", 1), "{pattern}")'

    read = 'read_number(x, ".", 1)'
    for parts in (
        [f"match(x, {token}, 1)" for token in TOKENS.split()],
        ["substring(x, -4, end)", "substring(x, between(lowercase, capitals, 1), end)"],
        [f'normalize(x, "{form}")' for form in ("NFC", "NFD", "NFKD")],
        [date(style, "{YYYY}-{MM}-{DD}") for style in ("mdy", "dmy", "ymd", "ydm", "yd", "serial")],
        [date("hm", "{HH}:{mm}"), date("ms", "{m}:{ss}"), date("my", "{MM}"), date("unix", "{J}")],
        [date("dmy", DATE_FIELDS), date("dmy", TIME_FIELDS)],
        [date("dmy", "{Wkd.} {Month} {Month alone}", language) for language in ("fr", "ru", "ja")],
        [number(pattern) for pattern in NUMBER_PATTERNS],
        [number("0.*", style) for style in (",", ".K", ",K")],
        [f'format_number(round({read}, "0.5", "{mode}"), "0.0")' for mode in ROUNDINGS.split()],
    ):
        # The test in front spares each of these an example of its own.
        joined = ' + "|" + '.join(f'({part} or "?")' for part in parts)
        yield text_task(f'if(x == "none", "none", {joined})', "none", "none")

    names = [["Alan", "Turing"], ["", "Ek"], [None, None]]
    columns = ["first name", "email"]
    yield task((("Ada", "King"), "aking@example.com"), columns=columns, inputs=names)
    yield task(("Ada King", "King, A."), sketch='?? + ", " + ?? + "."', inputs=rows(TEXT_ROWS))
    twice = 'v = upper(split(x, ",", 1)); v + "/" + v'
    yield text_task(twice, "a,b", "A/A")


def text_task(sketch, text, output):
    cells = NUMBER_ROWS if "read_number" in sketch else TEXT_ROWS
    cells = DATE_ROWS if "read_date" in sketch else cells
    return task((text, output), sketch=sketch, inputs=rows([text, *cells]))


def rows(cells):
    return [[cell] for cell in cells]


def intlists_tasks():
    for sketch, output in [
        ("take(head(x), reverse(sort(x)))", [5, 2]),
        ("drop(count(n -> even(n), x), map(n -> n // 2, x))", [-1, 2]),
        ("access(minimum(map(n -> n * n, x)), x)", -1),
        ("v = scan((a, b) -> max(a, b), x); zip_with((a, b) -> a - b, v, x)", [0, 3, 0]),
        ("sum(filter(n -> odd(n), zip_with((a, b) -> min(a, b), x, map(n -> n + 1, x))))", 4),
        ("last(filter(n -> n < 0, x))", -1),
        ("maximum(filter(n -> n > 0, x))", 5),
        ("map(n -> n * ?? + ??, x)", [1324, 1213, 1435]),
        (None, [-1, 2, 5]),
    ]:
        yield task(([2, -1, 5], output), domain="intlists", sketch=sketch, inputs=rows(LIST_ROWS))


def functional_tasks():
    flat, nested, small_tree = [2, -1, 5], [[1, 2], [3, 4]], tree(1, tree(2))
    for sketch, given, output in [
        ("cons(head(x), append(tail(init(x)), last(x))) ++ [x[1]]", flat, [2, -1, 5, -1]),
        ("take(reverse(sort(unique(x))), 2) ++ drop(range(length(x)), 1)", flat, [5, 2, 1, 2]),
        ("[sum(x) + product(x) - minimum(x) * maximum(x)] ++ repeat([0], 2)", flat, [1, 0, 0]),
        ("if(contains(x, 2) and not(is_empty(x)), count(x, 2), index(x, 3))", flat, 1),
        ("map(a -> power(a // 2, 3) + square(a % 3) + abs(-a), x)", flat, [7, 4, 17]),
        ("filter(a -> (a >= 2 and a <= 4) or (a > 8) or (a < -4), x)", flat, [2]),
        ("map(a -> if(a == 2, true, if(a != 5, odd(a), false)), x)", flat, [True, True, False]),
        ("[any(a -> even(a), x)] ++ [all(a -> divisible(a, 2), x)]", flat, [True, False]),
        ("take_while(a -> a > 0, x) ++ drop_while(a -> a > 0, x)", flat, [2, -1, 5]),
        ("zip_with((a, b) -> min(a, b), x, scan((a, b) -> max(a, b), x))", flat, [2, -1, 5]),
        ("foldr((a, b) -> append(b, a), [], sort_by(a -> abs(a), x))", flat, [5, 2, -1]),
        ("foldl((a, b) -> a * 10 + b, 0, x)", flat, 195),
        ("flatten(transpose(x)) ++ flat_map(a -> tail(a), x)", nested, [1, 3, 2, 4, 2, 4]),
        ("map(a -> first(pair(a, 0)) ++ [second(pair(a, 7))], x)", [[1]], [[1, 7]]),
        ("map(a -> ??, x)", [[5, 1, 8], [9, 7], [30, 12, 20]], [7, 2, 18]),
        (
            "values(map_tree(a -> a + 1, x)) ++ map(a -> value(a), subtrees(x))",
            small_tree,
            [2, 3, 1, 2],
        ),
        ("if(value(x) > 0, node(9, children(x)), null)", small_tree, tree(9, tree(2))),
        ("fold_tree((a, b) -> a + sum(b), 0, x)", small_tree, 3),
    ]:
        cells = TREE_ROWS if given is small_tree else LIST_ROWS if given is flat else NESTED_ROWS
        yield task((given, output), domain="functional", sketch=sketch, inputs=rows(cells))
    pairs = [["ash", 3], ["elm", 1]]
    yield task((pairs, ["ash", "elm"]), domain="functional", inputs=rows([[["é", 0]], []]))


def sygus_tasks():
    def example(name):
        return (ROOT / "examples" / name).read_text("utf-8")

    def proved(parameters, sort, term, inputs):
        """The term, with a proof that it equals itself."""
        variables = " ".join(f"(declare-var {name} {kind})" for name, kind in parameters.items())
        heading = " ".join(f"({name} {kind})" for name, kind in parameters.items())
        claim = f"(constraint (= (f {' '.join(parameters)}) {term}))"
        source = f"(synth-fun f ({heading}) {sort}) {variables} {claim} (check-synth)"
        return {"source": source, "sketch": term, "inputs": inputs}

    yield {"source": example("initials.sl"), "inputs": rows(["Émile Zola", "Plato", ""])}
    yield {"source": example("max3.sl"), "inputs": [[1, 2, 3], [9, -4, 9], [-5, 0, -(10**20)]]}
    defined = """(define-fun twice ((a (_ BitVec 8))) (_ BitVec 8) (bvshl a #x01))
        (synth-fun f ((x (_ BitVec 8))) (_ BitVec 8)
          ((B (_ BitVec 8) (x (twice B) (bvxor B B) (bvnot B)))))
        (constraint (= (f #x03) #x05)) (constraint (= (f #x10) #x30)) (check-synth)"""
    yield {"source": defined, "inputs": rows(["#x00", "#xff", "#x81"])}
    affine = "(constraint (= (f 1) 140)) (constraint (= (f 3) 174))"
    yield {
        "source": f"(synth-fun f ((x Int)) Int) {affine} (check-synth)",
        "sketch": "(+ (* ??const x) ??const)",
        "inputs": rows([0, -9]),
    }
    yield proved(
        {"x": "Int", "y": "Int"},
        "Int",
        "(ite (or (=> (> x y) (distinct x 7)) (xor (< x 0) (>= y 2))) (div x 3) (mod (abs y) 4))",
        [[-7, 2], [7, -5], [7, 3]],
    )
    yield proved(
        {"s": "String"},
        "String",
        '(ite (str.prefixof "a" s) (str.replace s "b" "\\u{e9}""") (str.from_int (str.to_int s)))',
        rows(["abab", "007", "x", ""]),
    )
    yield proved(
        {"x": "(_ BitVec 8)", "y": "(_ BitVec 8)"},
        "(_ BitVec 8)",
        "(ite (bvslt x y) (bvadd (bvashr x #x02) (bvudiv x y)) "
        "(concat ((_ extract 3 0) ((_ rotate_left 3) x)) ((_ extract 7 4) (bvand x (bvneg y)))))",
        [["#x90", "#x00"], ["#x7b", "#x03"], ["#x05", "#x11"]],
    )


def units_tasks():
    yield task((100, 212), (37, 98.6), domain="units", inputs=rows([-40, 0.1, 1e200]))
    yield task((2, 30), (8, 7.5), domain="units", sketch="?? / x", inputs=rows([0, 3]))


def stock_tasks():
    counts = rows([[4, 9], [1], []])
    yield task(([1, 2], 4.5), ([10], 15.0), domain="stock", inputs=counts)
    sketch = 'if(first(x) < 3, "low" + "!", "enough")'
    yield task(([1], "low!"), domain="stock", sketch=sketch, inputs=counts)


TASKS = {
    "text": text_tasks,
    "intlists": intlists_tasks,
    "functional": functional_tasks,
    "sygus": sygus_tasks,
    "units": units_tasks,
    "stock": stock_tasks,
}

# Each is a table for `fill --save`, and a later one for `apply`, whose last rows have drifted.
TABLES = {
    "recipe": (
        "name,born,surname,label\nAda King,23/04/1987,King,KING 1987\nBo Ek,5/6/2001,,EK 2001\n",
        "born,name\n9/11/2030,Cy Orr\n12/25/2020,Di van Dam\nnever,Ed\n",
        *("--column", "surname", "--from", "name", "--column", "label"),
    ),
    "dates": (
        "paid,iso\n25/03/2024,2024-03-25\n01/02/2023,2023-02-01\n07/11/2022,\n",
        "paid\n09/10/2021\n31/12/1999\n12/25/2020\nnever\n",
    ),
    "amounts": (
        "item;amount;label\ntea;1.250,5;tea: 1,250.50\njam;7,25;jam: 7.25\nöl;31,1;\n",
        "amount;item\n2.000,75;rye\n3,5;é\n1,250.50;oat\n4,5;a-b (c)\n",
    ),
}
