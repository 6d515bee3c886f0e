"""Choosing a table and a column, and filling it."""

import io
import json

import openpyxl
import pytest
from playwright.sync_api import expect

from synthmill import load
from tests.services import coincidence
from tests.services.page.steps import (
    choose,
    click,
    downloaded,
    exported,
    output,
    paste,
    settle,
    shown,
    upload,
    workbook,
)

GAPS = "email,user\nada@x.org,ada\nbo@x.org,\ncy@x.org,cy\ndi@x.org,\n"


def test_from_the_keyboard_a_column_fills_and_an_alternative_is_taken(page):
    page.get_by_label("Paste rows").focus()
    page.keyboard.insert_text("n\n542\n1210\n1290\n777")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(output(page, 2)).to_be_focused()
    page.keyboard.type("500")
    expect(output(page, 4)).to_have_value("1300")
    expect(page.locator("tr.doubt").filter(has_text="1290")).to_be_visible()
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#row-actions")).to_contain_text("Use “1200”")
    for name in "It is right", "Use “1500”":
        page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_have_text(name)
    page.keyboard.press("Enter")
    expect(output(page, 5)).to_have_value("1000")
    expect(output(page, 4)).to_be_focused()
    assert downloaded(page) == b"n,output\n542,500\n1210,1000\n1290,1500\n777,1000"


def test_one_row_of_a_kind_is_asked_about_and_the_others_are_marked(page):
    long = "".join(f"Ann {middle} Lee,\n" for middle in ("Bea", "Cia", "Dee"))
    paste(page, "name,part\nAda King,King\nBo Ek,Ek\n" + long)
    choose(page, "part")
    expect(page.locator("#status")).to_contain_text("needs a check. It covers 3 rows.")
    expect(page.locator("#status")).to_contain_text("The chance that every row is right is")
    expect(page.locator("tr.similar")).to_have_count(2)
    expect(page.locator("#question-list")).to_contain_text("settles 3 rows")
    for _ in range(2):
        click(page, "Next row to check")
        expect(page.locator("tr.doubt textarea")).to_be_focused()
    expect(page.locator("#row-note")).to_contain_text("Your answer settles 3 rows.")


def test_an_unconvincing_program_fills_nothing_until_it_is_accepted(page):
    paste(page, coincidence.table())
    choose(page, "side")
    expect(page.locator("#status")).to_contain_text("Not filled: ")
    expect(page.locator("tr.doubt")).to_have_count(1)
    expect(page.get_by_role("button", name="Save the program")).to_be_disabled()
    assert downloaded(page).decode() == coincidence.table()
    click(page, "Fill it anyway")
    expect(page.locator("#status")).to_contain_text("Warning: ")
    expect(page.get_by_role("button", name="Save the program")).to_be_enabled()
    expect(page.get_by_role("button", name="Fill it anyway")).to_be_hidden()
    assert downloaded(page).decode() != coincidence.table()


def test_the_program_is_shown_saved_and_exported(page):
    paste(page, "id\tname\tlast\n1\tAda King\tKing\n2\tBo van Ek\tEk\n3\tCy Ode\t\n")
    click(page, "Fill “last”")
    expect(page.locator("#words")).to_have_text("The last word in [name].")
    expect(page.locator("#code")).to_have_text("match(name, word, -1)")
    saved = json.loads(downloaded(page, "Save the program"))
    assert (load(saved)("Di Orr"), saved["output"]) == ("Orr", "last")
    assert "King" not in str(saved)
    expect(page.locator("#download-note")).to_be_hidden()
    click(page, "Export as code")
    assert "def transform(name: str" in exported(page, "Python")
    assert '.alias("last")' in (text := exported(page, "Polars"))
    assert downloaded(page, "Download it").decode() == text
    # A server on plain HTTP gives the page no `navigator.clipboard`.
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("window.own = navigator.clipboard; delete Navigator.prototype.clipboard")
    click(page, "Copy")
    assert page.evaluate("own.readText()") == text


