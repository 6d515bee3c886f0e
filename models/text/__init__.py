"""The networks for text, and what they learn from."""
