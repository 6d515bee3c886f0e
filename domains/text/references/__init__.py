"""The user's own tables, in which a program may look a key up.

`joins.py` finds the lookups that the examples allow, and the search takes their values as further
columns. So whatever it can do with a cell, it can do with a value that was looked up.
"""
