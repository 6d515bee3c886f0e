import json
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path

import msgspec

from deploy.local.commands import SYNTHMILL
from synthmill import solve_task
from synthmill.domains import DOMAINS
from synthmill.domains.functional import FUNCTIONAL
from synthmill.domains.intlists import INTLISTS
from synthmill.domains.text import TEXT
from synthmill.search.core import budget, clock
from synthmill.search.core.best_first import astar, branch_and_bound, search
from synthmill.search.core.budget import Budget
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.policy import Policy
from synthmill.search.core.solver import Run
from synthmill.search.core.space import Problem
from synthmill.search.core.task import Settings, Task
from synthmill.search.pipeline.settings import resolve
from synthmill.search.pipeline.solve import solve
from synthmill.workers.runs import start_run

ROOT = Path(__file__).parent.parent
LANGUAGES = {"text": TEXT, "intlists": INTLISTS, "functional": FUNCTIONAL}
STRATEGIES = {"astar": astar, "bnb": branch_and_bound}


def task(*pairs, **fields):
    """A task from (input, output) pairs. Several inputs go in a tuple."""
    rows = [(list(i) if isinstance(i, tuple) else [i], output) for i, output in pairs]
    return {"examples": [{"inputs": i, "output": output} for i, output in rows], **fields}


def on_lists(*pairs, **fields):
    return task(*pairs, domain="intlists", **fields)


def small_tasks(count):
    """Each has a row of a new shape, so its search also looks for other programs that fit."""
    return [task((f"a{n} b{n}", f"b{n}"), inputs=[[f"c b{n}"]]) for n in range(count)]


def endless(**fields):
    """A list task that runs until its timeout."""
    return on_lists(*(([n, 7, 1], n**3 % 97 + 100) for n in range(2, 9)), **fields)


def problem(inputs, outputs, **fields):
    return Problem(tuple(map(tuple, inputs)), tuple(outputs), Budget(120, 2048), **fields)


def space_of(language, problem):
    """The space that the language's default solver searches. A test's own language has its own."""
    if hasattr(language, "space"):
        return language.space(problem)
    solvers = DOMAINS[language.name].solvers
    # The default solver for text may leave some of its space out.
    solver = solvers["astar"] if language.name == "text" else next(iter(solvers.values()))
    return solver.space(language, problem)


def solve_with_parts(domain, asked, settings=None, **parts):
    """Solves a task with some parts of the run replaced, such as `policy` or `disabled`."""
    own = resolve(Settings(**settings or {}), domain)
    run = start_run(own) if domain.name in DOMAINS else Run.start(own)
    return solve(msgspec.convert(asked, Task), domain, replace(run, **parts))


def run_search(space, problem, strategy="astar", stop="optimal", policy=None):
    """The frontier that a search leaves, and why the search ended."""
    frontier = LocalFrontier(problem)
    policy = policy or Policy()
    return frontier, search(
        space, frontier, STRATEGIES.get(strategy, astar), policy, problem.budget, stop
    )


def best_costs(language, problem, strategy="astar"):
    """The costs of the cheapest programs, from a search that ran to its end."""
    frontier, reason = run_search(space_of(language, problem), problem, strategy)
    assert reason.name == "EXHAUSTED"
    for term in frontier.programs:
        assert language.term(term.expr, problem.rows) == term
        assert term.values[: len(problem.outputs)] == problem.outputs
    return [term.cost for term in frontier.programs]


def as_lines(tasks):
    return "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in tasks)


def from_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def timeless(results):
    """The results without their times, which are all that may differ between two runs."""
    times = dict.fromkeys(["seconds", "cpu_seconds", "first_seconds"])
    return [result | {"stats": result["stats"] | times} for result in results]


def set_clock(monkeypatch, now):
    for module in budget, clock:
        monkeypatch.setattr(module, "perf_counter", now)


def assert_repeats(asked, monkeypatch):
    """One machine takes no time or memory, and another nearly all at once. Returns the result."""
    readings, results = count(), []
    slow = lambda: 59 - 59 / (1 + next(readings) / 20)  # noqa: E731
    for now, growth in (lambda: 0, 0), (slow, 0.69 * 2**30):
        set_clock(monkeypatch, now)
        monkeypatch.setattr(clock.Clock, "_memory_growth", lambda _, growth=growth: growth)
        results += timeless([solve_task(asked | {"timeout": 60})])
    assert results[0] == results[1]
    return results[0]


def cli(*args, through=(), **options):
    command = [*through, SYNTHMILL, *map(str, args)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)
