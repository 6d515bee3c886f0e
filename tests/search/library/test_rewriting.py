"""Rewriting with a library's functions changes no program's meaning."""

from random import Random

import pytest

from bench import abstraction
from synthmill.domains.sygus.language import Sygus
from synthmill.search.library.functions import Function, inline, parameter
from synthmill.search.library.rewriting import rewrite, rewrite_all
from synthmill.search.library.showing import show
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Const,
    Input,
    Lambda,
    Let,
    Var,
    free_variables,
    parts_of,
    walk,
)
from tests.domains.custom.making import own_registry  # noqa: F401
from tests.domains.functional import programs
from tests.helpers import LANGUAGES
from tests.search import languages

X, A, B, ONE = Input(0), Var("a"), Var("b"), Const(1)
FUNCTIONAL = LANGUAGES["functional"]


def call(name, *args):
    return Call(name, args)


def size(expr):
    return sum(not isinstance(part, Lambda) for part in walk(expr))


def normal(language, expr, scope=()):
    """A text that is the same for programs that differ only by renaming and swapping."""
    match expr:
        case Var(name) if name in scope:
            return f"${scope.index(name)}"
        case Lambda(params, body):
            return f"({len(params)} -> {normal(language, body, params + scope)})"
        case Call(name, args):
            texts = [normal(language, arg, scope) for arg in args]
            if len(args) == 2 and (other := language.swapped(name)):
                name, texts = other, sorted(texts) if other == name else texts[::-1]
            return f"{name}({', '.join(texts)})"
    return repr(expr)


def cut_from(random, name, expr):
    """A function that matches a random call in the expression."""
    cut = []

    def body(part, scope, is_root=False):
        is_outer = type(part) is Input or (type(part) is Var and part.name not in scope)
        if is_outer or (type(part) is not Lambda and not is_root and random.random() < 0.25):
            used = [name for name in scope if name in free_variables(part) or random.random() < 0.2]
            key = part, tuple(dict.fromkeys(used))
            cut.extend([key] * (key not in cut))
            return parameter(cut.index(key), *map(Var, key[1]))
        if type(part) is Lambda:
            return Lambda(part.params, body(part.body, scope + part.params))
        return call(part.operator, *(body(p, scope) for p in part.args)) if parts_of(part) else part

    made = body(random.choice([p for p in walk(expr) if type(p) is Call and p.args]), (), True)
    return Function(name, tuple(len(used) for _, used in cut), made)


def lisp_cases(random):
    lisp = abstraction.load_lisp()
    sampler = abstraction.Sampler(lisp, random)
    rows = [((), 0), ((3, 0, 2), 1), ((1, 1, 4, 7), 3), ((5,), -2)]
    return [(lisp, sampler.program()[0], rows) for _ in range(300)]


def functional_cases(random):
    """Half are tidied, as a search gives them. The others have parameters that hide others."""
    read = FUNCTIONAL.read
    return [
        (
            FUNCTIONAL,
            FUNCTIONAL.tidy(expr) if number % 2 else expr,
            [tuple(map(read, row, map(str, programs.INPUTS))) for row in rows],
        )
        for number, (expr, _, rows) in enumerate(programs.cases(350))
    ]


def sygus_cases(random):
    drawn = [languages.sygus(random, 4) for _ in range(100)]
    return [(each.language, each.expr, each.rows) for each in drawn]


@pytest.mark.parametrize("draw", [lisp_cases, functional_cases, sygus_cases])
def test_a_rewritten_program_inlines_to_itself_and_behaves_the_same(draw):
    random, library, shortened, defined = Random(0), [], 0, 0
    cases = [case for case in draw(random) if parts_of(case[1])]
    for number, (language, expr, rows) in enumerate(cases):
        # The second function may call the first, and others are left from earlier programs.
        library = library[: 2 * (number % 8)]
        for name in f"f{number}", f"g{number}":
            form = rewrite(expr, library)
            library += [cut_from(random, name, form)] if parts_of(form) else []
        form = rewrite(expr, library, language)
        back = inline(form, library)
        assert normal(language, back) == normal(language, expr)
        values = language.term(expr, rows).values
        assert language.term(back, rows).values == values
        assert size(form) <= size(expr)
        shortened += size(form) < size(expr)
        defined += any(value is not NO_OUTPUT for value in values)
    assert shortened > 0.6 * len(cases)
    assert defined > 0.3 * len(cases)


