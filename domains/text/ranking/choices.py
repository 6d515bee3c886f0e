"""The penalties for a conditional or a lookup."""

from collections.abc import Callable

from synthmill.domains.text.operators.choices.branching import routes
from synthmill.domains.text.operators.choices.predicates import below
from synthmill.domains.text.operators.origins import calls_in
from synthmill.domains.text.ranking.weights import FIRST_ROW, WEIGHTS
from synthmill.domains.text.shapes import likeness, outline
from synthmill.domains.text.solver.subsearch import branch_problems
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import NO_OUTPUT, Term
from synthmill.search.program.language import Language


def choice_penalty(
    language: Language, problem: Problem, choice: Term, of_text: Callable[[Problem, Term], float]
) -> float:
    """Scores each branch on the rows that take it, which should resemble its examples.

    `of_text` gives the penalty for a program with no choice in it.
    """
    penalty = 0.0
    for _, branch, part in branch_problems(language, problem, choice.expr):
        penalty += of_text(part, language.term(branch, part.rows))
        penalty += WEIGHTS["a branch for one example"] * (len(part.inputs) == 1)
    if not any(problem.weights):
        return penalty

    paths = routes(language, choice.expr, problem.rows)
    outlines = set(map(outline, problem.outputs))
    # Rows that look alike may well lie on two sides of a comparison.
    by_looks = all(call.operator != below.name for call in calls_in(choice.expr))
    for index, weight in enumerate(problem.weights, len(problem.inputs)):
        alike = [likeness(problem.rows[index], example) for example in problem.inputs]
        own = [share for share, path in zip(alike, paths, strict=False) if path == paths[index]]
        misrouted = WEIGHTS["misrouted"] * by_looks
        on_row = misrouted * (max(alike) - max(own)) if own else WEIGHTS["no branch"]
        value = choice.values[index]
        if len(outlines) == 1 and value is not NO_OUTPUT and outline(value) not in outlines:
            on_row += WEIGHTS["unlike every output"]
        penalty += on_row * (FIRST_ROW + weight)
    return penalty
