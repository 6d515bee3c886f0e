import signal
from typing import NamedTuple

import pytest
from typer.testing import CliRunner

from synthmill.services.cli import app


class Done(NamedTuple):
    status: int
    output: bytes | None
    said: str


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs it in this process, in the test's folder, with the output in the file `out`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for name in "MODELS", "POLICY_URL", "POLICY_PATIENCE", "POLICY_ROUTING":  # To be put back.
        monkeypatch.setenv(f"SYNTHMILL_{name}", "")

    def command(*arguments, answers=None, output=("-o", "out")):
        out = tmp_path / "out"
        out.unlink(missing_ok=True)
        done = CliRunner().invoke(app, [*arguments, *output], answers, catch_exceptions=False)
        assert not list(tmp_path.glob(".*partial"))
        return Done(done.exit_code, out.read_bytes() if out.exists() else None, done.stderr)

    return command


@pytest.fixture
def fill(command, tmp_path):
    def fill(content, *flags, name="in.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return command("fill", name, *flags, **options)

    return fill
