"""Failures staged with real processes. Run them all with `python -m drills`."""
