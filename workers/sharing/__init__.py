"""A search that several processes work on, through a frontier in Redis."""
