"""Posterity beside its peers, on one machine. Run it with `python -m benchmarks`."""
