"""Learning a library from solved tasks, after DreamCoder (Ellis et al. 2021)."""