def test_a_suspect_example_is_pointed_out_and_mended(page):
    paste(page, "name,last\nAda King,King\nBo Smith,Smiht\nCy Young,Young\nDi Ross,Ross\nEd Orr,\n")
    choose(page, "last")
    expect(page.locator("#status")).to_contain_text('Row 3 has "Smiht"')
    expect(page.get_by_role("button", name="Save the program")).to_be_disabled()
    expect(page.locator("tr.suspect textarea")).to_have_value("Smiht")
    click(page, "Row 3")
    click(page, "Use “Smith”")
    expect(output(page, 6)).to_have_value("Orr")
    assert b"Bo Smith,Smith\n" in downloaded(page)


def test_an_uploaded_workbook_comes_back_as_one_and_its_text_stays_text(page):
    markup, numbered = "<img src=x onerror=alert(1)>", [(f"k:{n}",) for n in range(60)]
    upload(page, "in.xlsx", workbook((markup, "out"), ("k:a b", "a b"), *numbered, [f"k:{markup}"]))
    choose(page, "out")
    expect(output(page, 3)).to_have_value("0")
    output(page, 3).press("Control+ArrowDown")
    expect(output(page, 63)).to_have_value(markup)
    expect(page.locator("#words")).to_contain_text(markup)
    assert page.locator("img").count() == 0
    assert openpyxl.load_workbook(io.BytesIO(downloaded(page))).active["B63"].value == markup


def test_typing_outlasts_a_look_at_another_column_and_line_breaks_show(page):
    paste(page, 'n,o\n"a\nb",\n"c\nd",\n')
    output(page, 2).fill("A\nB")
    for column in "n", "o":
        choose(page, column)
    expect(output(page, 3)).to_have_value("C\nD")


def test_the_last_fill_stays_when_the_server_is_gone_until_it_is_tried_again(page):
    paste(page, "name,part\nAda King,Ada\nBo Ek,\n")
    choose(page, "part")
    expect(output(page, 3)).to_have_value("Bo")
    page.route("**/v1/solve?*", lambda route: route.abort())
    output(page, 2).fill("King")
    expect(page.locator("#error")).to_contain_text("can't be reached")
    expect(page.locator("#error")).to_be_in_viewport()
    expect(page.locator("#status")).to_contain_text("from the last program that fitted")
    assert shown(page)["part"] == ["King", "Bo"]
    page.unroute("**/v1/solve?*")
    click(page, "Try again")
    assert shown(page)["part"] == ["King", "Ek"]
    expect(page.locator("#error")).to_be_hidden()


