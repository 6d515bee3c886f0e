"""Installs plug-ins into a folder, which a test then puts on a command's import path."""

import os
import shutil
import subprocess
import sys
from tempfile import TemporaryDirectory


def install(package, site):
    """Builds a copy, since a build leaves files in the package's folder."""
    with TemporaryDirectory() as folder:
        source = shutil.copytree(package, f"{folder}/source")
        offline = "--no-deps", "--no-index", "--no-build-isolation"
        pip = sys.executable, "-m", "pip", "install", *offline, "--target", site, source
        subprocess.run(pip, check=True)


def write_plug_ins(site, modules, more_points=()):
    """Each module has an entry point to its attribute of the same name."""
    points = [*(f"{name} = {name}:{name}" for name in modules), *more_points]
    _write(site, "languages", modules, points)


def write_conversions(site, modules):
    _write(site, "conversions", modules, [f"{name} = {name}" for name in modules])


def _write(site, group, modules, points):
    for name, code in modules.items():
        (site / f"{name}.py").write_text(code)
    (record := site / f"{group}-1.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {group}\nVersion: 1\n")
    (record / "entry_points.txt").write_text("\n".join([f"[synthmill.{group}]", *points]))


def on_path(site):
    """The variables under which a command finds what is installed there."""
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))}
