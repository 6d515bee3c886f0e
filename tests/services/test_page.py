"""The web page, in a real Chromium, on a real server."""

import io
import json
from base64 import b64encode

import openpyxl
import pytest
from playwright.sync_api import expect

from deploy.local.commands import Deployment
from deploy.local.servers import eventually
from synthmill import load
from tests.browser import chromium
from tests.helpers import endless, small_tasks, task

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(need):
    need("chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("page")) as deployment:
        yield deployment.serve()


@pytest.fixture
def page(browser, api):
    """A script's error, or a request to anywhere else, fails the test."""
    faults, page = [], browser.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
    page.goto(api.url)
    yield page
    page.close()
    assert faults == []


def paste(page, text):
    page.get_by_label("Paste rows").fill(text)
    page.get_by_role("button", name="Use these rows").click()
    expect(page.locator("#grid textarea").first).to_be_visible()


def output(page, row):
    return page.get_by_label(f"Output for row {row}", exact=True)


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_bytes()


def test_from_the_keyboard_a_column_fills_and_an_alternative_is_taken(page, api):
    page.get_by_label("Paste rows").focus()
    page.keyboard.insert_text("n\n542\n1210\n1290\n777")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(output(page, 2)).to_be_focused()
    page.keyboard.type("500")
    expect(output(page, 4)).to_have_value("1300")
    expect(page.locator("tr.doubt").filter(has_text="1290")).to_contain_text("another program")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Use “1500”")
    page.keyboard.press("Enter")
    expect(output(page, 5)).to_have_value("1000")
    expect(output(page, 4)).to_be_focused()
    assert downloaded(page, "Download") == b"n,output\n542,500\n1210,1000\n1290,1500\n777,1000"
    eventually(lambda: not api.http.get("/v1/jobs?interactive=true").json()["jobs"])


def test_the_program_is_shown_saved_and_exported(page):
    paste(page, "id\tname\tlast\n1\tAda King\tKing\n2\tBo van Ek\tEk\n3\tCy Ode\t\n")
    expect(page.locator("#words")).to_have_text("The last word in [name].")
    expect(page.locator("#code")).to_have_text("match(name, word, -1)")
    saved = json.loads(downloaded(page, "Save it"))
    assert (load(saved)("Di Orr"), saved["output"], len(saved["examples"])) == ("Orr", "last", 2)
    assert b"def transform(name):" in downloaded(page, "As Python")
    assert b'"name"' in downloaded(page, "As DuckDB SQL")


def test_a_suspect_example_is_pointed_out_and_mended(page):
    paste(page, "name,last\nAda King,King\nBo Smith,Smiht\nCy Young,Young\nDi Ross,Ross\nEd Orr,\n")
    expect(page.locator("#status")).to_contain_text('row 3 has "Smiht"')
    expect(page.get_by_role("button", name="Download")).to_be_disabled()
    page.locator("tr.suspect").get_by_role("button", name="Use “Smith”").click()
    expect(output(page, 6)).to_have_value("Orr")
    assert b"Bo Smith,Smith\n" in downloaded(page, "Download")


def test_an_uploaded_workbook_comes_back_as_one_and_its_text_stays_text(page):
    book, markup = openpyxl.Workbook(), "<img src=x onerror=alert(1)>"
    for row in (
        (markup, "out"),
        ("k:a b", "a b"),
        *[(f"k:{n}", None) for n in range(60)],
        (f"k:{markup}",),
    ):
        book.active.append(row)
    book.save(sink := io.BytesIO())
    page.get_by_label("Or choose").set_input_files(
        {"name": "in.xlsx", "mimeType": "", "buffer": sink.getvalue()}
    )
    expect(output(page, 3)).to_have_value("0")
    page.get_by_role("button", name="Later rows").click()
    expect(output(page, 63)).to_have_value(markup)
    expect(page.locator("#words")).to_contain_text(markup)
    assert page.locator("img").count() == 0
    assert (
        openpyxl.load_workbook(io.BytesIO(downloaded(page, "Download"))).active["B63"].value
        == markup
    )


def test_an_ambiguous_file_is_settled_by_the_option_that_the_message_names(page):
    content = "name,last\nZoë Émile,Émile\nBo Åk,\n".encode("cp1252")
    page.get_by_label("Or choose").set_input_files(
        {"name": "in.csv", "mimeType": "", "buffer": content}
    )
    expect(page.locator("#error")).to_contain_text("“Encoding”")
    page.get_by_label("Encoding").fill("cp1252")
    page.get_by_role("button", name="Read again").click()
    expect(output(page, 3)).to_have_value("Åk")


def test_typing_outlasts_a_look_at_another_column_and_line_breaks_show(page):
    paste(page, 'n,o\n"a\nb",\n"c\nd",\n')
    output(page, 2).fill("A\nB")
    for column in "n", "o":
        page.get_by_label("Column to fill").select_option(column)
    expect(output(page, 3)).to_have_value("C\nD")


def test_no_old_answer_stays_when_the_server_is_gone(page):
    paste(page, "name,part\nAda King,Ada\nBo Ek,\n")
    expect(output(page, 3)).to_have_value("Bo")
    page.route("**/v1/solve", lambda route: route.abort())
    output(page, 2).fill("King")
    expect(page.locator("#error")).to_contain_text("can't be reached")
    expect(output(page, 3)).to_have_value("")


def test_on_a_narrow_screen_the_outputs_are_in_view(page):
    page.set_viewport_size({"width": 340, "height": 640})
    page.get_by_role("button", name="Try a sample").click()
    output(page, 2).fill("Lovelace (2024)")
    expect(output(page, 3)).to_have_value("Turing (2023)")
    expect(output(page, 3)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_jobs_show_their_progress_scores_plot_and_programs(page, api):
    tests = [{"inputs": ["c d"], "output": "d"}, {"inputs": ["e f"], "output": "?"}]
    tasks = [task(("a b", "b"), id="<i>one", tests=tests), *small_tasks(2), endless(timeout=100)]
    page.get_by_role("link", name="Jobs").click()
    job = api.client.submit(tasks)["id"]
    row = page.locator("#job-list tbody tr").first
    expect(row).to_contain_text("running3 of 4100.0%50.0%")
    row.get_by_role("link").click()
    expect(page.locator("#task-list tbody tr").first).to_contain_text("<i>onesolved")
    expect(page.locator("#task-list code").first).to_contain_text("(x, ")
    assert len(page.locator("#plot polyline").get_attribute("points").split()) == 2 + 2 * 3
    api.client.cancel(job)
    expect(row).to_contain_text("cancelled4 of 4")
    expect(page.locator("#plot-caption")).to_contain_text("3 of 4 tasks solved")


def test_it_asks_for_a_key_and_goes_on(page, embedded):
    api, key = embedded.serve(), embedded.run("keys", "create", "ada").stdout
    page.goto(api.url)
    page.get_by_role("button", name="Try a sample").click()
    for typed, cause in ("wrong", "needs an API key"), (key.strip(), "unknown or revoked"):
        expect(page.locator("#key-cause")).to_contain_text(cause)
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type(typed)
        page.keyboard.press("Enter")
    output(page, 2).fill("Lovelace")
    expect(output(page, 3)).to_have_value("Turing")
    assert key.strip() not in page.url + page.content()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a\n" + b"1\n" * 20_001, "20,000 rows"), (b"a," * 201, "200 columns"), (b"PAR1", "Parquet")],
    ids=["rows", "columns", "parquet"],
)
def test_a_table_past_the_pages_limits_is_refused(api, content, cause):
    answer = api.http.post("/v1/tables/read", json={"file": b64encode(content).decode()})
    assert (answer.status_code, cause in answer.json()["detail"]) == (422, True)
