"""Whole jobs by keyboard alone: on the embedded server, and at a phone's width on a cluster."""

import json
from contextlib import closing

import duckdb
import pytest
from playwright.sync_api import expect

from deploy.local.commands import Deployment
from deploy.local.servers import Redis
from synthmill import load
from synthmill.store.database import Database
from synthmill.store.schema import migrate
from tests.services.page.steps import (
    PEOPLE,
    output,
    paste_cells,
    settle,
    shown,
    upload,
    workbook,
)

_KEY_TOWARD = """name => {
    const nameOf = (part) => part.ariaLabel ?? (part.labels?.[0] ?? part).textContent.trim();
    const controls = [...document.querySelectorAll("a, button, input, select, summary, textarea")];
    const goal = controls.find((part) => part.checkVisibility() && nameOf(part).startsWith(name)
        && !part.closest("#grid thead"));
    const focus = document.activeElement;
    if (goal === focus) return null;
    const isBefore = goal && focus.compareDocumentPosition(goal) & Node.DOCUMENT_POSITION_PRECEDING;
    return isBefore ? "Shift+Tab" : "Tab";
}"""


@pytest.fixture(
    scope="module", params=["embedded", pytest.param("cluster", marks=pytest.mark.slow)]
)
def site(request, tmp_path_factory):
    """The page's address, the secret that it asks for, and the screen's size."""
    if request.param == "embedded":
        api = request.getfixturevalue("api")
        yield api.url, api.token, {"width": 1280, "height": 720}
        return
    request.getfixturevalue("need")(Redis.program)
    url = request.getfixturevalue("postgres").new_database()
    with closing(Database(url)) as database:
        migrate(database)
    folder = tmp_path_factory.mktemp("cluster")
    with Redis() as redis, Deployment(folder, database_url=url, redis_url=redis.url) as cluster:
        key = cluster.run("keys", "create", "ada").stdout.strip()
        cluster.worker()
        yield cluster.serve().url, key, {"width": 360, "height": 640}


@pytest.fixture
def page(blank_page, site):
    url, secret, size = site
    blank_page.set_viewport_size(size)
    blank_page.goto(f"{url}/#jobs")
    expect(blank_page.get_by_label("The token or a key")).to_be_focused()
    enter(blank_page, secret)
    blank_page.get_by_role("link", name="Jobs").focus()
    press(blank_page, "Fill a column")
    yield blank_page
    assert blank_page.evaluate("document.documentElement.scrollWidth") == size["width"]


def tab_to(page, name):
    for _ in range(40):
        if not (key := page.evaluate(_KEY_TOWARD, name)):
            return expect(page.locator(":focus")).to_be_in_viewport()
        page.keyboard.press(key)
    pytest.fail(f"Tab doesn't reach {name}")


def press(page, name, key="Enter"):
    tab_to(page, name)
    page.keyboard.press(key)


def enter(page, text):
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def downloaded(page, name="Download the table"):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path().read_bytes().decode()


def use_rows(page, text):
    tab_to(page, "Paste rows")
    page.keyboard.insert_text(text)
    press(page, "Use these rows")


def start(page, text=PEOPLE):
    use_rows(page, text)
    expect(output(page, 2)).to_be_focused()


def copied(page, language):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    expect(page.get_by_label("Language")).to_be_focused()
    page.keyboard.type(language)
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    press(page, "Copy")
    expect(page.locator("#copied")).to_have_text("Copied.")
    page.keyboard.press("Escape")
    return page.evaluate("navigator.clipboard.readText()")


def test_a_later_column_follows_the_one_that_it_reads_and_both_make_one_recipe(page):
    start(page, "name\nKing, Ada\nEk, Bo\nOde, Cy\n")
    enter(page, "King")
    settle(page)
    press(page, "New column")
    enter(page, "loud")
    enter(page, "KING")
    press(page, "Read from")
    press(page, "name", "Space")
    page.keyboard.press("Escape")
    assert shown(page)["loud"] == ["KING", "EK", "ODE"]
    expect(page.locator("#code")).to_have_text("upper(output)")

    press(page, "output")
    for key in "Control+ArrowUp", "ArrowDown":
        page.keyboard.press(key)
    enter(page, "Eck")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Control+Enter")
    assert downloaded(page).splitlines()[2:] == ["Ek, Bo\tEck\tECK", "Ode, Cy\tOde\tODE"]

    recipe = load(json.loads(downloaded(page, "Save the recipe")))
    assert list(recipe.programs) == ["output", "loud"]
    expect(page.locator("#download-note")).to_contain_text("1 cell that you pinned")
    press(page, "Export as code")
    assert "SELECT" in (query := copied(page, "Duck"))
    with duckdb.connect() as database:
        database.sql("CREATE TABLE source AS SELECT 'Orr, Di' AS name")
        assert database.sql(query).fetchall() == [("Orr, Di", "Orr", "ORR")]


