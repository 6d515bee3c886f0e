"""The limits that keep the source easy to read. `lint-imports` checks the order of its layers."""

import re
import subprocess
import sys
from collections import Counter
from dataclasses import fields
from graphlib import TopologicalSorter
from pathlib import PurePath

import grimp
import pytest

from synthmill import Domain
from tests.helpers import ROOT

SOURCE = [path.name for path in (ROOT / "src/synthmill").iterdir() if path.is_symlink()]
LIST_DOMAINS = """
import sys, synthmill
{}
print(*{{name.split(".")[2] for name in sys.modules if name.startswith("synthmill.domains.")}})
"""


def test_no_modules_import_each_other_in_a_cycle():
    """Imports inside functions and those for type checking count too."""
    graph = grimp.build_graph("synthmill", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "synthmill.search.core.instance" in imports["synthmill.search.core.domain"]
    TopologicalSorter(imports).prepare()  # Its CycleError lists the modules of a cycle.


def test_no_source_folder_has_more_than_15_files():
    files = [path for top in SOURCE for path in (ROOT / top).rglob("*") if path.is_file()]
    folders = Counter(PurePath(path.parent).relative_to(ROOT) for path in files)
    assert folders[PurePath("search/core")] > 0
    crowded = {str(f): n for f, n in folders.items() if n > 15 and f.name != "__pycache__"}
    assert crowded == {}


def test_a_domain_has_at_most_12_fields():
    assert len(fields(Domain)) <= 12


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("", set()),
        ("synthmill.solve({'a b': 'b'}, timeout=120)", {"text"}),
        ("synthmill.export(synthmill.solve({'a b': 'b'}, timeout=120), 'python')", {"text"}),
    ],
    ids=["import", "solve", "export"],
)
def test_only_the_domain_that_is_used_is_imported(code, expected):
    script = LIST_DOMAINS.format(code)
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert imported - {"saved"} == expected  # That module is no domain. It holds `synthmill.load`.


def test_the_reading_list_has_at_most_1600_lines():
    page = (ROOT / "docs/explanation/engine.md").read_text()
    paths = re.findall(r"^\d+\. `(\S+\.py)`", page.partition("## What to read")[2], re.MULTILINE)
    assert "search/core/best_first.py" in paths
    assert sum((ROOT / path).read_text().count("\n") for path in paths) <= 1600
