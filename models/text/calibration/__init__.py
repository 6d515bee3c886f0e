"""Fits the learned models behind `confidence`, `doubtful` and `unconvincing`."""
