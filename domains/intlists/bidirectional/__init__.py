"""A search from both ends: terms are built from the inputs, and specs from the outputs."""
