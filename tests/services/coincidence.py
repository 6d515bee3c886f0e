"""A job that the text language can't do, since it adds no numbers, but that a program fits."""

from tests.helpers import task

SUMS = {"12 31": "43", "7 8": "15", "20 6": "26"}
OTHER_SUMS = {"5 9": "14", "11 13": "24", "40 2": "42", "3 35": "38"}
TASK = task(*SUMS.items(), inputs=[[row] for row in OTHER_SUMS])


def table(*answered):
    rows = SUMS | {row: text * (row in answered) for row, text in OTHER_SUMS.items()}
    return "terms,sum\n" + "".join(f"{row},{text}\n" for row, text in rows.items())
