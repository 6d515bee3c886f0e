"""Writes a pipeline as one SELECT, for DuckDB, Postgres or Spark."""
