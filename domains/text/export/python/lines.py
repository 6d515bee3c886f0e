"""The statements of a Python function that returns None as soon as a step has no value."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from synthmill.domains.text.export.python.naming import ASSIGNMENT, Names, with_names_reused
from synthmill.domains.text.export.python.syntax import WIDTH, Code

_INDENT = "    "


class Lines:
    def __init__(self, names: Names) -> None:
        self._names, self._depth = Names(names.taken), 1
        self._lines: list[str] = []
        self._tried = set[int]()  # These lines run for their errors too.

    def add(self, *lines: str) -> None:
        self._lines += [_INDENT * self._depth + line for line in lines]

    def step(self, name: str, code: str) -> Code:
        """Gives a value a name, unless it is one."""
        if code.isidentifier():
            return Code(code)
        self.add(f"{(own := self._names.new(name))} = {code}")
        return Code(own)

    def give_up_if(self, failure: str) -> None:
        """Tests that follow each other share one statement, as far as the line has room."""
        indent, before = _INDENT * self._depth, self._lines[-2:]
        if before[1:] == [f"{indent}{_INDENT}return None"] and before[0].startswith(f"{indent}if "):
            joined = f"{before[0].removesuffix(':')} or {Code(failure):or}:"
            if len(joined) <= WIDTH:
                self._lines[-2] = joined
                return
        self.add(f"if {failure}:", f"{_INDENT}return None")

    @contextmanager
    def branch(self, test: str) -> Iterator[None]:
        """A branch returns, so the statements after it may use its names again."""
        names = Names(self._names.taken)
        with self.block(f"if {test}:"):
            yield
        self._names = names

    @contextmanager
    def catching(self, errors: Sequence[type[Exception]] = (ValueError,)) -> Iterator[None]:
        """Steps that follow each other share one handler."""
        if not errors:
            yield
            return
        names = ", ".join(error.__name__ for error in errors)
        handler = f"except {f'({names})' if errors[1:] else names}:", f"{_INDENT}return None"
        if self._lines[-2:] == [_INDENT * self._depth + line for line in handler]:
            del self._lines[-2:]
        else:
            self.add("try:")
        self._tried.add(len(self._lines))
        self._depth += 1
        yield
        self._depth -= 1
        self.add(*handler)

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.add(head)
        self._depth += 1
        yield
        self._depth -= 1

    def finished(self) -> list[str]:
        """The lines, less the steps that nothing reads, and those that are only returned."""
        kept, read = list[str](), Counter[str]()
        for place, line in reversed(list(enumerate(self._lines))):
            if step := ASSIGNMENT.fullmatch(line):
                returned = line[: step.start(1)] + "return "
                if kept[-1:] == [returned + step[1]]:
                    kept[-1] = returned + step[2]
                    line = ""
                elif not read[step[1]] and place in self._tried:
                    line = line[: step.start(1)] + step[2]
                elif not read[step[1]]:
                    continue
            read.update(re.findall(r"\w+", step[2] if step else line))
            kept += [line] * bool(line)
        return with_names_reused(kept[::-1])
