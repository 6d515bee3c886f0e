"""Typed, higher-order programs over nested lists and trees, after λ² (Feser et al. 2015)."""
