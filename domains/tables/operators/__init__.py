"""The language of pipelines: its steps, and what each does to a table."""
