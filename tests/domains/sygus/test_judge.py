import pytest

from tests.domains.sygus.judge import check

HEADING = "f ((x Int) (y Int)) Int"
RULES = (
    "((Other Int (y)) (Start Int (Alias (+ Start Start) (twice (- x Other)))) (Alias Int (x 1)))"
)
OPEN = "((S Int)) ((S Int ((Constant Int) (* S (Variable Int)) (div S S))))"


def judge(grammar, body, heading=HEADING):
    source = f"""(define-fun twice ((n Int)) Int (* 2 n)) ; Not this: (constraint false)
        (synth-fun {HEADING} {grammar}) (constraint (= (f 2 0) 4)) (check-synth)"""
    check(source, f"(define-fun {heading} {body})")


@pytest.mark.parametrize(
    ("grammar", "right", "wrong", "cause"),
    [
        (RULES, "(+ x x)", "(+ x 1)", "constraint"),
        (RULES, "(+ x (+ 1 1))", "(+ x 1 1)", "grammar"),
        (RULES, "(+ x (+ 1 1))", "(+ x 2)", "grammar"),
        (RULES, "(twice (- x y))", "(twice x)", "grammar"),
        (RULES, "(+ x x)", "(+ (+ x x) y)", "grammar"),
        (OPEN, "(* 2 x)", "(* 2 2)", "grammar"),
        (OPEN, "(* 2 x)", "(* x x)", "grammar"),
        (OPEN, "(div (- 4) (- 1))", "(div 4 0)", "constraint"),
        ("", "(* x x)", "x", "constraint"),
    ],
)
def test_the_judge_tells_a_right_answer_from_a_wrong_one(grammar, right, wrong, cause):
    judge(grammar, right)
    with pytest.raises(AssertionError, match=cause):
        judge(grammar, wrong)


def test_the_judge_rejects_another_heading():
    with pytest.raises(AssertionError, match="heading"):
        judge(RULES, "(+ x x)", "f ((x Int) (z Int)) Int")