def test_on_a_narrow_screen_the_outputs_are_in_view(page):
    page.set_viewport_size({"width": 340, "height": 640})
    page.get_by_role("button", name="Try a sample").click()
    output(page, 2).fill("Lovelace (2024)")
    expect(output(page, 3)).to_have_value("Turing (2023)")
    expect(output(page, 3)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_program_that_holds_users_values_says_so_when_it_leaves(page):
    paste(page, "code,city\nA,Oslo\nB,Lima\nC,Bern\n" + "A,\nB,\nC,\n" * 4)
    choose(page, "city")
    expect(page.locator("#code")).to_contain_text("lookup")
    assert b"Oslo" in downloaded(page, "Save the program")
    expect(page.locator("#download-note")).to_contain_text("values")
    click(page, "Export as code")
    assert "Oslo" in exported(page, "Python")
    expect(page.locator("#export-note")).to_contain_text("values")


def test_a_column_with_blanks_is_filled_only_when_it_is_chosen(page):
    paste(page, GAPS)
    assert shown(page)["user"] == ["ada", "", "cy", ""]
    output(page, 2).fill("@x.org")
    expect(output(page, 3)).to_have_value("@x.org")
    assert downloaded(page).splitlines()[2] == b"bo@x.org,,@x.org"
    choose(page, "user")
    assert shown(page)["user"] == ["ada", "bo", "cy", "di"]
    for button, second in ("Undo", ""), ("Redo", "bo"), ("Reset", ""), ("Undo", "bo"):
        click(page, button)
        assert shown(page)["user"][1] == second


def test_a_column_that_the_arrow_keys_pass_stays_as_it_was(page):
    paste(page, GAPS)
    page.get_by_label("Column to fill").focus()
    page.keyboard.press("ArrowUp")
    expect(output(page, 3)).to_have_value("bo")
    page.keyboard.press("ArrowUp")
    expect(output(page, 3)).to_have_value("bo@x.org")
    assert downloaded(page) == GAPS.encode()


def test_a_column_that_was_only_looked_at_is_still_an_input(page):
    paste(page, "name,loud\nada,ADA\nbo,BO\n")
    for column, code in ("name", "lower(loud)"), ("loud", "upper(name)"):
        choose(page, column)
        expect(page.locator("#code")).to_have_text(code)


def test_a_column_may_read_a_filled_one_but_not_one_that_was_filled_from_it(page):
    paste(page, "name,last,loud\nAda King,King,\nBo Ek,,\n")
    choose(page, "last")
    expect(output(page, 3)).to_have_value("Ek")
    choose(page, "loud")
    output(page, 2).fill("KING")
    expect(page.locator("#code")).to_have_text("upper(last)")
    choose(page, "last")
    with page.expect_request("**/v1/solve?*") as request:
        output(page, 3).fill("Ek")
    assert request.value.post_data_json["columns"] == ["name"]
    assert shown(page)["loud"] == ["KING", "EK"]


def test_a_cleared_cell_stays_empty_until_it_is_handed_back(page):
    paste(page, "name,last\nAda King,King\nBo Ek,wrong\nCy Ode,\nSum total,\n")
    choose(page, "last")
    output(page, 3).fill("")
    expect(output(page, 5)).to_have_value("total")
    output(page, 5).fill("")
    output(page, 2).focus()
    assert shown(page)["last"] == ["King", "", "Ode", ""]
    output(page, 3).focus()
    click(page, "Fill it")
    assert shown(page)["last"] == ["King", "Ek", "Ode", ""]


def test_the_setting_that_a_message_names_settles_a_file_and_goes_with_it(page):
    text = "name,last\nZoë Émile,Émile\nBo Åk,\n"
    upload(page, "old.csv", text.encode("cp1252"))
    expect(page.locator("#error")).to_contain_text("“Encoding”")
    page.get_by_label("Encoding").fill("cp1252")
    click(page, "Read again")
    choose(page, "last")
    expect(output(page, 3)).to_have_value("Åk")
    upload(page, "new.csv", text.replace("Bo", "Bö").encode())
    expect(page.locator("#source .title")).to_contain_text("new.csv")
    assert shown(page)["name"] == ["Zoë Émile", "Bö Åk"]
    expect(page.get_by_label("Encoding")).to_have_value("")


def test_a_database_dump_is_read_with_its_backslashes_and_null_markers(page):
    upload(page, "dump.csv", b'name,last\n"Ada \\"A\\" King",King\nBo Ek,NULL\n')
    expect(page.locator("#error")).to_contain_text("tick “Backslash escapes”")
    page.get_by_label("Backslash escapes").check()
    page.get_by_label("Counts as empty").fill("n/a\nNULL")
    click(page, "Read again")
    choose(page, "last")
    assert shown(page) == {"name": ['Ada "A" King', "Bo Ek"], "last": ["King", "Ek"]}
    assert downloaded(page).endswith(b"Bo Ek,Ek\n")


def test_cells_that_say_null_are_filled_at_the_users_word(page):
    paste(page, "name,last\nAda King,King\nBo Ek,NULL\n")
    click(page, "Fill “last”")
    assert shown(page)["last"] == ["King", "NULL"]
    click(page, "Fill the cells that say NULL")
    assert downloaded(page) == b"name,last\nAda King,King\nBo Ek,Ek\n"


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("name\nKing, Ada\nEk, Bo\n", {"name": ["King, Ada", "Ek, Bo"]}),
        ("Last, First\nKing, Ada\nEk, Bo", {"Last, First": ["King, Ada", "Ek, Bo"]}),
        ("sum\r\n1,200\r\n3;4\r\n", {"sum": ["1,200", "3;4"]}),
        ("a\tb\nx,y,z\t1\nu,v,w\t2\n", {"a": ["x,y,z", "u,v,w"]}),
        ("a;b\n1,5;2\n2,5;3\n", {"a": ["1,5", "2,5"]}),
    ],
)
def test_pasted_commas_part_columns_only_in_what_looks_like_csv(page, text, first):
    paste(page, text)
    assert first.items() <= shown(page).items()


