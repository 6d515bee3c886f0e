"""Keeps a program from writing its constants, as in `Dear ,`, on a blank row."""

from collections.abc import Iterable, Sequence

from synthmill.domains.text.operators.choices.branching import conditional, nothing
from synthmill.domains.text.operators.choices.predicates import empty
from synthmill.domains.text.operators.concat import concat
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import Call, Expr, Input, Row, inputs_of
from synthmill.search.program.language import Language


def guard_blanks(
    language: Language, program: Expr, examples: Sequence[Row], rows: Sequence[Row]
) -> Expr:
    """Wraps the program in a test for blank rows, if the task has one and no example is blank."""
    columns = inputs_of(program) or range(len((examples or rows)[0]))

    def is_blank(row: Row) -> bool:
        return not any(row[column].strip() for column in columns)

    # Testing one cell first makes a long column several times as quick.
    blank = next((row for row in rows if not row[columns[0]].strip() and is_blank(row)), None)
    if blank is None or any(map(is_blank, examples)):
        return program
    if language.meets(evaluator(program, language.operators)(blank), ""):
        return program
    cells = concat.call(*map(Input, columns)) if len(columns) > 1 else Input(columns[0])
    return conditional.call(empty.call(cells), nothing.call(), program)


def guard_each(
    language: Language, program: Expr, places: Iterable[int], rows: Sequence[Row]
) -> Expr:
    """Gives no output for a row in which any one of these inputs is empty.

    It adds a test only where emptying that input leaves one of `rows` with an output.
    """
    run = evaluator(program, language.operators)
    tested = [
        place
        for place in places
        if not all(language.meets(run((*row[:place], "", *row[place + 1 :])), "") for row in rows)
    ]
    match program:
        case Call("if", (Call("empty", (Call("concat", cells),)), Call("nothing"), rest)):
            # The new tests make one for a wholly blank row needless.
            program = rest if any(Input(place) in cells for place in tested) else program
    for place in reversed(tested):
        program = conditional.call(empty.call(Input(place)), nothing.call(), program)
    return program
