"""Functions that are learned from solved tasks, after DreamCoder (Ellis et al. 2021)."""
