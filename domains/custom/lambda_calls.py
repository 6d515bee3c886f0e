"""Deduces what an output requires of a lambda in a sketch, by running the operator that takes it.

The operator is given stand-ins for its lambdas. One that gives a boolean or a literal tries each
answer. Any other gives a placeholder, whose place in the result shows what it had to be. That finds
the witness functions of operators like `map`, `filter` and `scan` (Feser, Chaudhuri and Dillig
2015). If an operator looks at a placeholder, or there are too many answers to try, runs with random
answers only show which calls are likely.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any, Literal, NamedTuple, NoReturn

from synthmill.domains.custom.calls import Stopped
from synthmill.domains.custom.formats import Formats
from synthmill.domains.custom.functions import Function
from synthmill.domains.custom.kinds import BOOLEAN, FunctionValue, Kind
from synthmill.search.deduction.combinators import Calls
from synthmill.search.deduction.spec import ANYTHING, UNASKED, UNKNOWN, Constraint, OneOf
from synthmill.search.program.expression import NO_OUTPUT, Row
from synthmill.search.program.values import atoms

_MOST_CALLS = 2500  # In all runs together. It is enough to filter eight items in every way.
_SAMPLED_RUNS, _SAMPLED_CALLS = 3, 20


class _Placeholder:
    """A result that is not known. Doing anything with it but passing it on ends the run."""

    __slots__ = ("look",)

    def __init__(self, look: Callable[[], NoReturn]) -> None:
        self.look = look

    def __getattribute__(self, name: str) -> Any:
        object.__getattribute__(self, "look")()


# Python finds these methods without `__getattribute__`. Any other use raises TypeError.
for _name in "eq", "ne", "lt", "gt", "le", "ge", "hash", "bool", "repr", "iter", "len", "index":
    setattr(_Placeholder, f"__{_name}__", lambda self, *_: self.look)


class _Call(NamedTuple):
    position: int  # Of the lambda.
    args: Row
    result: Any


class _Run:
    """One run of an operator, in which `answer` gives the results of its unknown lambdas."""

    def __init__(
        self, function: Function, args: Row, answer: Callable[..., Any], most: int
    ) -> None:
        self.calls: list[_Call] = []
        self.is_void = False  # It says nothing of what real lambdas would give.
        self.left, self._answer = most, answer
        self._answered: dict[Any, Any] = {}
        try:
            given = function.own(*map(self._plain, range(len(args)), function.signature, args))
            self.result = NO_OUTPUT if given is None else given
        except (Exception, Stopped) as error:
            self.is_void |= isinstance(error, TypeError)
            self.result = NO_OUTPUT

    def void(self) -> NoReturn:
        self.is_void = True
        raise Stopped

    def _plain(self, position: int, kind: Kind, value: Any) -> Any:
        if kind.origin is Callable and type(value) is not FunctionValue:
            return partial(self._call, position, kind, value)
        return kind.thaw(value) if kind.thaw else value

    def _call(self, position: int, kind: Kind, function: Any, *given: Any) -> Any:
        self.left -= 1
        if self.left < 0:
            self.void()
        *params, gives = kind.args
        args = _frozen(params, given, {})
        if any(arg is UNKNOWN for arg in args):
            self.calls.append(_Call(position, given, result := self._answer(self, kind, args)))
        elif function is UNKNOWN:
            if (position, args) not in self._answered:
                self._answered[position, args] = self._answer(self, kind, args)
                self.calls.append(_Call(position, args, self._answered[position, args]))
            result = self._answered[position, args]
        else:
            try:
                result = function(*args)
            except Exception:
                self.void()
        if result is NO_OUTPUT:
            raise Stopped
        return gives.thaw(result) if gives.thaw and type(result) is not _Placeholder else result


def lambda_calls(
    function: Function, formats: Formats, position: int, output: Any, *others: Any
) -> Calls | None:
    """A witness function for the lambda at a position. Other lambdas may be UNKNOWN too."""
    args, params = (
        (*others[:position], UNKNOWN, *others[position:]),
        function.signature[position].args[:-1],
    )
    fitting: list[Calls] = []
    with suppress(Stopped, TypeError, ValueError):
        for run in _every_run(function, args):
            known: dict[int, Any] = {}
            if run.result is not NO_OUTPUT and (
                output is UNKNOWN or _match(run.result, output, known)
            ):
                own = (call for call in run.calls if call.position == position)
                fitting.append(
                    [
                        (_frozen(params, call.args, known), _required(call.result, known))
                        for call in own
                    ]
                )
        return _merged(fitting) if fitting else None
    random = Random(0)

    def answer(_: _Run, kind: Kind, given: Row) -> Any:
        """A value of the result's own type is at hand if the lambda takes one, as a fold's does."""
        *params, result = kind.args
        alike = [value for own, value in zip(params, given, strict=True) if own is result]
        some = formats.draw(
            result, random, lambda own: random.randrange(9) if own.variables else NO_OUTPUT
        )
        return random.choice(alike) if alike and (result.variables or some is NO_OUTPUT) else some

    runs = [_Run(function, args, answer, _SAMPLED_CALLS) for _ in range(_SAMPLED_RUNS)]
    seen = dict.fromkeys(
        call.args for run in runs for call in run.calls if call.position == position
    )
    calls: Calls = [(each, UNASKED) for each in seen]
    # With fewer than two calls, the caller would conclude that there are no others.
    return calls + [((UNKNOWN,) * len(params), UNASKED)] * max(0, 2 - len(calls))


def _every_run(function: Function, args: Row) -> Iterator[_Run]:
    """One run for each way to answer. Raises Stopped if they can't all be made."""
    waiting: list[Row] = [()]
    left = _MOST_CALLS

    def answer(planned: Row, chosen: list[Any], run: _Run, kind: Kind, _: Row) -> Any:
        result = kind.args[-1].base
        if result is not BOOLEAN and result.origin is not Literal:
            return _Placeholder(run.void)
        first, *rest = result.options or (True, False)
        if len(chosen) < len(planned):
            first = planned[len(chosen)]
        else:
            waiting.extend((*chosen, other) for other in rest)
        chosen.append(first)
        return first

    while waiting:
        run = _Run(function, args, partial(answer, waiting.pop(), []), left)
        if run.is_void:
            raise Stopped
        left = run.left
        yield run


