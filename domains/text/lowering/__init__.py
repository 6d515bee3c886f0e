"""Lowers a text program to column operations, which exports print and `apply` runs.

The engine's operators read any text: every form of a date, any script, emoji of several code
points. Lowering specialises them to what some rows were seen to hold (`facts.py`), and guards the
result, so that any other row gives null. `operations.py` lists what it lowers to, `rules/` has the
rule for each operator, and `layouts/` works out how a date or a number is written.
"""

# The plain evaluator takes about as long for this many rows as Polars takes to import.
MANY_ROWS = 10_000
