"""Rows whose output is in doubt, though no rival program may differ there."""
