import re
from random import Random

import pytest

import synthmill
from bench import sketches
from bench.specifications import SPECIFICATIONS, cvc5_confirms, maximum
from synthmill.search.smt import z3
from tests.domains.sygus import judge
from tests.helpers import ROOT, cli

GRAMMAR = "((I Int (x y 0 1 (+ I I) (- I I) (ite B I I))) (B Bool ((<= I I))))"
INTEGERS = (
    f"(synth-fun f ((x Int) (y Int)) Int {GRAMMAR})\n(declare-var x Int)\n(declare-var y Int)"
)
WORD = "(_ BitVec 32)"


def posed(*constraints, heading=INTEGERS):
    return "\n".join([heading, *(f"(constraint {each})" for each in constraints), "(check-synth)"])


def solved(source, **fields):
    return synthmill.solve_task({"source": source, "timeout": 120} | fields)


def proved(source, **fields):
    """The body, once cvc5 and a check of the grammar agree."""
    result = solved(source, **fields)
    assert result["status"] == "solved", result["message"]
    assert result["proved"]
    for program in result["programs"]:
        assert cvc5_confirms(source, program["text"])
    (definition,) = judge.parse(result["programs"][0]["text"])
    (wanted,) = (command for command in judge.parse(source) if command[0] == "synth-fun")
    assert "sketch" in fields or not wanted[4:] or judge.derives(wanted, definition[-1], {})
    return judge.text(definition[-1])


@pytest.mark.parametrize("name", SPECIFICATIONS)
def test_a_classic_is_proved(name):
    assert proved(SPECIFICATIONS[name])


def test_cvc5_confirms_no_wrong_answer():
    wrong = "(define-fun largest ((x1 Int) (x2 Int)) Int (ite (<= x1 x2) x2 (+ x1 1)))"
    assert not cvc5_confirms(maximum(2), wrong)


@pytest.mark.parametrize(
    "constraints",
    [
        ["(> (f x y) x)", "(> (f x y) y)"],
        ["(=> (> x y) (= (f x y) (- x y)))"],
        ["(= (f x y) (f y x))", "(>= (f x y) x)"],
        ["(= (f 0 y) y)", "(= (f (+ x 1) y) (+ (f x y) 2))"],
        ["(= (f (f x y) y) x)", "(= (f 1 5) 4)"],
        ["(> (f 1 2) 4)", "(< (f 2 1) 4)"],
        ["(let ((d (- x y))) (let ((x (f x y))) (and (>= x 0) (= (* x x) (* d d)))))"],
        ["(=> (and (distinct y 0) (= (div x y) 1)) (>= (f x y) (mod x y)))", "(= (f 9 5) 4)"],
        ["(= (f x 0) (+ x x))", "(= (f 0 x) (- x))"],
    ],
    ids=lambda constraints: constraints[0],
)
def test_constraints_may_leave_values_open_and_tie_calls_together(constraints):
    assert proved(posed(*constraints))


def test_a_failure_that_no_sample_hits_is_found_by_z3():
    heading = "(synth-fun f ((x Int)) Int)\n(declare-var x Int)"
    source = posed("(= (f x) (ite (= (* 3 x) 370368) 0 x))", heading=heading)
    assert proved(source, sketch="(ite (= x ??) 0 x)") == "(ite (= x 123456) 0 x)"


def test_strings_and_booleans_have_specifications_too():
    heading = "(synth-fun f ((s String)) String)\n(declare-var s String)"
    assert proved(posed('(= (f s) (str.++ s "!" s))', heading=heading))
    heading = "(synth-fun f ((a Bool) (b Bool)) Bool)\n(declare-var p Bool)\n(declare-var q Bool)"
    assert proved(posed("(distinct (f p q) (= p q))", heading=heading)) == "(xor a b)"


def test_names_that_z3_has_for_itself_mean_what_the_problem_says():
    heading = (
        "(define-fun x0 ((|a b| Int)) Int (let ((c0 (+ |a b| 1)) (|a b| 2)) (* c0 |a b|)))\n"
        "(synth-fun r ((f Int)) Int ((S Int (f 1 (x0 S)))))\n(declare-var d0 Int)"
    )
    result = solved(posed("(= (r d0) (+ (* 4 d0) 6))", heading=heading))
    assert result["proved"]
    assert result["programs"][0]["text"].endswith("(x0 (x0 f)))")


def test_a_proved_program_runs_on_inputs_and_can_be_the_smallest():
    result = solved(
        maximum(2), inputs=[[3, 8]], tests=[{"inputs": [5, 1], "output": 5}], stop="optimal"
    )
    assert (result["outputs"], result["tests"]["passed"], result["optimal"]) == ([8], 1, True)
    assert synthmill.load(result["programs"][0]["program"])(-2, -7) == -2


