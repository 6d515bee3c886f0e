"""Tries a language's functions on random values, to find the faults that a search would hide."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from math import isclose
from random import Random
from typing import Any

from synthmill.domains.custom.calls import MOST_CALLS, Stopped
from synthmill.domains.custom.functions import Function, UserInverse
from synthmill.domains.custom.instances import Signature, instances, universe
from synthmill.domains.custom.kinds import INTEGER, STRING, FunctionValue, Kind
from synthmill.domains.custom.language import CustomLanguage
from synthmill.search.deduction.spec import ANYTHING
from synthmill.search.program.expression import NO_OUTPUT

_MOST_CASES = 1000


def find_faults(
    language: CustomLanguage, values: Sequence[tuple[Kind, Any]], trials: int, seed: int
) -> list[str]:
    """Each function's first fault. Arguments are random, among `values`, or earlier outputs."""
    functions, checker = list(language.functions.values()), _Checker(language, values, seed)
    # Two unlike types show an operator that mixes up its type variables.
    named = [*language.mentioned(), *(kind for kind, _ in values)]
    kinds = universe([each.signature for each in functions], [INTEGER, STRING], named)
    signatures = {each: list(instances(each.signature, kinds)) for each in functions}
    for trial in range(trials):
        for function, own in signatures.items():
            if own:
                checker.try_(function, own[trial % len(own)])
    return [
        *language.unfilled_parameters(),
        *checker.faults.values(),
        *(f"{f.name} {how}" for f, how in checker.silent.items()),
    ]


