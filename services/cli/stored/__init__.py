"""The commands for what a server stores. A terminal gets words, and a pipe gets JSON Lines."""
