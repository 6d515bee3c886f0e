"""SyGuS problems that are given by examples."""
