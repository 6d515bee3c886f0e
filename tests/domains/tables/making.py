"""Tables written as lines of cells, and tasks on them."""

import json

import synthmill


def table(text):
    """Rows end with `|` and cells with a space. A cell is JSON if it can be, and `-` is null."""
    names, *rows = (line.split() for line in text.split("|"))
    return {"columns": names, "rows": [list(map(cell, row)) for row in rows]}


def cell(text):
    try:
        return None if text == "-" else json.loads(text)
    except ValueError:
        return text.replace("~", " ")


def solve(given, output, **fields):
    """`given` is one table, or a dict of them."""
    named = given if isinstance(given, dict) else {"t": given}
    example = {"inputs": list(map(table, named.values())), "output": table(output)}
    task = {"examples": [example], "columns": list(named), "timeout": 120}
    return synthmill.solve_task(task | fields)


def steps(result):
    assert result["programs"], result
    return result["programs"][0]["text"].splitlines()[1:]