def test_pasted_cells_fill_rows_and_undo_takes_back_one_edit_at_a_time(page):
    start(page, PEOPLE + "Di Orr\n")
    paste_cells(page, 'King!\r\n\r\n"Ode\n!"\r\n')
    assert shown(page)["output"][::2] == ["King!", "Ode\n!"]
    expect(page.locator("tr.example")).to_have_count(2)
    page.keyboard.press("Control+Z")
    assert shown(page)["output"] == [""] * 4
    page.keyboard.type("Ada")
    page.keyboard.press("Enter")
    page.keyboard.type("Ek")
    page.keyboard.press("Control+Z")
    assert shown(page)["output"] == ["Ada", "Bo", "Cy", "Di"]
    press(page, "Remove")
    assert shown(page)["output"] == [""] * 4
    for button, first in ("Undo", "Ada"), ("Undo", ""), ("Redo", "Ada"):
        press(page, button)
        assert shown(page)["output"][0] == first


def test_the_last_good_fill_outlasts_a_failed_search_and_a_pin_settles_it(page):
    start(page, PEOPLE + "Ada King\n")
    enter(page, "King")
    settle(page)
    page.keyboard.press("Control+ArrowDown")
    page.keyboard.type("Queen")
    assert shown(page)["output"] == ["King", "Ek", "Ode", "Queen"]
    expect(page.locator("#status")).to_contain_text("from the last program that fitted")
    expect(page.locator("#status")).to_be_in_viewport(ratio=1)
    expect(page.locator("#row-note")).to_be_in_viewport(ratio=1)
    assert "Cy Ode,Ode\n" in downloaded(page)
    expect(page.locator("#download-note")).to_contain_text("the last program that fitted")
    press(page, "Pin it as an exception")
    expect(page.locator("#status")).to_contain_text("Filled 2 rows from 1 example.")
    enter(page, "Duchess")
    page.reload()
    assert shown(page)["output"] == ["King", "Ek", "Ode", "Duchess"]
    expect(page.locator("tr.pinned textarea")).to_have_value("Duchess")


def test_an_empty_example_teaches_which_rows_get_nothing(page):
    rows = [("contact", "user"), ("ada@x.org",), ("555 1234",), ("bo@y.org",), ("777 9876",)]
    upload(page, "in.xlsx", workbook(("x", "y"), (1, 2), (3, 4), Contacts=rows))
    expect(output(page, 2)).to_be_focused()
    press(page, "Sheet", "ArrowUp")
    expect(page.locator("#grid th", has_text="user")).to_have_count(0)
    press(page, "Sheet", "ArrowDown")
    expect(page.locator("#grid th", has_text="user")).to_have_count(1)
    enter(page, "ada")
    press(page, "It should be empty")
    assert shown(page)["user"] == ["ada", "", "bo", ""]
    expect(page.locator("#status")).to_contain_text("from 2 examples")


def test_a_table_is_reshaped_by_a_few_typed_rows(page):
    press(page, "Reshape")
    use_rows(page, "sku\tjan\tfeb\n007\t10\t20\n042\t41\t52\n113\t63\t74\n")
    expect(page.get_by_label("Name of wanted column 1")).to_be_focused()
    paste_cells(page, "sku\tmonth\tsold\n007\tjan\t10\n007\tfeb\t20\n")
    press(page, "Wanted row 2, column 1")
    for text, key in ("042", "Tab"), ("jan", "Tab"), ("41", "Enter"), ("", "Enter"):
        page.keyboard.type(text)
        page.keyboard.press(key)
    expect(page.locator("#reshape-status")).to_contain_text("This gives 6 rows, among them your 3.")
    expect(page.locator("#pipeline")).to_contain_text("unpivot")
    assert downloaded(page, "Download CSV").splitlines()[-2:] == ["113,jan,63", "113,feb,74"]
    pipeline = load(json.loads(downloaded(page, "Save the steps")))
    assert pipeline([{"sku": "9", "mar": 7}]) == [{"sku": "9", "month": "mar", "sold": 7}]
    press(page, "Export the steps")
    assert "unpivot" in copied(page, "Pol")
