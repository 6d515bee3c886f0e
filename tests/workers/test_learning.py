"""A search process that learns a library."""

import json
from contextlib import closing

import pytest

from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import PastTask
from synthmill.workers.pool.pool import Pool
from synthmill.workers.pool.process import Line, Source
from tests import steps


def result_of(pool, text, source):
    pool.waiting.append(Line(source, 0, 0, text))
    pool.hand_out()
    while not (done := pool.collect(1)):
        pass
    return done[0][1]


@pytest.mark.parametrize(
    ("files", "limits", "shown"),
    [(["hold"], {"max_timeout": 0.3}, "0.3 s"), (["hold", "grow"], {"memory": 100}, "100 MB")],
)
def test_learning_is_stopped_at_a_limit_with_its_process(
    files, limits, shown, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", steps.install(tmp_path)["PYTHONPATH"])
    text, batch = json.dumps(steps.steps_task(["up"])), Source(Defaults(timeout=100))
    with closing(Pool(1)) as pool:
        past = [PastTask(text.encode(), result_of(pool, text, batch).line.decode())]
        for name in files:
            (tmp_path / name).touch()
        learning = Source(Defaults(timeout=100, **limits), past=past)
        result = result_of(pool, '{"most_bytes": 1000}', learning)
        assert (result.status, result.library) == ("timeout", None)
        assert f"learning needs more than {shown}" in result.line.decode()
        (tmp_path / "hold").unlink()
        assert result_of(pool, text, batch).status == "solved"
    assert len(list(tmp_path.glob("imported-*"))) == 2


def test_learning_never_builds_on_the_library_of_an_earlier_job(tmp_path, monkeypatch):
    """A job has no library at hand if a later release stored it."""
    monkeypatch.setenv("PYTHONPATH", steps.install(tmp_path)["PYTHONPATH"])
    others, past = steps.motif_library("secret"), []
    with closing(Pool(1)) as pool:
        for text in map(json.dumps, steps.motif_tasks(12, 1)):
            batch = Source(Defaults(timeout=100, library=others.version), others)
            past.append(PastTask(text.encode(), result_of(pool, text, batch).line.decode()))
        learning = Source(Defaults(timeout=100, library="steps-0"), past=past)
        learned = result_of(pool, '{"most_bytes": 1000000}', learning).library
    assert learned.functions
    assert b"secret" not in learned.body
