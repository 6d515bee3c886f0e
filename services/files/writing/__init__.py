"""Writes tables where the user wants them, in their own format or in another."""
