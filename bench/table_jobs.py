"""Sixty table jobs, each with a small example and a larger unseen instance.

A model wrote the jobs, without seeing the synthesiser or any published suite. The data is invented
and seeded. Run the module to print the cases as JSON lines.
"""

import json
import random
import re
from datetime import date, timedelta

import duckdb

FIRST = "Ada Ben Cleo Dev Elif Finn Gia Hugo Ines Jon Kai Lena Milo Nia Omar Pia Raj Sara Tom Uma"
NAMES = FIRST.split()
CITIES = ["Austin, TX", "Dallas, TX", "Denver, CO", "Fresno, CA", "San Diego, CA", "Reno, NV"]
GOODS = ["Lamp", "Desk", "Chair", "Mug", "Cable", "Shelf", "Mouse", "Rug", "Kettle", "Stool"]
REGIONS = ["North", "South", "East", "West"]


def table(columns, rows):
    names = columns.split() if isinstance(columns, str) else columns
    return {"columns": names, "rows": [list(row) for row in rows]}


def sheet(rows):
    return table([f"c{i + 1}" for i in range(len(rows[0]))], rows)


def maybe(r, value, missing=0.2):
    return None if r.random() < missing else value


def day(r, form="%Y-%m-%d", span=120):
    return (date(2024, 1, 1) + timedelta(r.randrange(span))).strftime(form)


def key(r, i, keys):
    """A random key, except that the first rows show every key in order."""
    return keys[i] if i < len(keys) else r.choice(keys)


def people(r, n):
    return r.sample(NAMES if n <= len(NAMES) else [a + b for a in NAMES for b in ("", "2", "3")], n)


def records(columns, size=lambda n: n):
    """Turn a maker of row i into a maker of a table, where n is the size of the main table."""
    return lambda row: lambda r, n: table(columns, [row(r, i, n) for i in range(size(n))])


