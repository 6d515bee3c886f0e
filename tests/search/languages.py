"""Random programs of every language, for the parser and for sketches."""

from random import Random
from typing import Any, NamedTuple, TypeVar, get_args

from bench.sygus_problems import FAMILIES
from synthmill.domains.custom.functions import Function
from synthmill.domains.custom.language import CustomLanguage
from synthmill.domains.custom.sketches import CustomSketcher
from synthmill.domains.functional.language import Functional
from synthmill.domains.functional.solver.sketches import FunctionalSketcher
from synthmill.domains.intlists.sketches import ListSketcher
from synthmill.domains.intlists.statements import KINDS, Statement, to_expr
from synthmill.domains.sygus.language import Sygus
from synthmill.domains.sygus.parsing.grammar import Application
from synthmill.domains.sygus.solver.sketches import SygusSketcher
from synthmill.domains.text.sketches.sketcher import TextSketcher, _as_piece
from synthmill.search.core.task import Task
from synthmill.search.program.expression import Call, Const, Input, Lambda, Var
from synthmill.search.program.language import Example
from synthmill.search.program.types import function_parts, members, signature_of
from tests.domains.functional import programs as functional
from tests.helpers import LANGUAGES

STRINGS = ["", " ", "a", '"', "\\", "`", "??", "é\u200f\n", "\U000e0001", ") + (", "-1", "👍"]
COLUMNS = ["x", "first name", "a`b\\", "true", "sum", "n", "item", "or", "é", "??", "p", "v1", "\t"]
CONSTANTS = {
    str: STRINGS,
    int: [0, 1, -1, 2, 17, -(10**30)],
    float: [0.5, -2.0, 1e-07, 1e22],
    bool: [True, False],
}


class Drawn(NamedTuple):
    language: Any  # As it has taken the task on.
    expr: Any
    columns: list[str]
    types: list[str]
    rows: list[tuple]  # As JSON.

    @property
    def text(self):
        return self.language.show(self.expr, self.columns)

    @property
    def sketcher(self):
        language = self.language
        if isinstance(language, Sygus):
            return SygusSketcher(language, language.problem, None)
        if isinstance(language, CustomLanguage):
            return CustomSketcher(language)
        kinds = {"text": TextSketcher, "intlists": ListSketcher, "functional": FunctionalSketcher}
        return kinds[language.name](language)

    def parsed(self, text):
        return self.sketcher.read(text, self.columns, self.types).expr


def typed(random, language, inputs, wanted, depth):
    """Any program that the operators' annotations allow."""
    calls = []
    for operator in language.operators.values():
        count = random.choice([3, 5] if operator.lazy else [2, 3])
        args, result = signature_of(operator, count)
        if isinstance(result, TypeVar):
            args, result = [bool, wanted, wanted], wanted
        calls += [(operator, args, result)] * (operator.name != "constant")

    def draw(wanted, depth, scope):
        if function_parts(wanted):
            return Lambda(("item",), draw(get_args(wanted)[1], depth - 1, [*scope, Var("item")]))
        type = random.choice(members(wanted))
        leaves = [Input(i) for i, own in enumerate(inputs) if own == type] + scope * (type is str)
        leaves += [Const(random.choice(CONSTANTS[type]))] if type in CONSTANTS else []
        own = [call for call in calls if call[2] == type]
        if leaves and (depth <= 0 or not own or random.random() < 0.2):
            return random.choice(leaves)
        operator, args, _ = random.choice(own if depth > -2 else own[:1])
        return operator.call(*(draw(arg, depth - 1, scope) for arg in args))

    return draw(wanted, depth, [])


def _own():
    def add(a: int, b: int) -> int:
        return a + b

    def times(a: int, b: int) -> int:
        return a * b

    def join(a: str, b: str) -> str:
        return a + b

    def mod(a: int, b: int) -> int:
        return a % b

    def scale(a: float, b: int) -> float:
        return a * b

    def before(a: int, b: int) -> bool:
        return a < b

    def same(a: int, b: int) -> bool:
        return a == b

    def size(a: str) -> int:
        return len(a)

    def pi() -> float:
        return 3.14

    language = CustomLanguage("own", [0, 1, "a"], conditional=True)
    signs = {add: "+", times: "*", join: "+", mod: "mod", scale: "·", before: "<-", same: "="}
    for each in (*signs, size, pi):
        language.add(Function.of(each, False), 1, f" {signs[each]} " if each in signs else None)
    return language


OWN = _own()


def _columns(random, count):
    return random.sample(COLUMNS, count)


def text(random, depth=3):
    language = LANGUAGES["text"]
    expr = _as_piece(typed(random, language, [str, str], str, depth))
    cells = ["Ada King", "3/4/2020, 12.5 kg", "a-b c", "x"]
    rows = [tuple(random.sample(cells, 2)) for _ in range(3)]
    return Drawn(language, expr, _columns(random, 2), ["string"] * 3, rows)


def intlists(random, depth=3):
    is_list, program = [True, False], []
    for _ in range(random.randint(1, 2 * depth)):
        index = random.randrange(len(KINDS))
        own = [[v for v, t in enumerate(is_list) if t == k] for k in KINDS[index].takes_lists]
        program.append(Statement(index, tuple(random.choice(each[-2:]) for each in own)))
        is_list.append(KINDS[index].gives_list)
    types = ["integer list" if each else "integer" for each in (*is_list[:2], is_list[-1])]
    rows = [(random.sample(range(-9, 20), random.randint(1, 5)), n) for n in (0, 1, 2)]
    return Drawn(LANGUAGES["intlists"], to_expr(program, 2), _columns(random, 2), types, rows)


def lambdas(random, depth=3):
    type, inputs = random.choice(functional.TYPES), functional.INPUTS
    language = Functional([*inputs, type])
    expr = language.tidy(functional.program(random, type, depth))
    columns = [c for c in _columns(random, len(COLUMNS)) if len(c) > 1 or c == "x"][:5]
    columns += [f"x{number}" for number in range(len(inputs) - 5)]
    rows = [tuple(functional.value(random, each) for each in inputs) for _ in range(3)]
    return Drawn(language, expr, columns, [*map(str, inputs), str(type)], rows)


def defined(random, depth=3):
    output = random.choice([3, "a", 0.5, True])
    expr = typed(random, OWN, [int, str], type(output), depth)
    task = Task(examples=[Example((1, "a"), output)])
    language = OWN.for_task(task)
    types = language.signature(task.examples)
    rows = [(random.randint(-5, 9), random.choice(STRINGS)) for _ in range(3)]
    return Drawn(language, expr, _columns(random, 2), types, rows)


def sygus(random, depth=3):
    family = random.choice(list(FAMILIES.values()))
    language = Sygus(family.heading)
    grammar, function = language.problem.grammar, language.problem.function

    def draw(name, depth):
        calls = [rule for rule in grammar.rules[name] if isinstance(rule, Application)]
        leaves = [rule for rule in grammar.rules[name] if rule not in calls]
        if leaves and (depth <= 0 or not calls or random.random() < 0.2):
            return random.choice(leaves)
        symbol, args = random.choice(calls if depth > 0 else calls[:1])
        return Call(symbol.operator.name, tuple(draw(arg, depth - 1) for arg in args))

    rows = [family.row(random) for _ in range(3)]
    columns, types = list(function.parameters), language.signature([])
    return Drawn(language, draw(grammar.start, depth), columns, types, rows)


DRAWERS = {each.__name__: each for each in (text, intlists, lambdas, defined, sygus)}


def drawn(name, count, depth=3):
    random = Random(0)
    return (DRAWERS[name](random, depth) for _ in range(count))
