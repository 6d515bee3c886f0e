"""A job that the text language can't do, since it takes no roots, but that a program fits."""

from tests.helpers import task

ROOTS = {"16": "4", "81": "9", "144": "12"}
OTHER_ROOTS = {"49": "7", "169": "13", "25": "5", "361": "19"}
TASK = task(*ROOTS.items(), inputs=[[row] for row in OTHER_ROOTS])


def table(*answered):
    rows = ROOTS | {row: text * (row in answered) for row, text in OTHER_ROOTS.items()}
    return "area,side\n" + "".join(f"{row},{text}\n" for row, text in rows.items())
