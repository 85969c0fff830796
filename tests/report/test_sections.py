from posterity.report.sections import failed_diagnostics


def test_a_fit_made_only_for_a_comparison_counts_among_the_failed_diagnostics():
    sound, unsound = {"diagnostics": {"ok": True}}, {"diagnostics": {"ok": False}}
    ranked = {"a": {"ok": True}, "b": {"ok": False}, "c": {"ok": False}}
    document = {
        "models": {"a": sound, "b": unsound, "c": sound, "d": {"error": "It crashed."}},
        "anova": {"e": unsound},
        "comparisons": {"y": {"models": ranked}, "z": {"error": "No row is in common."}},
    }
    assert failed_diagnostics(document) == ["b", "e", "c"]
