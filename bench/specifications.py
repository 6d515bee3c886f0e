"""Logical specifications. Those of the bit tricks go bit by bit, and so give no answer away."""

from collections.abc import Callable, Iterable

import cvc5

_WIDTH = 32
_WORD = f"(_ BitVec {_WIDTH})"
_BIT_GRAMMAR = f"""((W {_WORD}))
  ((W {_WORD} ((Variable {_WORD}) #x00000000 #x00000001 #x0000001f (bvnot W) (bvneg W) (bvand W W)
    (bvor W W) (bvxor W W) (bvadd W W) (bvsub W W) (bvshl W W) (bvlshr W W) (bvashr W W))))"""


def maximum(count: int) -> str:
    names = [f"x{number}" for number in range(1, count + 1)]
    call = f"(largest {' '.join(names)})"
    return "\n".join(
        [
            "(set-logic LIA)",
            f"(synth-fun largest ({' '.join(f'({name} Int)' for name in names)}) Int",
            f"  ((I Int) (B Bool)) ((I Int ({' '.join(names)} 0 1 (+ I I) (- I I) (ite B I I)))",
            "  (B Bool ((and B B) (or B B) (not B) (<= I I) (= I I) (>= I I)))))",
            *(f"(declare-var {name} Int)" for name in names),
            *(f"(constraint (>= {call} {name}))" for name in names),
            f"(constraint (or {' '.join(f'(= {call} {name})' for name in names)}))",
            "(check-synth)",
        ]
    )


def _trick(names: str, constraints: Callable[[str], Iterable[str]]) -> str:
    return "\n".join(
        [
            "(set-logic BV)",
            f"(synth-fun f ({' '.join(f'({n} {_WORD})' for n in names)}) {_WORD} {_BIT_GRAMMAR})",
            *(f"(declare-var {name} {_WORD})" for name in names),
            *(f"(constraint {each})" for each in constraints(f"(f {' '.join(names)})")),
            "(check-synth)",
        ]
    )


def _bitwise(rule: str) -> str:
    """The rule says when a bit is set: from x's own, and whether all below are zeros, or ones."""

    def constraints(call: str) -> Iterable[str]:
        for place in range(_WIDTH):
            own, result = (f"(= ((_ extract {place} {place}) {of}) #b1)" for of in ("x", call))
            zeros, ones = (
                f"(= ((_ extract {place - 1} 0) x) #b{bit * place})" if place else "true"
                for bit in "01"
            )
            yield f"(= {result} {rule.format(own=own, zeros=zeros, ones=ones)})"

    return _trick("x", constraints)


def _wide(word: str) -> str:
    return f"((_ zero_extend 1) {word})"


def _average(call: str, odd: int) -> list[str]:
    """Twice the result is within one of the sum, which needs a further bit."""
    total, twice = f"(bvadd {_wide('x')} {_wide('y')})", f"(bvadd {_wide(call)} {_wide(call)})"
    rest = f"(bvsub {twice} {total})" if odd else f"(bvsub {total} {twice})"
    return [f"(bvule {rest} (_ bv1 {_WIDTH + 1}))"]


_ZERO_WORD = "#x00000000"
BIT_TRICKS = {
    "clear the lowest one": _bitwise("(and {own} (not {zeros}))"),
    "keep the lowest one": _bitwise("(and {own} {zeros})"),
    "set the lowest zero": _bitwise("(or {own} {ones})"),
    "mark the lowest zero": _bitwise("(and (not {own}) {ones})"),
    "mask the trailing zeros": _bitwise("(and (not {own}) {zeros})"),
    "fill below the lowest one": _bitwise("(or {own} {zeros})"),
    "absolute value": _trick(
        "x",
        lambda call: [
            f"(=> (bvsge x {_ZERO_WORD}) (= {call} x))",
            f"(=> (bvslt x {_ZERO_WORD}) (= (bvadd {call} x) {_ZERO_WORD}))",
        ],
    ),
    "sign": _trick(
        "x",
        lambda call: [
            f"(=> ({test} x {_ZERO_WORD}) (= {call} {value}))"
            for test, value in (("bvsgt", "#x00000001"), ("=", "x"), ("bvslt", "#xffffffff"))
        ],
    ),
    "average, rounded down": _trick("xy", lambda call: _average(call, 0)),
    "average, rounded up": _trick("xy", lambda call: _average(call, 1)),
}
SPECIFICATIONS = {f"max of {count}": maximum(count) for count in range(2, 6)} | BIT_TRICKS


def cvc5_confirms(source: str, answer: str) -> bool:
    """For a problem with each command but `synth-fun` on a line of its own."""
    lines = source.splitlines()
    variables = [line.replace("-var", "-const", 1) for line in lines if "(declare-var" in line]
    constraints = [line.replace("constraint", "and true", 1) for line in lines if "(constr" in line]
    script = f"(set-logic ALL) {answer} {' '.join(variables)}"
    script += f"(assert (not (and true {' '.join(constraints)}))) (check-sat)"
    parser, said = cvc5.InputParser(solver := cvc5.Solver(cvc5.TermManager())), ""
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "answer")
    while not (command := parser.nextCommand()).isNull():
        said += command.invoke(solver, parser.getSymbolManager())
    return said.strip() == "unsat"
