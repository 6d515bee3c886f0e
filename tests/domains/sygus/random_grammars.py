"""Problems over any of the operators, each made from a term whose values Z3 works out."""

from typing import NamedTuple

import z3

V = "(_ BitVec 8)"
SORTS = {"B": "Bool", "I": "Int", "S": "String", "V": V}
LITERALS = {
    "B": ["true", "false"],
    "I": ["0", "1", "2", "7", "(- 3)", "40"],
    "S": ['""', '"a"', '"-"', '"ab-a"', '"12"', '"b 7"'],
    "V": ["#x00", "#x01", "#x03", "#x80", "#xa7", "#xff"],
}
DEFINITIONS = f"""(define-fun pick ((c {V}) (a {V}) (b {V})) {V} (ite (bvslt c #x01) a b))
(define-fun from ((a {V})) {V} (bvsub #xf0 a))
(define-fun minus ((a {V}) (b {V})) {V} (bvsub a b))
(define-fun swapped ((a {V}) (b {V})) {V} (bvsub b a))
(define-fun mixed ((a {V})) {V} (let ((b (bvlshr #xc3 a))) (bvsmod b #xfd)))
(define-fun both ((a Bool) (b Bool)) Bool (=> true a (not b)))"""
# By the result's sort, and then the arguments'.
HEADS = {
    "B": {
        "B": "not",
        "BB": "and or xor => = both",
        "BBB": "ite distinct",
        "II": "= < >=",
        "SS": "= str.< str.prefixof str.suffixof str.contains",
        "VV": "= distinct bvult bvsge",
    },
    "I": {
        "I": "- abs",
        "II": "+ - *",
        "III": "+",
        "BII": "ite",
        "S": "str.len str.to_int str.to_code",
        "SSI": "str.indexof",
        "V": "bv2nat",
    },
    "S": {
        "I": "str.from_int",
        "SS": "str.++",
        "SI": "str.at",
        "SII": "str.substr",
        "SSS": "str.++ str.replace",
        "BSS": "ite",
    },
    "V": {
        "V": "bvnot bvneg from mixed",
        "VV": "bvand bvor bvxor bvadd bvsub bvmul bvshl bvlshr bvashr bvudiv bvsrem minus swapped",
        "VVV": "pick bvadd",
        "BVV": "ite",
    },
}


class Case(NamedTuple):
    source: str
    size: int  # Of a term that fits.


def random_case(random, size):
    kinds = random.choice(["V", "BV", "BV", "BI", "SI", "SIB", "BISV"])
    kinds = random.sample(kinds, len(kinds))
    leaves = {kind: [kind.lower(), random.choice(LITERALS[kind])] for kind in kinds}
    calls = {kind: some_calls(random, kind, kinds) for kind in kinds}

    def draw(kind, size):
        if size < 2:
            return random.choice(leaves[kind]), 1
        head, args = random.choice(calls[kind])
        terms, sizes = zip(*(draw(arg, (size - 1) // len(args)) for arg in args), strict=True)
        return f"({head} {' '.join(terms)})", 1 + sum(sizes)

    term, size = draw(kinds[0], size)
    heading = f"f ({' '.join(f'({k.lower()} {SORTS[k]})' for k in kinds)}) {SORTS[kinds[0]]}"
    groups = []
    for kind in kinds:
        rules = leaves[kind] + [f"({head} {' '.join(args)})" for head, args in calls[kind]]
        rules += [f"(Constant {SORTS[kind]})"] * (random.random() < 0.2)
        groups.append(f"({kind} {SORTS[kind]} ({' '.join(rules)}))")
    rows = [f"(f {' '.join(random.choice(LITERALS[k]) for k in kinds)})" for _ in range(6)]
    outputs = values(f"{DEFINITIONS} (define-fun {heading} {term})", rows)
    lines = [f"(constraint (= {row} {output}))" for row, output in zip(rows, outputs, strict=True)]
    synth_fun = f"(synth-fun {heading} ({' '.join(groups)}))"
    return Case("\n".join([DEFINITIONS, synth_fun, *lines, "(check-synth)"]), size)


def some_calls(random, kind, kinds):
    usable = [(args, heads) for args, heads in HEADS[kind].items() if set(args) <= set(kinds)]
    return random.sample([(head, args) for args, heads in usable for head in heads.split()], 4)


def values(definitions, calls):
    claims = z3.parse_smt2_string(definitions + "".join(f"(assert (= {c} {c}))" for c in calls))
    return [z3.Model().eval(claim.arg(0), model_completion=True).sexpr() for claim in claims]
