"""Searches that follow a network, beside the search by length."""