def test_every_listed_program_is_proved():
    assert proved(posed("(> (f x y) x)"), top_k=3)
    assert len(solved(posed("(> (f x y) x)"), top_k=3)["programs"]) > 1


def test_examples_alone_prove_nothing():
    result = solved(posed("(= (f 1 2) 3)"))
    assert (result["status"], result["proved"]) == ("solved", False)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (
            posed("(> (f x y) x)", "(< (f x y) y)"),
            "no function meets the constraints of lines 4, 5",
        ),
        (posed("(= (f x x) x)", "(= (f 1 1) 2)"), "the constraints leave no value for (f 1 1)"),
        (
            posed(
                "(> (f x) x)",
                heading="(synth-fun f ((x Int)) Int ((S Int (x 1)))) (declare-var x Int)",
            ),
            "no term of the grammar meets the constraints",
        ),
    ],
)
def test_what_nothing_meets_is_unsolvable(source, cause):
    result = solved(source)
    assert result["status"] == "unsolvable"
    assert cause in result["message"]


# No three positive cubes are like this, but no solver can show it.
FERMAT = posed(
    "(=> (and (> x 0) (> y 0) (> z 0)) (distinct (+ (* x x x) (* y y y)) (* z z z (f x y))))",
    heading="(synth-fun f ((x Int) (y Int)) Int ((I Int (1))))"
    "(declare-var x Int) (declare-var y Int) (declare-var z Int)",
)


def test_a_proof_that_never_ends_is_a_timeout_that_names_the_candidate():
    result = solved(FERMAT, timeout=4)
    assert (result["status"], result["proved"], result["programs"]) == ("timeout", False, [])
    assert result["message"].endswith("not proved: (define-fun f ((x Int) (y Int)) Int 1)")


def test_z3_giving_up_is_no_proof(monkeypatch):
    monkeypatch.setattr(z3, "_LARGEST_LIMIT", 200)
    result = solved(FERMAT)
    assert (result["status"], result["proved"]) == ("timeout", False)
    assert result["message"].startswith("Z3 gave up")


@pytest.mark.parametrize("sketch", sketches.CONSTANTS)
def test_two_constants_of_32_bits_are_solved_for(sketch):
    source = sketches.from_examples(sketches.CONSTANTS[sketch])
    (program,) = solved(source, sketch=sketch)["programs"]
    judge.check(source, program["text"])
    assert program["cost"] <= 7
    assert len(proved(sketches.from_a_formula(sketch), sketch=sketch)) == len(sketch) + 16


@pytest.mark.parametrize(
    "sketch", ["(bvadd (bvmul x ??const) ??const)", "(bvxor (bvlshr x ??const) ??const)"]
)
def test_constants_that_cannot_exist_are_unsolvable(sketch):
    assert solved(sketches.from_examples(lambda x: x * x), sketch=sketch)["status"] == "unsolvable"


def test_a_hole_stays_in_the_grammar_unless_it_asks_for_any_constant():
    heading = (
        "(synth-fun f ((x Int)) Int ((S Int ((+ A K))) (A Int (x (- A))) (K Int (1 (+ K K)))))"
    )
    source = posed("(= (f 1) 2)", "(= (f 5) (- 2))", heading=heading)
    (program,) = solved(source, sketch="(define-fun f ((x Int)) Int (+ ?? ??))")["programs"]
    judge.check(source, program["text"])
    assert solved(source, sketch="(+ ?? ??const)")["programs"][0]["text"].endswith("(+ (- x) 3))")


def test_a_holes_sort_comes_from_its_call_or_is_given():
    source = sketches.from_examples(lambda x: x >> 8 << 8 | 0x5A)
    for sketch in (
        "(concat ((_ extract 31 8) ??) (as ??const (_ BitVec 8)))",
        "(bvor (bvand ?? ??const) #x0000005a)",
    ):
        judge.check(source, solved(source, sketch=sketch)["programs"][0]["text"])


@pytest.mark.parametrize(
    ("sketch", "message"),
    [
        ("(+ x\n(str.len ??) z)", "line 2 of the sketch: z is not defined"),
        ("(<= ?? ??)", "line 1 of the sketch: <= gives Bool, not Int"),
        ('(+ ?? "a")', "+ doesn't take (?? String)"),
        ("(define-fun g () Int ??)", "it must start f ((x Int) (y Int)) Int"),
        ("", "it must be one term"),
        ("(f ?? 1)", "f is not supported here"),
    ],
)
def test_a_refused_sketch_says_where_and_why(sketch, message):
    for source in posed("(= (f 1 2) 3)"), posed("(> (f x y) x)"):
        result = solved(source, sketch=sketch)
        assert result["status"] == "invalid"
        assert message in result["message"]


