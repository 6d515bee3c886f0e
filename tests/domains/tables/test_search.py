"""The pipelines that everyday tasks get, and what the result says of them."""

import json
import os
import subprocess
import sys

import pytest

import synthmill
from tests.domains.tables.making import solve, steps, table
from tests.helpers import ROOT

ORDERS = (
    "id shop status qty price | 1 North paid 2 10.5 | 2 South open 1 99.25 | 3 North paid 7 53.75"
    " | 4 East paid 3 20.25 | 5 South paid 5 8.5 | 6 North open 4 61.75 | 7 East paid 1 44.5"
    " | 8 South paid 6 12.25"
)
SHOPS = "shop city | North Oslo | South Rome | East Oslo | West Lima"
WIDE = "sku jan feb mar | A 10 20 30 | B 41 52 63"
LONG = "sku month sold | A jan 10 | A feb 20 | A mar 30 | B jan 41 | B feb 52 | B mar 63"


@pytest.mark.parametrize(
    ("inputs", "output", "expected"),
    [
        (ORDERS, "id | 2 | 6", ['filter status == "open"', "select id"]),
        (ORDERS, "shop units | North 13 | South 12 | East 4", ["group by shop: units = sum(qty)"]),
        (
            ORDERS,
            "shop units | North 9 | South 11 | East 4",
            ['filter status == "paid"', "group by shop: units = sum(qty)"],
        ),
        (
            ORDERS,
            "shop revenue | North 644.25 | South 215.25 | East 105.25",
            [
                "compute qty_times_price = qty * price",
                "group by shop: revenue = sum(qty_times_price)",
            ],
        ),
        (
            ORDERS,
            "shop avg_price | North 42 | South 40 | East 32.4",
            [
                "group by shop: mean_price = mean(price)",
                "compute avg_price = round(mean_price, 1)",
                "select shop, avg_price",
            ],
        ),
        (
            ORDERS,
            "shop id price | North 6 61.75 | South 2 99.25 | East 7 44.5",
            ["top 1 by price descending per shop with ties", "select shop, id, price"],
        ),
        (
            ORDERS,
            "id so_far | 1 2 | 2 1 | 3 9 | 4 3 | 5 6 | 6 13 | 7 4 | 8 12",
            ["window so_far = running_sum(qty) per shop", "select id, so_far"],
        ),
        (
            {"orders": ORDERS, "shops": SHOPS},
            "city units | Oslo 17 | Rome 12",
            ["join shops on shop", "group by city: units = sum(qty)"],
        ),
        ({"shops": SHOPS, "orders": ORDERS}, "shop city | West Lima", ["anti join orders on shop"]),
        ({"a": "k v | x 1 | y 2", "b": "v k | 3 z"}, "k v | x 1 | y 2 | z 3", ["union b"]),
        (WIDE, LONG, ["unpivot all but sku into month, sold"]),
        (LONG, WIDE, ["pivot sold across month per sku"]),
        (WIDE, "sku A B | jan 10 41 | feb 20 52 | mar 30 63", None),
        (
            "id low_2023 high_2023 low_2024 high_2024 | a 1 5 2 6 | b 3 7 4 8",
            'id year low high | a "2023" 1 5 | a "2024" 2 6 | b "2023" 3 7 | b "2024" 4 8',
            [
                "unpivot low_2023, high_2023, low_2024, high_2024 "
                'into year, low, high as "2023", "2024"'
            ],
        ),
        (
            "id tags | 1 red;big | 2 big | 3 old;red",
            "id tags | 1 red | 1 big | 2 big | 3 old | 3 red",
            ['split tags into rows at ";"'],
        ),
        ("k v | a 1 | - 2 | b 3 | - 4", "k v | a 1 | a 2 | b 3 | b 4", ["fill down k"]),
        (
            "k paid | a 9/30/2023 | a 10/13/2023 | b 12/1/2022 | b 1/15/2023 | b 2/3/2021",
            "k last_paid | a 10/13/2023 | b 1/15/2023",
            [
                'compute paid_date = date(paid, "%m/%d/%Y")',
                "group by k: last_paid = max(paid by paid_date)",
            ],
        ),
        (
            "k cost | a $1,200.50 | b $3.25 | a $10.00",
            "k total | a 1210.5 | b 3.25",
            [
                'compute cost_number = number(replace(replace(cost, "$", ""), ",", ""))',
                "group by k: total = sum(cost_number)",
            ],
        ),
    ],
)
def test_an_everyday_task(inputs, output, expected):
    result = solve(inputs, output)
    assert (result["status"], result["domain"]) == ("solved", "tables")
    program = synthmill.load(json.loads(json.dumps(result["programs"][0]["program"])))
    given = inputs.values() if isinstance(inputs, dict) else [inputs]
    assert sorted(program(*map(table, given))["rows"]) == sorted(table(output)["rows"])
    assert expected is None or steps(result) == expected


def test_a_computed_column_may_be_a_text_program():
    people = "id name | 1 Ada~Lovelace | 2 Alan~Turing | 3 Grace~Hopper"
    wanted = "id badge | 1 LOVELACE,~A. | 2 TURING,~A. | 3 HOPPER,~G."
    result = solve(people, wanted, inputs=[[table("id name | 9 Kurt~Gödel")]])
    assert result["outputs"] == [table("id badge | 9 GÖDEL,~K.")]
    assert "upper(" in synthmill.export(synthmill.load(result["programs"][0]["program"]), "duckdb")


