"""Simulation-based calibration of the whole sampler. Run it with `python -m calibration`."""
