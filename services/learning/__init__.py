"""DreamCoder's loop (Ellis et al. 2021), which the `learn` command and the Python API share."""

ROUNDS = 5