def test_columns_that_come_from_the_data_follow_it():
    later = [[table("sku month sold | C apr 7 | C may 8")]]
    assert solve(LONG, WIDE, inputs=later)["outputs"] == [table("sku apr may | C 7 8")]
    cards = solve("c1 c2 | a 1 | a 2 | b 3 | b 4", "c1 c2 c3 | a 1 2 | b 3 4", ordered=True)
    program = synthmill.load(cards["programs"][0]["program"])
    assert program(table("c1 c2 | z 5 | z 6 | z 7"))["rows"] == [["z", 5, 6, 7]]


def test_a_hint_is_used():
    large = "id price | 2 99.25 | 3 53.75 | 6 61.75 | 7 44.5"
    assert steps(solve(ORDERS, large, constants=[25]))[0] == "filter price > 25"


def test_the_order_counts_only_if_the_task_says_so():
    wanted = "shop units | East 4 | South 12 | North 13"
    assert steps(solve(ORDERS, wanted, ordered=True))[-1] == "sort by units"
    assert len(steps(solve(ORDERS, wanted))) == 1


def test_only_a_partial_task_may_give_more_rows():
    first = "sku month sold | A jan 10 | A feb 20 | A mar 30 | B jan 41"
    result = solve(WIDE, first, partial=True)
    assert steps(result) == ["unpivot all but sku into month, sold"]
    assert "among others" in result["message"]
    assert len(steps(solve(WIDE, first, accept=True))) > 1


def test_a_key_that_the_shown_rows_hide_becomes_a_filter():
    result = solve(ORDERS, "shop spent | North 64.25 | South 20.75", partial=True)
    assert steps(result) == ['filter status == "paid"', "group by shop: spent = sum(price)"]


def test_two_pipelines_that_differ_give_a_row_that_tells_them_apart():
    best = "shop id price | North 6 61.75 | South 2 99.25 | East 7 44.5"
    tied = [[table("id shop status qty price | 1 West paid 1 5.5 | 2 West paid 2 5.5")]]
    result = solve(ORDERS, best, inputs=tied)
    assert 0.1 < result["confidence"] < 0.9
    doubt = result["doubtful"][0]
    assert (doubt["row"], doubt["alternatives"]) == (0, [table("shop id price | West 2 5.5")])
    assert "lacks this row" in doubt["reason"]


def test_a_pipeline_that_lists_its_rows_is_unconvincing():
    rows = " | ".join(f"{n} {n * 7 % 5} {n * n % 7}" for n in range(1, 21))
    picked = "id | 2 | 3 | 9 | 11 | 14 | 20"
    later = {"inputs": [[table("id a b | 1 2 3")]], "stop": "first"}
    result = solve(f"id a b | {rows}", picked, **later)
    assert (result["status"], result["outputs"]) == ("unconvincing", None)
    assert result["confidence"] < 0.3
    assert solve(f"id a b | {rows}", picked, accept=True, **later)["status"] == "solved"


def test_every_example_must_be_met():
    examples = [
        {
            "inputs": [table("k v | a 5 | b 7 | c 2 | c 0")],
            "output": table("k v | a 5 | b 7 | c 2"),
        },
        {"inputs": [table("k v | a 1 | a 2")], "output": table("k v | a 3")},
    ]
    result = synthmill.solve_task({"examples": examples, "timeout": 120})
    assert steps(result) == ["group by k: v = sum(v)"]
    examples[0]["inputs"] = examples[1]["inputs"]
    assert synthmill.solve_task({"examples": examples})["status"] == "conflict"


def test_an_input_that_fails_has_no_output_and_the_others_do():
    shops = {"orders": ORDERS, "shops": SHOPS}
    same = [{"columns": ["shop", n], "rows": [["North", 1]] * 3000} for n in ("qty", "city")]
    inputs = [list(map(table, shops.values())), [table("a | 1"), table(SHOPS)], same]
    result = solve(shops, "city units | Oslo 17 | Rome 12", inputs=inputs)
    assert result["outputs"] == [table("city units | Oslo 17 | Rome 12"), None, None]
    assert 'inputs[1] has no output, since no column is named "shop"' in result["message"]
    assert "would have 9,000,000 rows" in result["message"]
    assert result["confidence"] == 0


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"columns": ["a", "b"], "rows": [[1, 2], [3]]}, "rows[1] has 1 cells, but there are 2"),
        ({"columns": ["a"], "rows": [[True]]}, "a cell is a number, a string or null"),
        ({"columns": [], "rows": []}, "from 1 to 10,000 columns"),
        ({"rows": []}, "an object with `columns` and `rows`"),
    ],
)
def test_a_malformed_table_is_refused(given, cause):
    result = synthmill.solve_task({"examples": [{"inputs": [given], "output": table("a | 1")}]})
    assert (result["status"], cause in result["message"]) == ("invalid", True)


def test_only_tables_take_their_fields():
    task = {"examples": [{"inputs": ["a b"], "output": "b"}], "partial": True}
    assert "only a task on tables" in synthmill.solve_task(task)["message"]


def test_the_pipelines_are_the_same_in_every_process():
    script = (
        "from tests.domains.tables.test_search import *\n"
        "for wanted in 'id | 1 | 4 | 7', 'shop n | North 2 | South 2 | East 2':\n"
        "    print(solve(ORDERS, wanted, top_k=5)['programs'])"
    )
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    assert runs[0] == runs[1] != b""
