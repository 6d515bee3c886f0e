"""Compares the results of several runs on the same tasks."""
