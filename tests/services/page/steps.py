"""What a user does on the web page."""

import io

import openpyxl
from playwright.sync_api import expect

PEOPLE = "name\nAda King\nBo Ek\nCy Ode\n"


def click(page, name):
    page.get_by_role("button", name=name).click()


def field(page, label):
    """Each view has its own fields for choosing a table."""
    return page.locator("main > section:visible").get_by_label(label)


def paste(page, text):
    field(page, "Paste rows").fill(text)
    click(page, "Use these rows")
    expect(page.locator("#grid textarea").first).to_be_visible()


def upload(page, name, content):
    field(page, "Or choose").set_input_files({"name": name, "mimeType": "", "buffer": content})


def choose(page, column):
    if column == "A new column":
        click(page, "New column")
    else:
        page.get_by_label("Column to fill").select_option(label=column)


def output(page, row):
    return page.get_by_label(f"Output for row {row}", exact=True)


def settle(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def downloaded(page, button="Download the table"):
    if button == "Download the table":
        expect(page.locator("#grid")).to_be_visible()
    settle(page)
    with page.expect_download() as download:
        click(page, button)
    return download.value.path().read_bytes()


def exported(page, language, columns=None):
    """The text of the dialog for exports, which must be open."""
    page.get_by_label("Language").select_option(language)
    if columns:
        page.locator("#export").get_by_label("Columns").select_option(columns)
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    return page.get_by_label("The exported code").input_value()


def paste_cells(page, text):
    """Pastes into whatever has the focus, through the browser's clipboard."""
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+V")


def shown(page):
    """The grid's cells by column, once no search is under way."""
    expect(page.locator("#grid")).to_have_attribute("aria-busy", "false")
    rows = page.locator("#grid tr").evaluate_all(
        """rows => rows.map(row => [...row.cells].slice(1).map(
            cell => cell.querySelector("textarea")?.value ?? cell.textContent))"""
    )
    return {name: cells for name, *cells in zip(*rows, strict=True)}


def answer_next_dialog(page, accept):
    """Gives a list that gets the dialog when it has come."""
    seen = []

    def answer(dialog):
        seen.append(dialog)
        dialog.accept() if accept else dialog.dismiss()

    page.once("dialog", answer)
    return seen


def workbook(*rows, merged=None, **sheets):
    book = openpyxl.Workbook()
    for name, own in sheets.items():
        sheet = book.create_sheet(name)
        for row in own:
            sheet.append(row)
    for row in rows:
        book.active.append(row)
    if merged:
        book.active.merge_cells(merged)
    book.save(sink := io.BytesIO())
    return sink.getvalue()
