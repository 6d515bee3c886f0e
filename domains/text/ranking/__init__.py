"""The written ranker: penalties for what a program does on the examples and on other rows."""
