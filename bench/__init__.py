"""Benchmarks. Run them all with `python -m bench`, or name some: `python -m bench kernel`."""
