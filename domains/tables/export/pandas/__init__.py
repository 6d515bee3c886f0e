"""Writes a pipeline for pandas."""
