"""The commands that work on table files."""
