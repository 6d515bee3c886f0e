"""Installs the project as users do, into an empty environment, and runs it outside the checkout."""

import shutil
import subprocess
import sys
import venv

import pytest

from deploy.local.commands import Deployment
from tests.helpers import ROOT, from_lines


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True, symlinks=True)
    return folder / "bin"


def wheel(source):
    run(sys.executable, "-m", "build", cwd=source)  # The wheel is built from the sdist.
    (built,) = (source / "dist").glob("*.whl")
    return built


def git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]:
        run("git", *identity, *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_runs_the_main_job(package, programs, tmp_path):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=ignored)
    run(programs / "pip", "uninstall", "--yes", "synthmill", cwd=tmp_path)
    run(programs / "pip", "install", package(source), cwd=tmp_path)
    shutil.rmtree(source)

    tasks = ROOT / "examples" / "tasks.jsonl"
    results = from_lines(run(programs / "synthmill", "solve", tasks, cwd=tmp_path))
    assert [result["status"] for result in results] == ["solved"] * 4
    assert any(result["settings"].get("model") for result in results)
    fill = "fill", ROOT / "examples" / "people.csv", "--save", "badge.json"
    assert "Turing, A. (2023)" in run(programs / "synthmill", *fill, cwd=tmp_path)
    export = "export", "badge.json", "--to", "python"
    assert "def transform(" in run(programs / "synthmill", *export, cwd=tmp_path)
    refused = subprocess.run([programs / "synthmill", "policies"], capture_output=True, text=True)
    assert (refused.returncode, "'.[policies]'" in refused.stderr) == (2, True)
    installed = {path.name for path in programs.parent.glob("lib/*/site-packages/*")}
    assert "synthmill" in installed
    assert not installed & {"search", "domains", "models", "store", "workers", "services", "tests"}
    assert not installed & {"celery", "psycopg", "redis", "torch", "ray"}
    assert list(programs.parent.glob("lib/*/site-packages/synthmill/workers/sharing/*.lua"))

    with Deployment(tmp_path, [programs / "synthmill"]) as deployment:
        api = deployment.serve()
        assert api.http.get("/web/main.js").is_success
        command = programs / "synthmill", "solve", tasks, "--server", api.url
        served = from_lines(run(*command, cwd=tmp_path))
    assert [result["programs"] for result in served] == [result["programs"] for result in results]