def test_the_command_takes_a_sketch_and_says_what_is_proved():
    sketch = "(ite (<= x y) ?? ??)"
    done = cli("sygus", ROOT / "examples/max3.sl", "--sketch", sketch, "--timeout", 120)
    assert " Int (ite (<= x y) (ite " in done.stdout
    assert "proved for all inputs" in done.stderr


def test_lifting_finds_constants_wherever_there_are_some():
    random, lifted = Random(0), 0
    heads = "bvadd bvsub bvmul bvand bvor bvxor bvxnor bvlshr bvashr bvshl".split()  # noqa: SIM905

    def term(depth):
        if not depth:
            return random.choice(["x", "??const"])
        head = random.choice(heads)
        count = f"#x0{random.randrange(10)}"
        return (
            f"({head} {term(depth - 1)} {count if 'sh' in head else term(random.randrange(depth))})"
        )

    for _ in range(300):
        sketch = term(3)
        if not 0 < sketch.count("??") < 4:
            continue
        body = re.sub(r"\?\?const", lambda _: f"#x{random.randrange(256):02x}", sketch)
        examples = (f"(= (f #x{n:02x}) (g #x{n:02x}))" for n in random.sample(range(256), 6))
        word = "((x (_ BitVec 8))) (_ BitVec 8)"
        source = posed(*examples, heading=f"(define-fun g {word} {body}) (synth-fun f {word})")
        judge.check(source, solved(source, sketch=sketch)["programs"][0]["text"])
        lifted += 1
    assert lifted > 100


@pytest.mark.parametrize(
    ("rules", "constraints", "body"),
    [
        (
            "0 x (mod x 15)",
            ["(>= (f 0) 0)", "(>= (f 1) 0)", "(> (f 1) (f 0))", "(> (f 10) (f 20))"],
            "(mod x 15)",
        ),
        (
            "0 (+ x 20) (ite (= x 0) 20 7)",
            ["(>= (f 0) 0)", "(= (f (f 0)) 7)"],
            "(ite (= x 0) 20 7)",
        ),
        ("0 x 1 (+ S S)", ["(= (div 12 (f x)) 3)"], "(+ (+ 1 1) (+ 1 1))"),
    ],
)
def test_no_term_is_lost_on_a_row_that_an_earlier_guess_never_reached(rules, constraints, body):
    heading = f"(synth-fun f ((x Int)) Int ((S Int ({rules}))))\n(declare-var x Int)"
    assert len(proved(posed(*constraints, heading=heading))) == len(body)


@pytest.mark.parametrize(
    "constraint",
    [
        "(= (f s) (ite (> (str.len s) 20) (str.substr s 0 20) s))",
        "(= (str.len (f s)) 5)",
        '(=> (and (str.< "a" s "c")) (= (f s) s))',
    ],
)
def test_z3s_strings_are_read(constraint):
    heading = "(synth-fun f ((s String)) String)\n(declare-var s String)"
    assert solved(posed(constraint, heading=heading))["proved"]


def test_a_tie_that_no_function_meets_is_unsolvable():
    assert solved(posed("(< (f x y) (f y x))"))["status"] == "unsolvable"


def test_with_no_grammar_integers_are_divided_by_constants():
    heading = "(synth-fun f ((x Int)) Int)\n(declare-var x Int)"
    assert proved(posed("(<= 0 (- x (* 2 (f x))) 1)", heading=heading)) == "(div x 2)"


@pytest.mark.parametrize("product", ["((_ zero_extend 8) x) ??const", "?? ((_ zero_extend 8) x)"])
def test_a_hole_takes_its_siblings_width(product):
    heading = "(synth-fun f ((x (_ BitVec 8))) (_ BitVec 8))\n(declare-var x (_ BitVec 8))"
    source = posed("(=> (bvult x #x80) (= (f x) (bvudiv x #x03)))", heading=heading)
    assert proved(source, sketch=f"((_ extract 15 8) (bvmul {product}))")


def test_wrong_alternatives_do_not_hold_up_a_proved_program():
    """Only one function meets it, so every alternative is refuted."""
    result = solved(posed("(= (f x y) (+ x y))"), top_k=3)
    assert ([each["cost"] for each in result["programs"]], result["optimal"]) == ([3], True)
