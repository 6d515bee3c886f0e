"""The Python API for defining a language."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from inspect import isgeneratorfunction
from math import inf
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any, TypeVar, overload

from synthmill.domains import DOMAINS
from synthmill.domains.custom import custom_domain
from synthmill.domains.custom.checking import find_faults
from synthmill.domains.custom.formats import reader_and_writer
from synthmill.domains.custom.functions import Function, UserInverse
from synthmill.domains.custom.kinds import Kind, kind_of
from synthmill.domains.custom.language import CustomLanguage
from synthmill.search.core.networks import BEAM, GENERATOR
from synthmill.search.core.solver import Run, Solver
from synthmill.search.decoding.strategy import beam, generator_policy
from synthmill.search.pipeline.enumerated import ENUMERATE, POLICIES
from synthmill.search.program.expression import Call, Expr, Row, Term, parts_of

MAX_COST = 100
_NAME = re.compile(r"[A-Za-z][\w.-]{0,63}", re.ASCII)
_DEFINED: "dict[str, Language]" = {}
F = TypeVar("F", bound=Callable[..., Any])


class Language(CustomLanguage):
    """A language of your own. From now on, tasks in this process may name it as their domain.

    `constants` are values that programs may use. A type among them, such as `float`, allows any
    value of that type which an inverse asks for. With `conditional`, programs may use `if`.
    A float meets an example's if it is within either tolerance of it.
    """

    def __init__(
        self,
        name: str,
        constants: Iterable[Any] = (),
        conditional: bool = False,
        *,
        tolerance: float = 0,
        relative_tolerance: float = 0,
    ) -> None:
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise ValueError(
                f"a name is a letter and up to 63 of a-z, 0-9 and _.-, unlike {name!r}"
            )
        for given, most in (tolerance, inf), (relative_tolerance, 1):
            if not (
                isinstance(given, int | float) and not isinstance(given, bool) and 0 <= given < most
            ):
                raise ValueError(
                    f"a tolerance is 0 or more, and a relative one is below 1, unlike {given!r}"
                )
        super().__init__(name, constants, conditional, tolerance, relative_tolerance)
        self._solvers: dict[str, Solver] = {"enumerate": ENUMERATE, BEAM: beam}
        self._policies = {**POLICIES, GENERATOR: generator_policy(name)}
        self.domain = custom_domain(self, self._solvers, self._policies)
        DOMAINS.add(self.domain)
        _DEFINED[name] = self

    def __repr__(self) -> str:
        return f"<language {self.name}: {', '.join(self.operators)}>"

    def __copy__(self) -> "Language":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return language_named, (self.name,)

    @overload
    def operator(self, function: F, /) -> F: ...

    @overload
    def operator(
        self,
        /,
        *,
        cost: int = 1,
        infix: str | None = None,
        commutative: bool = False,
        name: str | None = None,
    ) -> Callable[[F], F]: ...

    def operator(
        self,
        function: Any = None,
        /,
        *,
        cost: int = 1,
        infix: str | None = None,
        commutative: bool = False,
        name: str | None = None,
    ) -> Any:
        """A decorator that adds an annotated function. It must depend on its arguments alone."""
        if type(cost) is not int or not 1 <= cost <= MAX_COST:
            raise ValueError(f"a cost is an integer from 1 to {MAX_COST}, unlike {cost!r}")
        if not (infix is None or (isinstance(infix, str) and infix.strip())):
            raise ValueError(f'an infix is a sign or a word, such as "+", unlike {infix!r}')
        if not (name is None or (isinstance(name, str) and name.isidentifier() and name != "if")):
            raise ValueError(f'a name is an identifier other than "if", unlike {name!r}')

        def add(own: F) -> F:
            if not getattr(own, "__name__", "").isidentifier():
                raise TypeError(f"an operator is a function with a name, unlike {own!r:.60}")
            read = Function.of(own, commutative, name)
            kinds = list(read.parameters.values())
            if ((infix or commutative) and len(kinds) != 2) or (
                commutative and kinds[0] != kinds[1]
            ):
                raise TypeError(f"{own.__name__} must have two parameters, alike if it commutes")
            self.add(read, cost, f" {infix.strip()} " if infix else None)
            return own

        return add if function is None else add(function)

    def type(
        self,
        annotation: Any,
        *,
        read: Callable[[Any], Any] | None = None,
        write: Callable[[Any], Any] | None = None,
        generate: Callable[[Random], Any] | None = None,
    ) -> Any:
        """Lets tasks and generic operators have values of a type. It may decorate a class.

        `read` makes a class's value from JSON, and `write` does the reverse. Dataclasses, enums and
        dates need neither. `generate` makes a random value, from a `random.Random`.
        """
        kind = kind_of(annotation)
        if kind.variables or kind.origin in (Callable, object):
            raise TypeError(f"no task can have values of type {kind}")
        if not all(each is None or callable(each) for each in (read, write, generate)):
            raise TypeError("read, write and generate must be functions")
        self.add_type(kind, reader_and_writer(kind, annotation, read, write), generate)
        return annotation

    def task_type(self, *inputs: Any, gives: Any) -> None:
        """Says the types of a task's inputs and output, where their JSON doesn't tell."""
        kinds = list(map(kind_of, (*inputs, gives)))
        if not inputs:
            raise TypeError("a task has at least one input")
        for kind in kinds:
            if not self.formats.is_readable(kind):
                raise TypeError(
                    f"no task can have values of type {kind}: a class needs type() first"
                )
        self.add_task_type(kinds)

    def inverse(self, operator: Callable[..., Any]) -> Callable[[F], F]:
        """A decorator for a function from an output, and some arguments, to the others.

        It returns them, or None. If there may be several answers it yields each.
        """
        function = next((each for each in self.functions.values() if each.own is operator), None)
        if function is None:
            name = getattr(operator, "__name__", f"{operator!r:.60}")
            raise ValueError(f"{name} is not an operator of {self.name}, or was defined again")

        def add(own: F) -> F:
            self.add_inverse(function, UserInverse(own, function))
            return own

        return add

    def sampler(self, sample: F) -> F:
        """A decorator for a function that makes the tasks on which a generator is trained.

        It takes a `random.Random`, and returns a few rows of inputs and a program's expression.
        """
        if not callable(sample):
            raise TypeError(f"a sampler is a function, unlike {sample!r:.60}")
        self.own_sampler = sample
        return sample

    def use_generator(self, folder: str | PathLike[str]) -> None:
        """Makes `beam` the default strategy, with the weights that were trained into `folder`."""
        self._policies[GENERATOR] = generator_policy(self.name, Path(folder).resolve())
        for name in [name for name in self._solvers if name != BEAM]:
            self._solvers[name] = self._solvers.pop(name)

    def strategy(self, solver: F) -> F:
        """A decorator for a search of your own. Tasks choose it by the function's name.

        It takes an instance and a run, and yields the expressions that fit the instance's problem.
        """
        name = getattr(solver, "__name__", "")
        if not (name.isidentifier() and isgeneratorfunction(solver)):
            raise TypeError(f"a strategy is a named function that yields, unlike {solver!r:.60}")

        def checked(instance: Any, run: Run) -> Generator[Any, None, Any]:
            with closing(solver(instance, run)) as found:
                while True:
                    try:
                        expr = next(found)
                    except StopIteration as end:
                        return end.value
                    # The engine has its own message for what is no expression at all.
                    if isinstance(expr, Expr) and (fault := self._fault_in(expr)):
                        raise TypeError(f"{name} yielded a malformed expression: {fault}")
                    yield expr

        self._solvers[name] = checked
        if name == BEAM:  # It takes the place of the built-in one, and needs no network.
            self._policies.pop(GENERATOR, None)
        return solver

    def term(self, expr: Expr, rows: Iterable[Row]) -> Term:
        """Runs the expression on the rows. Raises TypeError if it is too malformed to run."""
        try:
            return super().term(expr, rows)
        except (AssertionError, KeyError, TypeError):
            # Strategies call this in their inner loops, so only a failure pays for the check.
            if fault := self._fault_in(expr):
                raise TypeError(fault) from None
            raise

    def _fault_in(self, expr: object) -> str | None:
        """Says what is wrong with the shape of an expression that a strategy built."""
        pending = [expr]
        while pending:
            part = pending.pop()
            if not isinstance(part, Expr):
                return (
                    "an expression is a Call, an Input or a Const, such as a term's `expr`, "
                    f"unlike {part!r:.60}"
                )
            if isinstance(part, Call):
                name, args = part.operator, part.args
                if not (isinstance(name, str) and name in self.operators):
                    names = " or ".join(map(repr, self.operators))
                    return f"a Call takes an operator's name, {names}, unlike {name!r:.60}"
                if not isinstance(args, tuple):
                    return f"the arguments of {name} must be a tuple, unlike {args!r:.60}"
                function = self.functions.get(name)  # There is none for `if`.
                if len(args) != (arity := len(function.parameters) if function else 3):
                    return f"{name} takes {arity} argument{'s' * (arity != 1)}, not {len(args)}"
            pending += parts_of(part)
        return None

    def check(self, values: Iterable[Any] = (), trials: int = 300, seed: int = 0) -> None:
        """Try each operator and inverse on random arguments. Raises ValueError with each fault.

        `values` are more arguments to try, for operators that random ones seldom suit.
        """
        given = self._usable_constants()
        for value in values:
            if not (typed := list(self._typed(value))):
                raise ValueError(f"{value!r:.60} is no value of any type that {self.name} has")
            given += typed
        if faults := find_faults(self, given, trials, seed):
            raise ValueError("\n".join(faults))

    def _typed(self, value: Any) -> Iterator[tuple[Kind, Any]]:
        formats, built = self.formats, self.columns.best([value], ())
        for kind in dict.fromkeys([*self.mentioned(), *built]):
            if not kind.variables and (not formats.is_readable(kind) or formats.fits(kind, value)):
                with suppress(TypeError, ValueError):
                    yield kind, formats.read(kind, value)


def as_json(domain: Any) -> Callable[[Any], Any] | None:
    """Gives what writes the values of a language's own classes, if a task's domain has any."""
    if isinstance(domain, str):
        domain = _DEFINED.get(domain)
    return domain.write if isinstance(domain, Language) and domain.formats.writers else None


def language_named(name: str) -> Language:
    # Looking the name up imports a plug-in, which then defines its language.
    if DOMAINS.get(name) is None or name not in _DEFINED:
        raise ValueError(f"there is no domain {name!r}: define or install it first")
    return _DEFINED[name]
