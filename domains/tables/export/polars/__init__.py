"""Writes a pipeline for Polars. Large tables are reshaped by this very code."""
