"""Functions of draws: summaries, diagnostics, hypotheses, effects and LOO."""
