"""Writes a text program in words, or as code. Each target prints the same lowering."""
