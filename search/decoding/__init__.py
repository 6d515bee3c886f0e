"""Beam search over the programs that a network writes, as in RobustFill (Devlin et al. 2017)."""
