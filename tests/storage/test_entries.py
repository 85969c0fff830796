import re

from hypothesis import given
from hypothesis import strategies as st

from posterity.storage.entries import Entry

awkward = st.sampled_from(
    ["<5", ">5", "x[1]", "x.1", "a/b", "..", ".", "a+b", "ü", "x" * 300, "x" * 301]
)


@given(st.lists(st.text(min_size=1) | awkward, unique=True))
def test_each_label_gets_its_own_valid_key_and_can_be_read_back(labels):
    entry = Entry("m", failed=False)
    entry.add_estimates("estimate/", {label: {"mean": n} for n, label in enumerate(labels)})
    found = {}
    for key, value in entry.metrics.items():
        assert re.fullmatch(r"estimate/[\w\- :][\w.\- :]{0,220}/mean", key)
        stem = key.removesuffix("/mean")
        found[entry.tags.get(f"label/{stem}", stem.removeprefix("estimate/"))] = value
    assert found == {label: n for n, label in enumerate(labels)}


def test_a_label_that_another_is_spelt_like_keeps_its_own_key():
    entry = Entry("m", failed=False)
    entry.add_estimates("estimate/", {"x[1]": {"mean": 1}, "x.1": {"mean": 2}})
    assert sorted(entry.metrics.values()) == [1, 2]