@records("order_id customer_id product_id order_date status qty amount coupon")
def orders(r, i, n):
    ids = 1000 + 50 * n + i, r.randint(1, n // 3 + 1), 101 + r.randrange(n // 5 + 2)
    status = key(r, i, ["paid", "pending", "refunded", "paid"])
    coupon = maybe(r, r.choice(["SPRING", "VIP10"]), 0.6)
    return *ids, day(r), status, r.randint(1, 6), r.randrange(900, 30000) / 100, coupon


def customers(r, n):
    rows = [
        (i + 1, name, r.choice(["US", "DE", "UK"]), r.choice(["retail", "business"]))
        for i, name in enumerate(people(r, n // 3 + 2 - (n < 10)))
    ]
    return table("customer_id name country segment", rows)


def products(r, n):
    rows = [
        (101 + i, name, r.choice(["home", "office"]), r.randrange(8, 160) / 2)
        for i, name in enumerate(r.sample(GOODS, n // 5 + 2))
    ]
    return table("product_id product category price", rows)


def staff(r, n):
    rows = []
    for i, name in enumerate(people(r, n)):
        pay = r.randrange(48, 96, 3) * 1000, maybe(r, r.randrange(5, 60) * 100, 0.3)
        boss = r.randint(1, min(i, n // 3)) if i else None
        dept = r.choice(["Sales", "IT", "Finance"])
        rows.append((i + 1, name, dept, *pay, boss, day(r, "%m/%d/%Y", 1000)))
    return table("emp_id name dept salary bonus manager_id hired", rows)


@records("ticket opened closed team priority hours tags")
def tickets(r, i, n):
    opened = day(r)
    closed = maybe(r, str(date.fromisoformat(opened) + timedelta(r.randrange(12))), 0.3)
    team, priority = r.choice(["billing", "network", "apps"]), key(r, i, ["high", "low", "medium"])
    tags = ";".join(r.sample(["login", "vpn", "email", "refund", "slow"], r.randint(1, 3)))
    return f"T-{n * 20 + i}", opened, closed, team, priority, r.randint(1, 18) / 2, tags


@records("email source joined", lambda n: n // 2 + 2)
def newsletter(r, i, n):
    return f"{r.choice(NAMES[:n]).lower()}@example.com", r.choice(["blog", "ad"]), day(r)


@records("email topic attended", lambda n: n // 2 + 2)
def webinar(r, i, n):
    return f"{r.choice(NAMES[:n]).lower()}@example.com", r.choice(["intro", "pricing"]), day(r)


@records("store quarter units revenue")
def sales(r, i, n):
    return f"S{n + i // 4}", f"Q{i % 4 + 1}", r.randint(5, 90), r.randrange(100, 990) * 10


@records("station date measure value")
def readings(r, i, n):
    value = r.randint(*[(20, 310), (300, 900), (0, 190)][i % 3]) / 10
    when = f"2024-{n // 10:02}-{i // 6 + 9:02}"
    return ["roof", "yard"][i // 3 % 2], when, ["temp", "humidity", "wind"][i % 3], value


@records("account owner Jan Feb Mar", lambda n: n * 3 // 4 if n > 20 else 6)
def budget(r, i, n):
    amounts = [maybe(r, r.randint(2, 60) * 50, 0.15) for _ in range(3)]
    return f"AC{n * 100 + i * 10}", r.choice(["ops", "legal", "design"]), *amounts


def marks(r, n):
    rows = [
        (name, r.choice(["7A", "7B"]), *(r.randint(40, 99) for _ in range(4)))
        for name in people(r, n if n > 20 else 6)
    ]
    return table("student class math_2023 math_2024 art_2023 art_2024", rows)


@records("shipment sku destination year month weight")
def shipments(r, i, n):
    sku = f"{r.choice(['TEE', 'CAP', 'BAG'])}-{r.choice(['red', 'blue'])}-{key(r, i, 'SML')}"
    when = r.choice([2023, 2024]), r.choice(["Oct", "Nov", "Dec"])
    city = r.choice(CITIES + ["Tampa, FL", "Eugene, OR"] * (n > 20))
    return n * 70 + i, sku, city, *when, f"{r.randint(1, 40)} kg"


TABLES = {
    "orders": orders,
    "customers": customers,
    "products": products,
    "staff": staff,
    "tickets": tickets,
    "newsletter": newsletter,
    "webinar": webinar,
    "sales": sales,
    "readings": readings,
    "budget": budget,
    "marks": marks,
    "shipments": shipments,
}

# Each job is "-- name {options}" and a query. The option "wide" spreads the query's last two
# columns (key and value) with the named aggregate, and "fill" stands in for missing cells.
QUERIES = {
    "sql": """
-- large_paid_orders {"constants": ["paid", 100]}
select order_id, order_date, amount from orders where status = 'paid' and amount > 100
-- open_tickets
select ticket, team, opened from tickets where closed is null
-- march_orders {"constants": ["2024-03-01", "2024-03-31"]}
select order_id, customer_id, amount from orders
where order_date >= '2024-03-01' and order_date <= '2024-03-31'
-- team_priority_pairs
select distinct team, priority from tickets
-- department_summary
select dept, count(*) headcount, avg(salary) avg_salary, max(salary) top_salary
from staff group by dept
-- repeat_buyers {"constants": [3]}
select customer_id, count(*) n_orders from orders group by customer_id having count(*) >= 3
-- monthly_paid_revenue
select order_date[:7] as month, sum(amount) revenue from orders where status = 'paid' group by 1
-- buyers_of_each_product
select product_id, count(distinct customer_id) buyers from orders group by product_id
-- orders_with_names
select order_id, name, country, amount from orders join customers using (customer_id)
-- order_counts_with_zeros
select name, count(order_id) n_orders from customers left join orders using (customer_id)
group by name
-- units_by_country_and_category
select country, category, sum(qty) units
from orders join customers using (customer_id) join products using (product_id) group by all
-- list_value_of_products
select product, sum(qty * price) list_value from orders join products using (product_id)
group by product
-- subscribers_who_never_attended
select * from newsletter where email not in (select email from webinar)
-- customers_with_refunds {"constants": ["refunded"]}
select name, country from customers
where customer_id in (select customer_id from orders where status = 'refunded')
-- latest_order_of_each_customer
select customer_id, order_id, order_date, amount from orders
qualify row_number() over (partition by customer_id order by order_date desc) = 1
-- first_hire_of_each_department
select dept, name, hired from staff
qualify row_number() over (partition by dept order by strptime(hired, '%m/%d/%Y')) = 1
-- top_three_orders {"ordered": true, "constants": [3]}
select order_id, amount from orders order by amount desc limit 3
-- salary_rank_in_department
select name, dept, salary, rank() over (partition by dept order by salary desc) as rank from staff
-- year_to_date_revenue
select store, quarter, revenue, sum(revenue) over (partition by store order by quarter) ytd
from sales
-- share_of_store_revenue {"constants": [100]}
select store, quarter, round(100 * revenue / sum(revenue) over (partition by store), 1) pct
from sales
-- change_on_last_quarter
select store, quarter, units, units - lag(units) over (partition by store order by quarter) change
from sales
-- total_pay
select name, salary + coalesce(bonus, 0) total_pay from staff
-- days_to_close
select ticket, team, closed::date - opened::date days_open from tickets where closed is not null
-- paid_above_department_average
select name, dept, salary from staff qualify salary > avg(salary) over (partition by dept)
-- staff_and_managers
select e.name employee, m.name manager from staff e left join staff m on e.manager_id = m.emp_id
-- one_mailing_list
select email from newsletter union select email from webinar
""",
    "tidy": """
-- quarters_across {"wide": "only"}
select store, quarter, revenue from sales
-- measures_across {"wide": "only"}
select * from readings
-- peak_of_each_measure {"wide": "max"}
select station, measure, value from readings
-- ticket_crosstab {"wide": "count", "fill": 0, "constants": [0]}
select team, priority, ticket from tickets
-- amounts_by_name_and_status {"wide": "sum"}
select name, status, amount from orders join customers using (customer_id) order by order_id
-- sizes_by_style {"wide": "count", "constants": ["-"]}
select split_part(sku, '-', 1) style, split_part(sku, '-', 3), shipment from shipments
-- growth_from_first_to_last_quarter {"constants": ["Q1", "Q4"]}
select store, Q1, Q4, Q4 - Q1 growth
from (pivot (select store, quarter, revenue from sales) on quarter using sum(revenue))
-- months_down
from budget unpivot include nulls (amount for month in (Jan, Feb, Mar))
-- large_monthly_amounts {"constants": [1500]}
select account, month, amount from budget unpivot (amount for month in (Jan, Feb, Mar))
where amount >= 1500
-- owner_month_totals
select owner, month, sum(amount) total from budget unpivot (amount for month in (Jan, Feb, Mar))
group by all
-- dearest_month_of_each_account
select account, month, amount from budget unpivot (amount for month in (Jan, Feb, Mar))
qualify row_number() over (partition by account order by amount desc) = 1
-- subject_and_year_from_headers
select student, split_part(k, '_', 1) subject, split_part(k, '_', 2)::int as year, score
from marks unpivot (score for k in (columns('_20')))
-- one_row_for_each_student_year {"wide": "only", "constants": ["_"]}
select student, split_part(k, '_', 2)::int as year, split_part(k, '_', 1), score
from marks unpivot (score for k in (columns('_20')))
-- class_subject_averages
select class, split_part(k, '_', 1) subject, avg(score) average
from marks unpivot (score for k in (columns('_20'))) group by all
-- split_sku
select shipment, split_part(sku, '-', 1) style, split_part(sku, '-', 2) colour,
split_part(sku, '-', 3) size from shipments
-- kilos_by_state
select split_part(destination, ', ', 2) state, sum(split_part(weight, ' ', 1)::int) total_kg
from shipments group by 1
-- shipments_in_each_period {"constants": [" "]}
select month || ' ' || year period, count(*) shipped from shipments group by 1
-- tag_counts {"constants": [";"]}
select tag, count(*) n from (select unnest(string_split(tags, ';')) tag from tickets) group by tag
-- names_in_one_cell {"constants": [", "]}
select dept, string_agg(name, ', ' order by emp_id) members from staff group by dept
-- united_measure_and_quarter {"wide": "only", "constants": ["_"]}
select store, k || '_' || quarter, v from sales unpivot (v for k in (units, revenue))
""",
    "impossible": """
-- orders_picked_for_audit
select order_id, status, amount from orders where md5(order_id || order_date) < '7'
-- raffle_winners
select name, dept from staff order by md5(name || hired) limit 4
-- capital_of_destination_state
select shipment, destination, map {'TX': 'Austin', 'CO': 'Denver', 'CA': 'Sacramento',
'NV': 'Carson City', 'FL': 'Tallahassee', 'OR': 'Salem'}[destination[-2:]] state_capital
from shipments
-- desk_phone_numbers
select name, dept, 2000 + ('0x' || md5(name)[:2])::int extension from staff
""",
}


def chunks(rows, size):
    return [rows[i : i + size] for i in range(0, len(rows), size)]


def filled(rows, width):
    """Fill blanks in the first columns from the row above."""
    out = []
    for row in rows:
        out.append([out[-1][j] if v is None and j < width else v for j, v in enumerate(row)])
    return out


def sections(rows):
    """Pair each row with the title above it; a title is alone on its row."""
    title = None
    for row in rows:
        if any(v is not None for v in row[1:]):
            yield title, row
        else:
            title = row[0]


def item(r):
    return [r.choice(GOODS), r.randint(1, 40), r.randrange(8, 160) / 2]


def merged_cells(r, n):
    rows = []
    for name in people(r, n // 3):
        for i in range(r.randint(2, 4)):
            rows.append([None if i else name, *item(r), maybe(r, "rush", 0.7)])
    return table("rep product qty price note", rows)


def outline(r, n):
    rows = []
    for region in r.sample(REGIONS, 2 if n < 20 else 4):
        for i, name in enumerate(people(r, 2 if n < 20 else 4)):
            for j in range(r.randint(2, 3)):
                rows.append([None if i or j else region, None if j else name, *item(r)[:2]])
    return table("region rep product qty", rows)


def report(r, n, totals=False):
    rows = []
    for name in people(r, n // 4):
        items = [item(r) for _ in range(r.randint(1, 4))]
        rows += [[name, None, None], *items]
        rows += [["Total", sum(row[1] for row in items), None]] * totals
    return sheet(rows)


def two_line_records(r, n):
    rows = []
    for name in people(r, n // 2):
        rows += [[name, day(r, "%m/%d/%Y"), r.randint(20, 900)], [None, r.choice(CITIES), None]]
    return sheet(rows)


def cards(r, n):
    rows = []
    for name in people(r, n // 3):
        fields = {"Name": name, "City": r.choice(CITIES), "Phone": f"555-01{r.randint(10, 99)}"}
        rows += [[label, value, maybe(r, "checked", 0.7)] for label, value in fields.items()]
    return sheet(rows)


def export(r, n):
    return sheet([["Product", "Qty", "Price"], *(item(r) for _ in range(n - 3))])


def pages(r, n):
    return sheet([row for _ in range(n // 5) for row in export(r, r.randint(6, 8))["rows"]])


def sideways(r, n):
    """The one sheet that does not grow: more rows would give the wanted table other columns."""
    labels = ["Visits", "Leads", "Trials", "Deals", "Refunds"]
    numbers = [[label, *(r.randint(1, 500) for _ in range(4))] for label in labels]
    return sheet([["Rep", *people(r, 4)], *numbers])


def sideways_blocks(r, n):
    rows = []
    for _ in range(n // 3):
        columns = [("Product", "Qty", "Price"), item(r), item(r), item(r)]
        rows += zip(*columns, strict=True)
    return sheet(rows)


# Each job is a maker of a sheet, a function of the sheet's rows, and any constants.
GRIDS = {
    "fill_down": (merged_cells, lambda x: table("rep product qty price note", filled(x, 1))),
    "fill_down_two_levels": (outline, lambda x: table("region rep product qty", filled(x, 2))),
    "section_titles": (report, lambda x: sheet([[t, *row] for t, row in sections(x)])),
    "sections_with_totals": (
        lambda r, n: report(r, n, totals=True),
        lambda x: sheet([[t, *row] for t, row in sections(x) if row[0] != "Total"]),
        "Total",
    ),
    "two_line_records": (two_line_records, lambda x: sheet([[*a, b[1]] for a, b in chunks(x, 2)])),
    "address_cards": (
        cards,
        lambda x: table("Name City Phone", [[row[1] for row in card] for card in chunks(x, 3)]),
    ),
    "header_in_first_row": (export, lambda x: table(x[0], x[1:])),
    "header_on_every_page": (pages, lambda x: table(x[0], [row for row in x if row != x[0]])),
    "transpose": (sideways, lambda x: sheet(list(zip(*x, strict=True)))),
    "transpose_blocks": (
        sideways_blocks,
        lambda x: table(
            "Product Qty Price",
            [row for block in chunks(x, 3) for row in list(zip(*block, strict=True))[1:]],
        ),
    ),
}

# Near misses of a query. An instance shows the rule where these give other tables.
SLIPS = [
    (r"[\w.]+(\([\w* ]+\))? (=|<>|[<>]=?) ('[^']*'|\d+)|\w+ is (not )?null", "true"),
    (r"\b(sum|avg|min)\(", "max("),
    (r"\bavg\(", "median("),
    (r"\bmax\(", "min("),
    (r"\bdistinct |\bleft (?=join)|partition by \w+|\binclude nulls| desc\b", ""),
    (r"\bunion (?=select)", "union all "),
    (r"\brank\(", "dense_rank("),
    (r"\b(dense_)?rank\(", "row_number("),
    (r"\w+ (not )?in \(select", "exists (select"),
    (r"strptime\((\w+), '[^']*'\)|coalesce\((\w+), 0\)", r"\1\2"),
]
AGGREGATES = {"only": lambda values: values[0], "sum": sum, "max": max, "count": len}


def cell(value):
    if value is None or isinstance(value, int | str):
        return value
    value = round(float(value), 9)
    return int(value) if value.is_integer() else value


def load(db, names, inputs):
    def literal(v):
        return "null" if v is None else f"{v}::double" if isinstance(v, float) else repr(v)

    for name, t in zip(names, inputs, strict=True):
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in t["rows"])
        columns = ", ".join(f'"{column}"' for column in t["columns"])
        db.execute(f"create or replace table {name} as from (values {values}) t({columns})")


def answer(db, sql, options):
    rows = db.execute(sql).fetchall()
    columns = [column[0] for column in db.description]
    if "wide" in options:
        keys, groups = list(dict.fromkeys(row[-2] for row in rows)), {}
        for *ids, k, value in rows:
            groups.setdefault(tuple(ids), {}).setdefault(k, []).append(value)
        combine, fill = AGGREGATES[options["wide"]], options.get("fill")
        columns = columns[:-2] + [str(k) for k in keys]
        rows = [
            [*ids, *(combine(group[k]) if k in group else fill for k in keys)]
            for ids, group in groups.items()
        ]
    return table(columns, [map(cell, row) for row in rows])


def content(t, options):
    return t["columns"], t["rows"] if options.get("ordered") else sorted(t["rows"], key=repr)


def query_instance(db, name, sql, options, makers, n, columns=None):
    """Of several seeds, take the one that is free of arbitrary ties and best shows the rule."""
    slips = [
        sql[: m.start()] + m.expand(new) + sql[m.end() :]
        for old, new in SLIPS
        for m in re.finditer(old, sql)
    ]
    found = []
    for seed in range(500):
        r = random.Random(f"{name} {n} {seed}")
        inputs = [make(r, n) for make in makers.values()]
        load(db, makers, inputs)
        output = answer(db, sql, options)
        if len(output["rows"]) < 2 or (columns and output["columns"] != columns):
            continue
        wanted = content(output, options)
        missed = sum(content(answer(db, slip, options), options) == wanted for slip in slips)
        if "wide" not in options:
            load(db, makers, [table(t["columns"], t["rows"][::-1]) for t in inputs])
            if content(answer(db, sql, options), options) != wanted:
                continue
        found.append((missed + (len(output["rows"]) < 3) / 2, {"inputs": inputs, "output": output}))
        if found[-1][0] == 0 or len(found) == 20:
            break
    return min(found, key=lambda pair: pair[0])[1]


def grid_instance(name, make, solve, n, sizes):
    for seed in range(500):
        t = make(random.Random(f"{name} {n} {seed}"), n)
        if len(t["rows"]) in sizes:
            break
    return {"inputs": [t], "output": solve(t["rows"])}


def case(name, tag, names, options, rows):
    task = {"columns": names, "ordered": options.get("ordered", False)}
    if options.get("constants"):
        task["constants"] = options["constants"]
    return {"id": name, "domain": "tables", "given": 1, "tags": [tag], "task": task, "rows": rows}


def build(tables, queries, grids):
    out = []
    with duckdb.connect(config={"threads": 1}) as db:
        for tag, text in queries.items():
            for name, given, sql in re.findall(r"-- (\w+)(.*)\n((?:(?!--).+\n)+)", text):
                options = json.loads(given.strip() or "{}")
                used = re.findall(r"(?:from|join)\s(\w+)", sql)
                makers = {word: tables[word] for word in used if word in tables}
                small, large = [(12, 44), (11, 38), (9, 33)][len(makers) - 1]
                job = db, name, sql, options, makers
                example = query_instance(*job, small)
                unseen = query_instance(*job, large, example["output"]["columns"])
                out.append(case(name, tag, list(makers), options, [example, unseen]))
    for name, (make, solve, *constants) in grids.items():
        example = grid_instance(name, make, solve, 12, range(6, 17))
        unseen = grid_instance(name, make, solve, 42, range(30, 61))
        options = {"ordered": True, "constants": constants}
        out.append(case(name, "grid", ["sheet"], options, [example, unseen]))
    return out


def cases():
    """Return the sixty cases, the same on every call."""
    return build(TABLES, QUERIES, GRIDS)


if __name__ == "__main__":
    for each in cases():
        print(json.dumps(each))
