"""Learns the programs for the columns of a table that is held in memory."""
