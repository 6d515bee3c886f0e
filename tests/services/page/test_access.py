"""The token and keys."""

import pytest
from playwright.sync_api import expect

from tests.helpers import task
from tests.services.page.steps import PEOPLE, choose, output, paste, shown


def enter(page, secret):
    expect(page.get_by_label("The token or a key")).to_be_focused()
    page.keyboard.insert_text(secret)
    page.keyboard.press("Enter")


def test_the_links_token_leaves_the_address_and_the_history_and_outlasts_a_reload(page, api):
    page.get_by_role("link", name="Jobs").click()
    history = page.context.new_cdp_session(page).send("Page.getNavigationHistory")
    assert [entry["url"] for entry in history["entries"][1:]] == [f"{api.url}/", f"{api.url}/#jobs"]
    page.go_back()
    page.reload()
    paste(page, PEOPLE)
    assert api.token not in page.url + page.content()


@pytest.mark.parametrize("how", ["token", "pasted link", "opened link"])
def test_without_the_token_it_says_where_that_is_and_then_goes_on(blank_page, api, how):
    page = blank_page
    page.goto(api.url)
    page.get_by_role("button", name="Try a sample").click()
    expect(page.locator("#key-form")).to_contain_text("synthmill serve prints a link")
    enter(page, "wrong")
    expect(page.locator("#key-cause")).to_contain_text("unknown or revoked")
    if how == "opened link":
        page.goto(api.link)
    else:
        enter(page, api.token if how == "token" else api.link)
    output(page, 2).fill("Lovelace")
    expect(output(page, 3)).to_have_value("Turing")
    assert api.token not in page.url + page.content()


@pytest.mark.slow
def test_a_revoked_key_clears_the_servers_data_but_not_what_was_typed(blank_page, embedded):
    page, api = blank_page, embedded.serve()
    first, second = (embedded.run("keys", "create", o).stdout.strip() for o in ("ada", "bo"))
    tasks, headers = [task(("a b", "b"), id="private")], {"Authorization": f"Bearer {first}"}
    job = api.http.post("/v1/jobs", json={"tasks": tasks}, headers=headers).json()["id"]
    page.goto(f"{api.url}/#jobs/{job}")
    enter(page, first)
    page.get_by_role("link", name="Fill a column").click()
    paste(page, PEOPLE)
    output(page, 2).fill("King")
    choose(page, "A new column")
    output(page, 3).fill("Bo")
    before = shown(page)
    page.go_back()
    expect(page.locator("#task-list")).to_contain_text("private")

    listing = embedded.run("keys", "list").stdout.splitlines()
    embedded.run(
        "keys", "revoke", next(line for line in listing if "ada" in line.split()).split()[0]
    )
    expect(page.locator("#key-cause")).to_contain_text("unknown or revoked")
    assert [text for text in ("private", job, "match(") if text in page.content()] == []
    assert first not in page.evaluate("JSON.stringify(sessionStorage)")
    page.get_by_role("link", name="Fill a column").click()
    assert shown(page) == before | {"output": ["King", "", ""], "output 2": ["", "Bo", ""]}

    page.reload()
    expect(page.locator("#not-stored")).to_contain_text("what you typed comes back")
    enter(page, second)
    expect(output(page, 2)).to_have_value("Ada")
    assert shown(page) == before
    page.go_back()
    expect(page.locator("#jobs-error")).to_contain_text("no job with this id")
    assert "private" not in page.content()
