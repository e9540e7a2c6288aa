import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocapstyle.search.rerank import clip_costs, start_costs


@given(st.lists(st.integers(1, 6), min_size=1, max_size=5), st.integers(0, 1000))
def test_clips_laid_end_to_end_cost_what_each_does_alone(lengths, seed):
    random = np.random.default_rng(seed)
    offsets = np.array([0, 1, 3])
    clips = [random.random((len(offsets), length)) for length in lengths]
    starts = [
        [
            sum(row[min(start + offset, len(row) - 1)] for row, offset in zip(clip, offsets, strict=True))
            for start in own
        ]
        for clip, own in zip(clips, map(range, lengths), strict=True)
    ]
    expected = [clip.min(axis=1).sum() + min(own) for clip, own in zip(clips, starts, strict=True)]
    bounds = np.cumsum([0, *lengths])
    assert start_costs(np.hstack(clips), offsets, bounds) == pytest.approx(np.concatenate(starts))
    assert clip_costs(np.hstack(clips), offsets, bounds) == pytest.approx(expected)
