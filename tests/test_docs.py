import doctest
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import synthmill
from synthmill.services.python import filling, library, reshaping
from tests.helpers import ROOT
from tests.plug_ins import on_path, write_conversions, write_plug_ins

PAGES = {
    str(path.relative_to(ROOT)): path
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]
}


def pages_with(marker):
    return sorted(name for name, path in PAGES.items() if marker in path.read_text("utf-8"))


def without_code_blocks(path):
    return re.sub(r"^```.*?^```", "", path.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def exists(folder, link):
    """Whether a relative link leads to a file, and to a heading if it has an anchor."""
    name, _, anchor = link.partition("#")
    path = folder / name
    if not (anchor and path.exists()):
        return path.exists()
    headings = re.findall(r"^#+ (.*)", without_code_blocks(path), re.MULTILINE)
    # This is how GitHub makes an anchor of a heading.
    return anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("name", sorted(PAGES))
def test_every_relative_link_leads_somewhere(name):
    page = PAGES[name]
    prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose)
    links = [page.name + link if link.startswith("#") else link for link in links]
    assert [link for link in links if not exists(page.parent, link)] == []


def test_the_pages_that_messages_and_alerts_name_exist():
    sources = [*(ROOT / "src").glob("synthmill/*/"), ROOT / "helm", ROOT / "deploy"]
    links = {
        link
        for folder in sources
        for path in folder.rglob("*")
        if path.suffix in (".py", ".yaml", ".txt", ".js")
        for link in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))
    }
    assert {"docs/how-to/operations.md", "docs/how-to/alerts.md#synthmillapidown"} <= links
    assert [link for link in links if not exists(ROOT, link)] == []


@pytest.mark.usefixtures("own_conversions")
@pytest.mark.parametrize("name", pages_with(">>>"))
def test_the_python_examples_give_what_they_show(name):
    assert doctest.testfile(str(PAGES[name]), module_relative=False, encoding="utf-8").failed == 0


def test_the_docstrings_give_what_they_show():
    assert doctest.testmod(library) == doctest.testmod(reshaping) == (0, 2)
    assert doctest.testmod(filling) == (0, 4)


@pytest.mark.parametrize("name", pages_with("```json"))
def test_the_example_tasks_are_solved(name):
    (line,) = re.findall(r"```json\n(.*)\n", PAGES[name].read_text("utf-8"))
    assert synthmill.solve_task(json.loads(line))["status"] == "solved"


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "docs/tutorials/clean-a-column.md",
        "docs/tutorials/your-own-language.md",
        "docs/tutorials/reshape-a-table.md",
        "docs/how-to/add-a-conversion.md",
        "docs/how-to/reference-tables.md",
        "docs/how-to/run-experiments.md",
    ],
)
def test_the_commands_print_what_they_show(name, tmp_path):
    blocks = "".join(re.findall(r"```console\n(.*?)```", PAGES[name].read_text("utf-8"), re.DOTALL))
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]
    assert steps
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    write_plug_ins(tmp_path, {"units": (ROOT / "examples/units/units.py").read_text()})
    write_conversions(tmp_path, {"barcodes": (ROOT / "examples/barcodes/barcodes.py").read_text()})
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = os.environ | on_path(tmp_path) | {"PATH": path, "SYNTHMILL_TIMEOUT": "120"}
    for command, shown in steps:
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=variables, capture_output=True, encoding="utf-8"
        )
        assert (done.returncode, done.stdout) == (0, shown), f"{command}\n{done.stderr}"
