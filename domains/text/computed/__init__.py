"""Values that are computed forward from a row, and then matched against parts of the outputs.

Deduction works back from an output, which takes a witness function for each operator. Arithmetic
and conversions have none. Instead `finder.py` runs them on the examples before the search, and
hands it the few results that the outputs seem to hold. The search cuts, formats and joins those
like the texts, numbers and dates of the row itself.
"""
