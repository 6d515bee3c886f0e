"""The view that reshapes tables by example."""

import pytest
from playwright.sync_api import expect

from tests.services.page.steps import click, downloaded, field, paste_cells, upload, workbook


@pytest.fixture
def page(page):
    page.get_by_role("link", name="Reshape").click()
    return page


def want(page, text):
    page.get_by_label("Name of wanted column 1").focus()
    paste_cells(page, text)
    click(page, "Find the steps")


def test_two_sheets_are_joined_with_long_numbers_intact_and_outlast_a_reload(page):
    cities = {10**17 + n: city for n, city in enumerate(["Oslo", "Lima", "@SUM(A1)", "Rome"])}
    orders = [(f"o{n}", str(10**17 + n % 4)) for n in range(6)]
    shops = [(str(shop), city) for shop, city in cities.items()]
    sheets = {"orders": [("order", "shop"), *orders], "shops": [("shop", "city"), *shops]}
    upload(page, "in.xlsx", workbook(**sheets))
    for name in sheets:
        page.get_by_role("combobox", name="Sheet").select_option(name)
        expect(page.get_by_role("heading", name=name)).to_be_visible()
    rows = [f"{order}\t{shop}\t{cities[int(shop)]}\n" for order, shop in orders]
    want(page, "order\tshop\tcity\n" + "".join(rows[:4]))
    page.reload()
    click(page, "Find the steps")
    expect(page.locator("#pipeline")).to_contain_text("join")
    assert f"o5,{10**17 + 1},Lima" in downloaded(page, "Download CSV").decode()
    expect(page.locator("#reshape-note")).to_contain_text("1 cell got a leading apostrophe")
    click(page, "Remove shops")
    expect(page.locator("#pipeline")).to_be_hidden()


def test_a_doubt_is_settled_with_a_click_and_the_result_outlasts_a_failure(page):
    shops = ["Harbour"] * 4 + ["Airport"] * 4 + ["Market"] * 2 + ["Station"]
    field(page, "Paste rows").fill(
        "order,shop\n" + "".join(map("{0[0]},{0[1]}\n".format, enumerate(shops)))
    )
    click(page, "Use these rows")
    click(page, "Find the steps")
    expect(page.locator("#error")).to_contain_text("Give each wanted column a name")
    want(page, "shop\torders\nHarbour\t4\nAirport\t4\n")
    page.get_by_role("button", name="It belongs in the result").first.click()
    expect(page.locator("#reshape-status")).to_contain_text("4 rows, among them your 3")
    page.route("**/v1/solve?*", lambda route: route.abort())
    click(page, "Find the steps")
    expect(page.locator("#reshape-status")).to_contain_text("from the last steps that fitted")
    assert b"Station,1" in downloaded(page, "Download CSV")


def test_the_sample_gives_its_pipeline(page):
    click(page, "Try a sample")
    click(page, "Find the steps")
    expect(page.locator("#pipeline")).to_contain_text('filter status == "paid"')
    expect(page.get_by_label("The result's rows")).to_contain_text("Station")
