import socket

import pytest

import synthmill
from tests.services.coincidence import ROOTS


@pytest.mark.parametrize(
    "examples",
    [
        {"Ada Lovelace": "Lovelace"},
        [("Ada Lovelace", "Lovelace")],
        [["Ada Lovelace", "Lovelace"]],
        [(("Ada Lovelace",), "Lovelace")],
        [{"inputs": ["Ada Lovelace"], "output": "Lovelace"}],
        zip(["Ada Lovelace"], ["Lovelace"], strict=True),
    ],
)
def test_examples_come_in_any_usual_form(examples):
    program = synthmill.solve(examples)
    assert (str(program), program("Alan Turing")) == ("match(x, word, -1)", "Turing")


def test_no_program_carries_the_result():
    with pytest.raises(synthmill.NoProgram, match=r"conflict: examples\[0\]") as caught:
        synthmill.solve([("a", "b"), ("a", "c")])
    assert caught.value.result["suspects"] == [0, 1]


def test_an_unconvincing_program_is_returned_only_if_it_is_accepted():
    with pytest.raises(synthmill.NoProgram, match=r"unconvincing: .*accept=True") as caught:
        synthmill.solve(ROOTS)
    program = synthmill.solve(ROOTS, accept=True)
    assert str(program) == caught.value.result["programs"][0]["text"]
    assert program.apply(list(ROOTS)) == list(ROOTS.values())


@pytest.mark.parametrize(
    ("examples", "options", "cause"),
    [
        (["ab"], {}, "must be an .input, output. pair"),
        ({"a": object()}, {}, "JSON values"),
        ({"a": "a"}, {"inputs": "abc"}, "list of rows"),
        ({"a": "a"}, {"time_out": 1}, "unknown field `time_out`"),
        ({}, {}, "examples"),
    ],
)
def test_bad_input_is_refused(examples, options, cause):
    with pytest.raises(synthmill.InvalidTask, match=cause):
        synthmill.solve(examples, **options)


@pytest.mark.parametrize("task", [7, None, "text", [("domain", "text")]])
def test_a_task_that_is_no_dict_is_refused_before_anything_is_sent(task):
    with pytest.raises(synthmill.InvalidTask, match="a task must be a dict"):
        synthmill.solve_task(task)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        synthmill.Client(f"http://127.0.0.1:{listener.getsockname()[1]}", "key") as client,
        pytest.raises(synthmill.InvalidTask, match="task 2: a task must be a dict"),
    ):
        client.submit([{}, task])