class _Checker:
    def __init__(
        self, language: CustomLanguage, values: Sequence[tuple[Kind, Any]], seed: int
    ) -> None:
        self.faults: dict[Any, str] = {}
        self.silent = dict.fromkeys(
            language.functions.values(),
            "was never given arguments of its types: pass values, or a generator",
        )
        self._formats, self._random = language.formats, Random(seed)
        self._pools: dict[Kind, list[Any]] = defaultdict(list)
        for kind, value in values:
            self._pools[kind].append(value)

    def try_(self, function: Function, signature: Signature) -> None:
        *kinds, result = signature
        args = tuple(map(self._argument, kinds))
        if NO_OUTPUT in args:
            return
        call, wrong = self._shown(function.name, args), list[str]()
        plain = map(_thawed, function.parameters.values(), kinds, args, [wrong] * len(args))
        try:
            given = function.own(*plain)
        except (Exception, Stopped) as error:
            given, call = None, f"{call} raised {error!r}"
        if wrong:
            self.faults.setdefault(function.own, f"{self._shown(function.name, args)} {wrong[0]}")
        try:
            output = result.freeze(
                function.result.freeze(given) if result is not function.result else given
            )
        except (TypeError, ValueError) as error:
            if given is not None and isinstance(error, TypeError):
                fault = f"{call} gave {given!r:.60}, which is no {result.name}"
                self.faults.setdefault(function.own, fault)
            if function in self.silent:
                self.silent[function] = f"never gave an output: {call}"
            return
        self.silent.pop(function, None)
        # Numbers that went through many operators would be huge, or have lost their precision.
        if (
            not self._formats.is_readable(result)
            or result in self._formats.readers
            or _is_plain_text(output)
        ):
            self._pools[result].append(output)
        if read := self._formats.readers.get(result):
            self._check_reader(result, read, output)
        run = function.guarded()
        # No two closures are equal, so they can't be compared.
        if not _is_function(output) and not _is_near(output, again := run(*args)):
            fault = f"{call} is {self._text(output)} and then {self._text(again)}"
            self.faults.setdefault(function.own, f"{fault}, which is not equal to it")
        if function.is_commutative and not _is_near(output, run(*args[::-1])):
            swapped = self._shown(function.name, args[::-1])
            self.faults.setdefault(function.own, f"{call} is not {swapped}")
        for inverse in function.inverses:
            for fault in islice(self._inverse_faults(function, inverse, args, output), 1):
                self.faults.setdefault(inverse.own, f"{call} is {self._text(output)}, but {fault}")

    def _check_reader(self, kind: Kind, read: Callable[[Any], Any], value: Any) -> None:
        text = json.dumps(self._formats.write(value))
        try:
            # Writing rounds floats, so a value that has one needn't come back equal.
            is_same = read(json.loads(text)) == value or self._formats.has_floats(value)
            fault = "" if is_same else "doesn't give the value that was written"
        except Exception as error:
            fault = f"raised {error!r}"
        if fault:
            self.faults.setdefault(kind, f"reading {text:.60} as {kind} {fault}")

    def _argument(self, kind: Kind) -> Any:
        if kind.origin is Callable and (not self._pools[kind] or self._random.random() < 0.5):
            return cache(lambda *_: self._draw(kind.args[-1]))
        return self._draw(kind)

    def _draw(self, kind: Kind) -> Any:
        if self._pools[kind] and self._random.random() >= 0.7:
            return self._pooled(kind)
        value = self._formats.draw(kind, self._random, self._pooled)
        return self._pooled(kind) if value is NO_OUTPUT else value

    def _pooled(self, kind: Kind) -> Any:
        return self._random.choice(self._pools[kind]) if self._pools[kind] else NO_OUTPUT

    def _inverse_faults(
        self, function: Function, inverse: UserInverse, args: tuple[Any, ...], output: Any
    ) -> Iterator[str]:
        known, used = ([args[i] for i in places] for places in (inverse.known, inverse.unknown))
        call, text = self._shown(inverse.own.__name__, (output, *known)), self._text
        try:
            cases = list(islice(inverse.cases(output, *known), _MOST_CASES))
        except Stopped:  # A lambda had no output.
            return
        except Exception as error:
            yield f"{call} raised {error!r}"
            return
        run = function.guarded()
        for case in cases:
            placed = dict(enumerate(args)) | dict(zip(inverse.unknown, case, strict=True))
            if ANYTHING not in case and not _is_near(run(*placed.values()), output):
                yield f"{call} gives {text(*case)}, with which it is {text(run(*placed.values()))}"
        if len(cases) < _MOST_CASES and not any(_is_near(case, tuple(used)) for case in cases):
            yield f"{call} leaves out {text(*used)}"

    def _shown(self, name: str, args: Sequence[Any]) -> str:
        return f"{name}({self._text(*args)})"

    def _text(self, *values: Any) -> str:
        return ", ".join(
            "nothing"
            if it is NO_OUTPUT
            else "a function"
            if _is_function(it)
            else f"{self._formats.write(it)!r:.60}"
            for it in values
        )


def _thawed(declared: Kind, actual: Kind, value: Any, faults: list[str]) -> Any:
    """What the operator is given. A lambda notes in `faults` how it was misused."""
    if declared.origin is not Callable or isinstance(value, FunctionValue):
        return declared.thaw(value) if declared.thaw else value
    calls = iter(range(MOST_CALLS))

    def function(*args: Any) -> Any:
        try:
            frozen = [kind.freeze(arg) for kind, arg in zip(actual.args[:-1], args, strict=True)]
        except (TypeError, ValueError) as error:
            if isinstance(error, TypeError) or len(args) != len(actual.args) - 1:
                faults.append(f"called its {actual} with {list(args)!r:.60}")
            raise
        if next(calls, None) is None or (result := value(*frozen)) is NO_OUTPUT:
            raise Stopped
        return _thawed(declared.args[-1], actual.args[-1], result, faults)

    return function


def _is_function(value: Any) -> bool:
    return callable(value) or isinstance(value, FunctionValue)


def _is_plain_text(value: Any) -> bool:
    return isinstance(value, str) and len(value) < 30


def _is_near(a: Any, b: Any) -> bool:
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_is_near, a, b))
    if isinstance(a, float) and isinstance(b, float):
        return isclose(a, b, rel_tol=1e-6, abs_tol=1e-9)
    return a is ANYTHING or bool(a == b)
