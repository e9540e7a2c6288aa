"""Whatever a file holds, it gives a finite motion or one of our own errors. `tests.fuzz_reader` searches for longer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz_reader import SEEDS, read_anything, with_json_edits

WORDS = [b"}", b"{", b"1e9 ", b"\nROOT x\n", b" 0 0 0\n", b"-", b"nan", b"\nend\n", b"\xff\xff\x7f\x7f", b"\0\0\0\0"]
VALUES = [None, True, -1, 0, 1, 3, 1e9, 1e-30, 1e300, 2**70, float("nan"), "", "x", "STEP", "VEC4", [], [0], {}, [{}]]
SHARES = st.integers(0, 10_000).map(lambda number: number / 10_000)


@pytest.mark.parametrize("kind", SEEDS)
@settings(max_examples=400)
@given(
    st.data(),
    st.lists(
        st.tuples(SHARES, st.integers(0, 60) | st.none(), st.binary(max_size=4) | st.sampled_from(WORDS)), max_size=4
    ),
)
def test_any_bytes(kind, choices, edits):
    data = choices.draw(st.sampled_from(SEEDS[kind]))
    for share, length, new in edits:
        at = int(share * len(data))
        data = data[:at] + new + data[at + (len(new) if length is None else length) :]
    assert read_anything(kind, data) in ("motion", "refused")


@settings(max_examples=400)
@given(st.lists(st.tuples(SHARES, st.sampled_from(VALUES)), max_size=3))
def test_any_json(edits):
    assert read_anything("glb", with_json_edits(edits)) in ("motion", "refused")


@pytest.mark.parametrize("kind", ["bvh", "glb"])
def test_the_seeds_themselves_give_motion(kind):
    assert {read_anything(kind, seed) for seed in SEEDS[kind]} == {"motion"}
