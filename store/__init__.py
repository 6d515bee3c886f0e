"""Jobs, their tasks and results, leases and keys, in Postgres or SQLite."""