def _match(given: Any, output: Any, known: dict[int, Any]) -> bool:
    """Whether a result may be the output. It adds the values that its placeholders then have."""
    if type(given) is _Placeholder:
        return bool(known.setdefault(id(given), output) == output)
    if isinstance(given, list | tuple) and isinstance(output, tuple):
        return len(given) == len(output) and all(
            _match(*pair, known) for pair in zip(given, output, strict=True)
        )
    return bool(output == (float(given) if isinstance(output, float) else given))


def _frozen(kinds: Sequence[Kind], values: Row, known: dict[int, Any]) -> Row:
    """A value is UNKNOWN if it has a placeholder whose value isn't known."""

    def filled(value: Any) -> Any:
        if type(value) is _Placeholder:
            return known.get(id(value), UNKNOWN)
        return tuple(map(filled, value)) if type(value) in (list, tuple) else value

    return tuple(
        UNKNOWN if any(atom is UNKNOWN for atom in atoms(value)) else kind.freeze(value)
        for kind, value in zip(kinds, map(filled, values), strict=True)
    )


def _required(result: Any, known: dict[int, Any]) -> Constraint:
    if type(result) is not _Placeholder:
        return OneOf((result,))
    return OneOf((known[id(result)],)) if id(result) in known else ANYTHING


def _merged(runs: list[Calls]) -> Calls:
    """What holds in each of the runs that give the output."""
    if len(runs) == 1:
        return runs[0]
    tables = list(map(dict, runs))
    merged: Calls = []
    for args in dict.fromkeys(args for table in tables for args in table):
        found = [table.get(args, UNASKED) for table in tables]
        options = [value for own in found if isinstance(own, OneOf) for value in own.options]
        if any(arg is UNKNOWN for arg in args):
            merged += [(args, UNASKED)] * 2  # It may stand for several calls.
        elif UNASKED in found or ANYTHING in found:
            merged.append((args, UNASKED if UNASKED in found else ANYTHING))
        else:
            merged.append((args, OneOf(tuple(dict.fromkeys(options)))))
    return merged
