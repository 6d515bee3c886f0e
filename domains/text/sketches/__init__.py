"""Fills the holes of a text sketch, by deduction where it can and by enumeration elsewhere."""
