"""The tab keeps what was typed, and the server keeps nothing."""

import json
import sqlite3
from base64 import b64encode
from contextlib import closing

import pytest
from playwright.sync_api import expect

from deploy.local.servers import eventually
from tests.services.page.steps import (
    PEOPLE,
    answer_next_dialog,
    choose,
    click,
    downloaded,
    output,
    paste,
    shown,
    upload,
)


def test_typed_and_filled_cells_and_settings_survive_a_reload(page):
    upload(page, "in.csv", "name,first\nZoë King,Zoë\nBo Ek,\nCy Ode,\n".encode("cp1252"))
    expect(page.locator("#error")).to_be_visible()
    page.get_by_label("Encoding").fill("cp1252")
    click(page, "Read again")
    choose(page, "first")
    expect(output(page, 4)).to_have_value("Cy")
    output(page, 4).fill("")
    choose(page, "A new column")
    page.get_by_label("Its name").fill("last")
    output(page, 2).fill("King")
    before = shown(page)
    page.reload()
    assert shown(page) == before
    assert downloaded(page).decode("cp1252") == (
        "name,first,last\nZoë King,Zoë,King\nBo Ek,Bo,Ek\nCy Ode,,Ode\n"
    )
    kept = page.context.storage_state(indexed_db=True)
    assert kept == {"cookies": [], "origins": []}


def test_a_draft_in_the_first_format_opens_and_gets_its_programs(page, api):
    file = b64encode(PEOPLE.encode()).decode()
    digest = api.http.post("/v1/tables/read", json={"file": file}).json()["digest"]
    plain = {"typed": [], "outputs": [], "reads": [], "accepted": None, "isBusy": False}
    last = {"typed": [[0, "King"], [2, None]], "outputs": [[1, "Ek"]], "reads": [0]}
    columns = [
        plain | {"name": "name"},
        plain | {"name": "last"} | last,
        plain | {"name": "first", "typed": [[1, "Bo"]], "reads": [0]},
    ]
    settings = {"name": "pasted.csv", "sheet": None, "header_row": None, "separator": None}
    settings |= {"encoding": None, "empty": [], "no_quotes": False, "backslash": False}
    work = {"settings": settings, "digest": digest, "hasTyping": True, "target": 2}
    for name, value in ("file", file), ("work", work | {"columns": columns}):
        page.evaluate("pair => sessionStorage.setItem(...pair)", [name, json.dumps(value)])
    page.reload()
    assert downloaded(page) == b"name,last,first\nAda King,King,Ada\nBo Ek,Ek,Bo\nCy Ode,,Cy\n"
    steps = json.loads(downloaded(page, "Save the recipe"))["steps"]
    assert [step["output"] for step in steps] == ["last", "first"]


def test_rows_that_are_not_yet_used_survive_a_reload(page):
    page.get_by_label("Paste rows").fill(PEOPLE)
    page.reload()
    expect(page.get_by_label("Paste rows")).to_have_value(PEOPLE)


@pytest.mark.slow
@pytest.mark.parametrize("width", [100, 300])
def test_typing_in_20_000_rows_survives_even_if_the_file_cannot_be_stored(page, width):
    content = "id,text\n" + "".join(f"k-{n},{'x' * width}\n" for n in range(20_000))
    upload(page, "large.csv", content.encode())
    output(page, 3).fill("1")
    expect(page.locator("#not-stored")).to_be_visible(visible=width == 300)
    page.reload()
    if width == 300:
        expect(page.locator("#not-stored")).to_contain_text("Choose or paste large.csv again")
        upload(page, "large.csv", content.encode())
    expect(page.locator("tr.example textarea")).to_have_value("1")


@pytest.mark.parametrize("action", ["another table", "other settings"])
def test_nothing_discards_typed_work_unasked(page, action):
    paste(page, PEOPLE)
    output(page, 2).fill("King")
    page.locator("#source .title").click()
    page.get_by_text("How to read it").click()

    def act(accept):
        answer_next_dialog(page, accept)
        with page.expect_event("dialog") as dialog:
            if action == "other settings":
                page.get_by_label("Header row").fill("2")
            click(page, "Read again" if action == "other settings" else "Try a sample")
        assert "Discard what you typed" in dialog.value.message

    act(accept=False)
    expect(page.get_by_label("Header row")).to_have_value("")
    assert downloaded(page) == b"name,output\nAda King,King\nBo Ek,Ek\nCy Ode,Ode\n"
    act(accept=True)
    expect(page.locator("tr.example")).to_have_count(0)


def test_closing_the_tab_is_asked_about_until_the_table_is_downloaded(page):
    paste(page, PEOPLE)
    output(page, 2).fill("King")
    answer_next_dialog(page, accept=False)
    with page.expect_event("dialog") as dialog:
        page.close(run_before_unload=True)
    assert dialog.value.type == "beforeunload"
    downloaded(page)
    answer_next_dialog(page, accept=False)
    with page.expect_event("close"):
        page.close(run_before_unload=True)


def test_the_server_keeps_nothing_when_the_tab_closes_in_mid_search(blank_page, embedded):
    page, api = blank_page, embedded.serve()

    def stored():
        with closing(sqlite3.connect(embedded.folder / "synthmill.db")) as database:
            tables = "jobs", "tasks", "results"
            return [database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables]

    page.goto(api.link)
    paste(page, PEOPLE)
    output(page, 2).fill("King")
    expect(output(page, 3)).to_have_value("Ek")
    eventually(lambda: stored() == [0, 0, 0])
    # A search process that is suspended can't answer before the tab has closed.
    for process in api.children(recursive=True):
        process.suspend()
    try:
        output(page, 2).fill("Ada")
        eventually(lambda: stored() == [1, 1, 0])
        page.close()
        eventually(lambda: stored() == [0, 0, 0])
    finally:
        for process in api.children(recursive=True):
            process.resume()
