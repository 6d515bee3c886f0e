"""Problems that are written by hand, each with the function that gives its examples."""

from random import Random


def literal(value, width):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    if width:
        return f"#b{value % 2**width:0{width}b}"
    return str(value) if value >= 0 else f"(- {-value})"


def posed(heading, function, rows, width=0):
    """`V` stands for the sort of bit-vectors."""
    rows = [row if isinstance(row, tuple) else (row,) for row in rows]
    constraints = [
        f"(constraint (= (f {' '.join(literal(cell, width) for cell in row)}) "
        f"{literal(function(*row), width)}))"
        for row in rows
    ]
    heading = heading.replace(" V", f" (_ BitVec {width})")
    return "\n".join([heading, *constraints, "(check-synth)"])


def words(width, count=12):
    random = Random(0)
    return [random.getrandbits(width) for _ in range(count)]


NUMBERS = [-30, -7, 0, 1, 5, 22, 49, 50, 51, 77, 90]
PAIRS = [(a, b) for a in (-4, 0, 3, 9) for b in (-5, 2, 7)]
NAMES = ["Ada Lovelace", "Zoë Kravitz", 'Al "B" C', "X Y"]
WRITTEN = {
    "a conditional": posed(
        """(synth-fun f ((x Int) (y Int)) Int ((I Int) (B Bool))
        ((I Int ((Variable Int) 0 (ite B I I))) (B Bool ((<= I I)))))""",
        lambda x, y: max(x, y, 0),
        PAIRS,
    ),
    "a conditional that can't hold another": posed(
        """(synth-fun f ((x Int) (y Int)) Int
        ((Start Int ((ite (< I I) I I))) (I Int (x y (- I I)))))""",
        lambda x, y: abs(x - y),
        PAIRS,
    ),
    "a defined conditional": posed(
        """(define-fun half ((x V)) V (bvlshr x #x0001))
        (define-fun if0 ((x V) (y V) (z V)) V (ite (= x #x0001) y z))
        (synth-fun f ((x V)) V ((Start V (x #x0001 (half Start) (bvnot Start)
        (bvand Start Start) (bvadd Start Start) (if0 Start Start Start)))))""",
        lambda x: x * 3 + 1 if x % 2 else x // 2,
        words(16, 40),
        16,
    ),
    "version 1 with a late start and aliases": posed(
        """(synth-fun f ((s String)) String ((I Int (0 -1 (str.indexof S " " 0) (str.len S)))
        (Start String (S)) (S String (Start s (str.substr S I I) (int.to.str I) (str.++ S S)))))""",
        lambda s: s.split()[0] + str(len(s)),
        NAMES,
    ),
    "nested terms": posed(
        "(synth-fun f ((x Int)) Int ((S Int)) ((S Int (x (+ (* 2 S) (- 1)) (div S (+ 1 1 1))))))",
        lambda x: (2 * x - 1) // 3,
        NUMBERS,
    ),
    "a negated literal": posed(
        "(synth-fun f ((x Int)) Int ((S Int (5 (- S)))))", lambda x: -5, [1]
    ),
    "no parameters": """(synth-fun f () Int ((S Int (1 (+ S S)))))
        (constraint (= f 3)) (check-synth)""",
    "quoted names and a defined sort": posed(
        "(define-sort N () Int) (synth-fun f ((|a b| N)) N ((|S 1| N (|a b| (* |S 1| |S 1|)))))",
        lambda x: x**3,
        NUMBERS,
    ),
    "any integer": posed(
        "(synth-fun f ((x Int)) Int ((S Int)) ((S Int (x (Constant Int) (+ S S)))))",
        lambda x: x - 4321,
        NUMBERS,
    ),
    "any string": posed(
        "(synth-fun f ((s String)) String ((S String (s (Constant String) (str.++ S S)))))",
        lambda s: f'Chère "{s}"',
        NAMES,
    ),
    "integers with no grammar": posed("(synth-fun f ((x Int)) Int)", lambda x: 17 * x, NUMBERS),
    "strings with no grammar": posed(
        "(synth-fun f ((s String)) Int)", lambda s: s.index(" "), NAMES
    ),
    "booleans with no grammar": posed(
        "(synth-fun f ((a Bool) (b Bool) (c Bool)) Bool)",
        lambda *votes: sum(votes) > 1,
        [(n & 1 > 0, n & 2 > 0, n & 4 > 0) for n in range(8)],
    ),
    "wide bit-vectors": posed(
        "(synth-fun f ((x V)) V ((S V (x (Constant V) (bvnot S) (bvadd S S)))))",
        lambda x: ~x + 3**70,
        words(130),
        130,
    ),
    "several widths": posed(
        """(synth-fun f ((x V)) V ((S V (x (concat H H)))
        (H (_ BitVec 4) (((_ extract 7 4) S) ((_ extract 3 0) S) (bvnot H)))))""",
        lambda x: ~x << 4 | x >> 4,
        words(8),
        8,
    ),
}
