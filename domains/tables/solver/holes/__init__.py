"""The choices for the hole of each operator, with the bits that each takes to describe."""
