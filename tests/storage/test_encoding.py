from hypothesis import given
from hypothesis import strategies as st

from posterity.storage.encoding import path_segment, sealed, unsealed

records = st.dictionaries(st.text(), st.text() | st.integers() | st.floats(allow_nan=False))


@given(records)
def test_a_sealed_record_comes_back(record):
    assert unsealed(sealed(record)) == record


@given(records, st.data())
def test_any_cut_or_changed_byte_breaks_the_seal(record, data):
    content = bytearray(sealed(record))
    position = data.draw(st.integers(0, len(content) - 1))
    assert unsealed(bytes(content[:position])) is None
    content[position] ^= data.draw(st.integers(1, 255))
    assert unsealed(bytes(content)) is None


@given(st.text(min_size=1) | st.sampled_from(["..", ".", "../x", "/etc", "a\\b"]))
def test_no_name_leaves_its_folder(name):
    segment = path_segment(name)
    assert not {"/", "\\"} & set(segment)
    assert not segment.startswith(".")