def test_a_workbook_with_several_tables_asks_for_its_sheet_in_the_pages_words(page):
    sheets = {name: [("code", "n"), (f"{name}-1", 1), (f"{name}-2", 2)] for name in ("May", "June")}
    upload(page, "in.xlsx", workbook(**sheets))
    expect(page.locator("#error")).to_contain_text("Choose one under “Sheet”")
    for name in sheets:
        page.get_by_role("combobox", name="Sheet").select_option(name)
        expect(page.locator("#grid")).to_contain_text(f"{name}-2")
    page.reload()
    assert shown(page)["code"] == ["June-1", "June-2"]
    expect(page.get_by_role("combobox", name="Sheet")).to_have_value("June")


def test_a_long_table_scrolls_with_few_rows_in_the_document_and_the_status_in_view(page):
    upload(page, "long.csv", b"id\n" + b"".join(b"k-%d\n" % n for n in range(5000)))
    output(page, 2).fill("0")
    page.locator("#scroller").hover()
    page.mouse.wheel(0, 10**6)
    expect(output(page, 5001)).to_have_value("4999")
    for part in output(page, 5001), page.locator("#status"), page.locator("#grid thead"):
        expect(part).to_be_in_viewport()
    assert page.locator("#grid tr").count() < 100
    expect(output(page, 2)).to_be_focused()
    page.keyboard.press("Enter")
    expect(output(page, 3)).to_be_in_viewport(ratio=1)


def test_pasted_log_lines_are_read_whole_with_no_header(page):
    paste(page, 'GET /a, "x" 200\nPUT /b 404\nGET /c 500\n')
    page.locator("#source .title").click()
    page.get_by_text("How to read it").click()
    page.get_by_label("Each line is one cell").check()
    click(page, "Read again")
    output(page, 1).fill("200")
    assert downloaded(page).splitlines()[2:] == [b"PUT /b 404,404", b"GET /c 500,500"]


def test_typing_in_a_column_that_was_looked_at_makes_no_circle_of_columns(page):
    paste(page, "id,name,loud\n1,ada,ADA\n2,bo,BO\n3,cy,CY\n")
    choose(page, "loud")
    expect(page.locator("#code")).to_have_text("upper(name)")
    choose(page, "name")
    output(page, 2).fill("ada")
    expect(page.locator("#code")).to_have_text("lower(loud)")
    settle(page)
    choose(page, "loud")
    with page.expect_request("**/v1/solve?*") as request:
        output(page, 2).fill("ADA")
    assert request.value.post_data_json["columns"] == ["id"]
    expect(page.locator("#steps button")).to_have_text(["loud", "name"])


def test_undo_gives_a_column_its_input_back_though_that_has_come_to_read_it(page):
    paste(page, "name,loud\nada,ADA\nbo,BO\ncy,CY\n")
    for column, text in ("loud", "ADA"), ("name", "ada"):
        choose(page, column)
        output(page, 2).fill(text)
        settle(page)
    choose(page, "loud")
    click(page, "Reset")
    choose(page, "name")
    expect(page.locator("#code")).to_have_text("lower(loud)")
    click(page, "Undo")
    expect(page.locator("#code")).to_have_text("upper(name)")
    settle(page)
    expect(page.locator("#steps li")).to_have_text(["nameno program", "loudfrom name"])