def test_an_argument_never_takes_a_variable_out_of_its_lambda():
    shift = Function("shift", (0,), call("map", Lambda(("a",), call("add", A, parameter(0))), ONE))
    doubling = call("map", Lambda(("b",), call("add", B, B)), ONE)
    assert rewrite(doubling, [shift]) == call("map", Lambda(("a",), call("add", A, A)), ONE)
    # A variable from further out may be an argument, even one with the name of the body's own.
    outer = call("map", Lambda(("b",), call("add", B, A)), ONE)
    assert rewrite(outer, [shift]) == call("shift", A)
    assert free_variables(inline(call("shift", A), [shift])) == {"a"}


def test_a_parameter_that_is_renamed_to_avoid_capture_is_not_then_replaced():
    each = Function("each", (1,), call("map", Lambda(("b",), parameter(0, B)), ONE))
    expr = call("map", Lambda(("c",), call("filter", Lambda(("d",), Var("d")), Var("c"))), ONE)
    use = call("each", Lambda(("a",), call("filter", Lambda(("b",), B), A)))
    assert normal(FUNCTIONAL, inline(use, [each])) == normal(FUNCTIONAL, expr)


def test_an_argument_in_a_branch_that_is_not_taken_may_have_no_output():
    test = call("is_empty", parameter(0))
    library = [Function("or_one", (0, 0), call("if", test, ONE, parameter(1)))]
    form = rewrite(call("if", call("is_empty", X), ONE, call("head", X)), library)
    assert form == call("or_one", X, call("head", X))
    assert FUNCTIONAL.term(inline(form, library), [((),), ((7,),)]).values == (1, 7)


def test_the_smallest_form_may_pass_over_a_match_at_the_root():
    outer = Function("outer", (0,), call("sum", call("tail", parameter(0))))
    inner = Function("inner", (0,), call("tail", call("sort", call("unique", parameter(0)))))
    expr = call("sum", call("tail", call("sort", call("unique", X))))
    assert rewrite(expr, [outer, inner]) == call("sum", call("inner", X))


def test_a_repeated_parameter_needs_equal_arguments():
    double = Function("double", (0,), call("add", parameter(0), parameter(0)))
    exprs = [call("add", ONE, other) for other in (ONE, Const(True), Const(1.0), X)]
    forms = rewrite_all(exprs, [double])
    assert list(map(repr, forms)) == list(map(repr, [call("double", ONE), *exprs[1:]]))


def test_the_language_says_which_arguments_may_be_swapped():
    library = [
        Function(f"{name}_one", (0,), call(name, ONE, parameter(0)))
        for name in ("add", "less", "subtract")
    ]
    exprs = [call(name, X, ONE) for name in ("add", "greater", "subtract")]
    assert rewrite_all(exprs, library) == exprs
    swapped = [call("add_one", X), call("less_one", X), exprs[2]]
    assert rewrite_all(exprs, library, FUNCTIONAL) == swapped


def test_it_rewrites_inside_a_let():
    double = Function("double", (0,), call("add", parameter(0), parameter(0)))
    expr = Let("b", call("add", X, X), call("add", B, B))
    assert rewrite(expr, [double]) == Let("a", call("double", X), call("double", A))


def test_a_huge_program_stays_as_it_is():
    twice = Function("twice", (0,), call("tail", call("tail", parameter(0))))
    deep = wide = X
    for _ in range(5000):
        deep = call("tail", deep)
    for _ in range(60):
        wide = call("concat", wide, wide)
    assert all(rewrite(expr, [twice]) is expr for expr in (deep, wide))


def test_functions_and_their_calls_are_printed_in_the_style_of_the_language():
    body = call("sum", call("map", Lambda(("a",), call("add", parameter(0, A), A)), parameter(1)))
    assert show(FUNCTIONAL, Function("f1", (1, 0), body)) == "f1(p, x) = sum(map(a -> p(a) + a, x))"
    assert show(FUNCTIONAL, Function("f2", (), call("add", ONE, ONE))) == "f2 = 1 + 1"
    use = call("f1", Lambda(("a",), call("f2")), X)
    assert FUNCTIONAL.show_term(use, ["items"]) == "f1(a -> f2, items)"
    # This language has read no problem, so it knows none of these operators.
    body = call("(str.++ String String)", parameter(0), call('" "'))
    assert show(Sygus(), Function("f1", (0,), body)) == '(f1 x) = (str.++ x " ")'
