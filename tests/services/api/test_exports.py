"""What the export route saves of a user's table, and what it refuses."""

import json
import os

import psutil
import pytest

import synthmill
from deploy.local.servers import eventually
from synthmill.domains.text.export.python import loaded
from synthmill.search.program.language import Example
from synthmill.services.api import isolation
from synthmill.services.api.routes.exports import Export, export_program

UPPER = {"is": "call", "operator": "upper", "args": [{"is": "input", "index": 0}]}


def program(body):
    columns = [{"name": "city", "type": "string"}]
    return {"version": 1, "domain": "text", "columns": columns, "body": body}


def followed_by(text):
    return program(
        {"is": "call", "operator": "concat", "args": [UPPER, {"is": "const", "value": text}]}
    )


def test_the_saved_form_has_the_traits_of_the_rows():
    args = [UPPER, {"is": "const", "value": "-"}, {"is": "const", "value": 1}]
    body = {"is": "call", "operator": "split", "args": args}
    saved = export_program(Export(program(body), "json", inputs=[["a-b"], ["cd-e"]]))
    traits = synthmill.load(json.loads(saved.text)).origin.traits
    assert [1] in [own.get("delimiters") for own in traits.values()]


def test_examples_are_saved_only_on_request():
    rows = {"examples": [Example(("Oslo",), "OSLO")], "inputs": [["Lima"]]}
    plain = export_program(Export(program(UPPER), "json", "loud", **rows))
    assert ("oslo" in plain.text.lower(), plain.note) == (False, None)
    asked = export_program(Export(program(UPPER), "json", "loud", **rows, save_examples=True))
    assert json.loads(asked.text)["examples"] == [{"inputs": ["Oslo"], "output": "OSLO"}]


@pytest.mark.parametrize("to", ["json", "python", "duckdb"])
def test_a_program_that_holds_values_says_so(to):
    assert "Norway" in export_program(Export(followed_by(", Norway"), to)).note
    assert export_program(Export(followed_by(", "), to)).note is None


@pytest.mark.parametrize("to", ["words", "json", "python", "duckdb"])
def test_a_long_program_is_refused_before_it_is_read(to):
    with pytest.raises(ValueError, match="up to 500,000 bytes"):
        export_program(Export(followed_by("a" * 500_000), to))


def process_of_a_call():
    return psutil.Process(int(isolation.call_isolated(os.readlink, "/proc/self", "it", True)))


def test_calls_share_a_process_until_it_fails_or_has_been_idle(monkeypatch):
    first = process_of_a_call()
    assert int(isolation.call_isolated(os.readlink, "/proc/self", "it")) != first.pid
    assert process_of_a_call() == first
    with pytest.raises(ValueError, match="it crashed"):
        isolation.call_isolated(os._exit, 1, "it", may_share=True)
    (killed := process_of_a_call()).kill()
    eventually(lambda: killed.status() == psutil.STATUS_ZOMBIE)
    last = process_of_a_call()
    assert len({first, killed, last}) == 3
    monkeypatch.setattr(isolation, "IDLE_SECONDS", 0)
    isolation.call_isolated(abs, 1, "it", may_share=True)
    eventually(lambda: not last.is_running())


def test_a_recipe_is_described_saved_and_exported():
    loud = export_program(Export(program(UPPER), "json", "loud", inputs=[["Lima"]]))
    sign = followed_by(" ahead") | {
        "columns": [{"name": "loud", "type": "string"}],
        "output": "sign",
    }
    recipe = {"version": 1, "domain": "text", "steps": [json.loads(loud.text), sign]}
    words = export_program(Export(recipe, "words")).text.splitlines()
    assert [line.partition(": ")[0] for line in words] == ["loud", "sign"]
    saved = export_program(Export(recipe, "json"))
    assert list(synthmill.load(json.loads(saved.text)).programs) == ["loud", "sign"]
    assert '" ahead"' in saved.note
    code = export_program(Export(recipe, "python")).text
    assert loaded(code)("Oslo") == {"loud": "OSLO", "sign": "OSLO ahead"}
    with pytest.raises(ValueError, match="a recipe takes only"):
        export_program(Export(recipe, "python", inputs=[["Lima"]]))
