"""The networks for integer lists, and the programs that they learn from."""
