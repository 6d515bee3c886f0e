"""A lowered program as one SQL expression. `printing.py` has what the three dialects share."""
