"""The signs that a text program explains its examples, or only memorises them.

The main one is description length: what a program costs, against the bits of output that it gives.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from math import inf, log1p
from typing import NamedTuple

from synthmill.domains.text.checks.model import Features, models
from synthmill.domains.text.operators.choices.branching import Path, branches, lookup, routes
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.operators.graphemes import common_start
from synthmill.domains.text.operators.patterns import LETTERS_OR_DIGITS
from synthmill.search.core.budget import Budget
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.space import Problem
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr, Row, inputs_of, walk
from synthmill.search.program.language import Language

_DIGIT_BITS, _OTHER_BITS = 3.3, 4.7  # The logarithms of 10 and of 26.
_MOST_ODDS = -0.25  # On held-out jobs, this declines one or two in a hundred right programs.
_CONTEXT = "cost", "penalty", "branches", "changes nothing", "unneeded"
_MOST_ROWS = 12  # Of a branch's examples. More tell no more about how it is made.


class Branch(NamedTuple):
    """One branch of a program, with the examples that take it. A plain program has one."""

    text: Expr
    examples: list[int]  # Their indexes.
    cost: int
    penalty: float  # What the written ranker adds for looking like chance on those examples.
    bits: float  # In what varies among its outputs.
    least_bits: float  # The same for the piece that has the fewest for its cost.
    invented: int  # The letters and digits that it writes as constants.


class Evidence:
    """Describes a program and its examples to the learned models."""

    def __init__(self, support: Support, ranker: Ranker) -> None:
        self._support, self._ranker = support, ranker
        self._language, self._program = support.language, support.program.expr
        taken = defaultdict[Path | None, list[int]](list)
        rows = [example.inputs for example in support.examples.values()]
        paths = routes(self._language, self._program, rows)
        for index, path in zip(support.examples, paths, strict=True):
            # Nearly any program meets an example that has no output.
            if support.examples[index].output or path:
                taken[path].append(index)
        # A program may have many more combinations of branches than any row takes.
        self._texts, self._taken = dict(branches(self._program)), taken
        self.branches = {path: self._branch(path) for path in self._texts if taken[path]}
        self.branches = self.branches or {path: self._branch(path) for path in self._texts}
        self._rows = Counter(routes(self._language, self._program, support.sample))
        self._features = self._of_program()
        self._of_main = self._of_branch(self.branches[max(self.branches, key=self._importance)])

    def features(self) -> Features:
        """Those of the program, and of the branch that most rows take."""
        return self._features | self._of_main

    @cached_property
    def coincidence(self) -> float:
        """The log-odds that the program is wrong on most other rows of the job."""
        return models()["coincidence"]([self.features()])[0]

    @property
    def is_unconvincing(self) -> bool:
        return len(self._support.examples) > 1 and self.coincidence > _MOST_ODDS

    def context(self) -> Features:
        """The few features that bear on every reason for doubt."""
        features = self.features()
        return {name: features[name] for name in _CONTEXT}

    def for_rows(self, path: Path, confirmed: int, confirmed_here: int) -> Features:
        """The features for one branch, if so many more examples had confirmed the program."""
        own = self._of_branch(self.branches.get(path) or self._branch(path), confirmed_here)
        return self._features | own | self._counts(confirmed)

    def _importance(self, path: Path) -> tuple[int, float]:
        return self._rows[path], self.branches[path].cost + self.branches[path].penalty

    def _branch(self, path: Path) -> Branch:
        text, indexes = self._texts[path], self._taken[path]
        examples = [self._support.examples[index] for index in indexes[:_MOST_ROWS]]
        rows = tuple(example.inputs for example in examples if example.output)
        outputs = tuple(example.output for example in examples if example.output)
        term, pieces = self._language.term(text, rows), concat.parts(text)
        problem = Problem(rows, outputs, Budget(inf, inf))
        penalty = self._ranker.score(problem, term) - term.cost if rows else 0
        bits = {p: _bits(self._language, p, rows) for p in pieces if constant_text(p) is None}
        least = min((own and own / self._language.cost(p) for p, own in bits.items()), default=0)
        constants = " ".join(constant_text(piece) or "" for piece in pieces)
        invented = sum(map(len, LETTERS_OR_DIGITS.findall(constants)))
        return Branch(text, indexes, term.cost, penalty, sum(bits.values()), least, invented)

    def _of_program(self) -> Features:
        support, every = self._support, self.branches.values()
        cost, bits = support.program.cost, sum(branch.bits for branch in every)
        lone = {p: b for p, b in self.branches.items() if len(b.examples) == 1 < len(every)}
        rows = self._rows.total() or 1
        width = len(support.given[0].inputs)
        features: Features = {
            "cost": log1p(cost) - 4,
            "bits": log1p(bits) - 2,
            "branches": log1p(len(every) - 1),
            "lone branches": log1p(len(lone)),
            "rows on lone branches": sum(map(self._rows.__getitem__, lone)) / rows,
            "rows with no branch": self._rows[None] / rows,
            "cost of lone branches": log1p(sum(b.cost for b in lone.values())) / 4,
            "invented by lone branches": log1p(sum(b.invented for b in lone.values())),
            "penalty": log1p(sum(branch.penalty for branch in every)) / 2,
            "unread columns": len(inputs_of(self._program)) < width,
            "columns": width > 1,
        }
        calls = {part.operator for part in walk(self._program) if isinstance(part, Call)}
        features |= {f"program has {name}": 1 for name in calls}
        if isinstance(self._program, Call) and self._program.operator == lookup.name:
            features["key is a cell"] = not isinstance(self._program.args[0], Call)
        return features | self._counts(0)

    def _counts(self, confirmed: int) -> Features:
        count = len(self._support.examples) + confirmed
        unneeded = count - len(self._support.shown)
        return {"examples": log1p(count) - 1, "unneeded": log1p(max(unneeded, 0))}

    def _of_branch(self, branch: Branch, confirmed: int = 0) -> Features:
        pieces, count = concat.parts(branch.text), len(branch.examples)
        outputs = [self._support.examples[index] for index in branch.examples]
        calls = {part.operator for part in walk(branch.text) if isinstance(part, Call)}
        constants = "".join(constant_text(piece) or "" for piece in pieces)
        more = (count + confirmed - 1) / max(count - 1, 1)
        return {
            f"branch has {min(count + confirmed, 4)} examples": 1,
            "branch examples": log1p(count + confirmed) - 1,
            "branch cost": log1p(branch.cost) - 3,
            "branch penalty": log1p(branch.penalty) / 2,
            "branch bits": log1p(branch.bits * more) - 2,
            "least bits": log1p(10 * branch.least_bits * more) / 2,
            "invented": log1p(branch.invented),
            "invented digits": log1p(sum(map(str.isdecimal, constants))),
            "pieces": log1p(len(pieces)) - 1,
            "constant": not inputs_of(branch.text),
            "changes nothing": all(each.output in each.inputs for each in outputs),
            "writes nothing": not any(each.output for each in outputs),
            "output length": log1p(max((len(each.output) for each in outputs), default=0)) - 2,
        } | {f"branch has {name}": 1 for name in calls}


def _bits(language: Language, piece: Expr, rows: Sequence[Row]) -> float:
    """The information in a piece's values, without what they all start and end with."""
    values = list({value for value in language.term(piece, rows).values if value is not NO_OUTPUT})
    if len(rows) > 1 and values:
        values = [value[len(common_start(values)) :][::-1] for value in values]
        values = [value[len(common_start(values)) :] for value in values]
    text = "".join(values)
    digits = sum(map(str.isdecimal, text))
    return _DIGIT_BITS * digits + _OTHER_BITS * (len(text) - digits)
