"""Solves for a program's integer constants by concolic execution, in a CEGIS loop.

A run on an example gives Z3 a constraint: constants that meet the run's path condition must give
the example's output. Z3 then picks the constants for the next run, until all the examples pass or
no constants are left.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from synthmill.search.program.evaluate import Evaluator
from synthmill.search.program.expression import Row
from synthmill.search.smt.traced import Trace, Traced, written
from synthmill.search.smt.z3 import Z3

_BOUNDS = 10, 100, 10_000, None  # Small constants are likelier to be meant, and quicker to find.
_WORK_FOR_A_RUN, _LEAST_RUNS = 2000, 20
_LONG_TRACE = 10  # Z3 gets only one trace with more steps than this in each round.
_LEAST_FOR_A_QUERY = 50_000


def solve_by_tracing(
    run: Evaluator,
    holes: int,
    guards: frozenset[int] | None,
    examples: Sequence[tuple[Row, Any]],
    z3: Z3,
    work: float,
) -> Sequence[int] | bool:
    """Returns the constants, or else whether there may still be some.

    `run` takes the constants after the inputs. If `guards` is None, the operators may do more than
    a trace records, so a failure proves nothing.
    """
    names, numbers = [f"c{place}" for place in range(holes)], count()
    runs, work = max(_LEAST_RUNS, work / _WORK_FOR_A_RUN), max(_LEAST_FOR_A_QUERY, work)
    z3.tell("(push)", *(f"(declare-const {name} Int)" for name in names))
    try:
        for bound in _BOUNDS:
            limits = "".join(f"(assert (<= (- {bound}) {n} {bound}))" for n in names if bound)
            while (verdict := z3.check(limits, names, work)).is_satisfiable:
                if (runs := runs - 1) < 0:
                    return True
                values = [int("".join(text.strip("()").split())) for text in verdict.values]
                fits = True
                for row, output in examples:
                    z3.budget.check()
                    trace = Trace(guards or frozenset(), numbers, bound in _BOUNDS[:2])
                    result = run((*row, *map(Traced, values, names, [trace] * holes)))
                    equations = list(_equations(result, output))
                    if not all(holds for _, holds in equations):
                        fits = False
                        path = " ".join(trace.conditions)
                        equal = " ".join(term for term, _ in equations)
                        z3.tell(*trace.steps, f"(assert (=> (and true {path}) (and {equal})))")
                        if len(trace.steps) > _LONG_TRACE:
                            break
                if fits:
                    return values
    except (ArithmeticError, TypeError, ValueError):
        return True
    finally:
        z3.tell("(pop)")
    return verdict.is_satisfiable is None or guards is None


def _equations(result: Any, output: Any) -> Iterator[tuple[str, bool]]:
    """Yields the equations that make the result equal the output, and whether each holds now."""
    if isinstance(result, Traced):
        yield f"(= {result.term} {written(output)})", result.value == output
    elif isinstance(result, list | tuple) and len(result) == len(output):
        for pair in zip(result, output, strict=True):
            yield from _equations(*pair)
    elif isinstance(result, list | tuple) or result != output:
        yield "false", False
