"""The networks: their weights, how they are run, and how they are trained."""
