"""The command for SyGuS files. It imports their domain only when called."""

from pathlib import Path
from typing import Annotated

import typer

from synthmill.search.core.task import Stop, Timeout, Work
from synthmill.search.pipeline.defaults import Defaults
from synthmill.services.cli.flags import (
    Disable,
    MaxWork,
    check,
    exit_quickly,
    notify,
    refuse,
    setting,
)
from synthmill.services.cli.models import LibraryFolder, Models, choose_networks, read_library
from synthmill.services.files.messages import name_examples, numbered
from synthmill.services.files.task_file import STANDARD_STREAM, open_tasks
from synthmill.services.python.library import solve_task

app = typer.Typer()
_DEFAULT = Defaults()


@app.command()
def sygus(
    problem: Annotated[Path, typer.Argument(help="A SyGuS file, or - for stdin.")],
    timeout: Annotated[
        float | None,
        setting("timeout", "Seconds for the search.", show_default="5, or ample with --max-work"),
    ] = None,
    max_work: MaxWork = None,
    stop: Annotated[
        str, setting("stop", "first, improve, or optimal for a smallest term.")
    ] = "improve",
    memory: Annotated[int, setting("memory", "Megabytes for the search.", min=1)] = _DEFAULT.memory,
    sketch: Annotated[
        str | None, typer.Option(help="The answer's body, with ?? for holes.")
    ] = None,
    policy: Annotated[
        str | None,
        setting(
            "policy", "grammar for a learned PCFG, or none.", show_default="a library's network"
        ),
    ] = None,
    disable: Disable = None,
    library: LibraryFolder = None,
    models: Models = None,
) -> None:
    """Solve a SyGuS problem, and print its define-fun."""
    from synthmill.domains.sygus.parsing.reader import Reader
    from synthmill.domains.sygus.parsing.syntax import MAX_CHARACTERS

    exit_quickly()
    check("timeout", timeout, Timeout | None)
    check("max_work", max_work, Work | None)
    check("stop", stop, Stop)
    choose_networks(models)
    learned = read_library(library, "sygus", stop, policy)
    name = "standard input" if problem == STANDARD_STREAM else problem
    try:
        with open_tasks(problem) as file:
            source = file.read(MAX_CHARACTERS + 1)
        source.encode()
    except UnicodeError:
        refuse(f"{name} is not UTF-8: save it as UTF-8")
    except OSError as error:
        refuse(str(error))
    task = {"domain": "sygus", "source": source, "timeout": timeout, "stop": stop}
    more = {"sketch": sketch, "policy": policy, "max_work": max_work, "disable": disable}
    result = solve_task(task | more, memory=memory, library=learned)
    if result["status"] == "invalid":
        refuse(f"{name}: {result['message']}")
    if result["status"] != "solved":
        message = name_examples(
            result["message"],
            lambda at: numbered("line", map(Reader(source).example_lines.__getitem__, at)),
        )
        notify(f"{result['status']}: {message}")
        raise typer.Exit(1)
    best, seconds = result["programs"][0], result["stats"]["seconds"]
    print(best["text"])
    size = f"size {best['cost']}{', the least there is' * result['optimal']}"
    claim = "proved for all inputs" if result["proved"] else "fits the examples"
    notify(f"{size}, {claim}, in {seconds:.2f} s")
