"""Frame rates, from the rounded times that files hold."""

import numpy as np

# A rate within this share of a whole number is that number. NTSC rates, a thousandth lower, stay as they are.
WHOLE_RATE_TOLERANCE = 5e-4
WRITTEN_DECIMALS = (4, 5)  # to which exporters round the time between frames: 0.00833 means 120
RATE_DECIMALS = 4

DEFAULT_FPS = 30.0
USUAL_RATES = (DEFAULT_FPS, 24.0, 25.0, 60.0, 50.0, 120.0)  # in the order in which they are tried
SAMPLED_RATES = (10, 1000)  # keys that come evenly at such a rate are taken for frames
GRID_TOLERANCE = 0.02  # of a frame
MIN_SHARE_ON_GRID = 0.9


def period_to_fps(seconds: float) -> float:
    """The frame rate that is meant by this time between frames."""
    fps = 1 / seconds
    whole = max(round(fps), 1)
    is_rounded = any(round(1 / whole, decimals) == seconds for decimals in WRITTEN_DECIMALS)
    return float(whole) if is_rounded or abs(fps - whole) < WHOLE_RATE_TOLERANCE * fps else round(fps, RATE_DECIMALS)


def _fits(times: np.ndarray, fps: float) -> bool:
    frames = times * fps
    return bool(np.mean(np.abs(frames - np.rint(frames)) < GRID_TOLERANCE) >= MIN_SHARE_ON_GRID)


def times_to_fps(times: np.ndarray) -> float:
    """A frame rate for a format that has none: one whose frames fall on the keys at `times` (keys,) seconds."""
    times = np.unique(times).astype(np.float64)
    if len(times) < 2:
        return DEFAULT_FPS
    times -= times[0]
    step = float(np.median(np.diff(times)))
    if SAMPLED_RATES[0] - GRID_TOLERANCE <= 1 / step <= SAMPLED_RATES[1] + 1:
        # The whole span gives the step more exactly than two rounded times do.
        steps = np.rint(np.diff(times) / step).sum()
        if _fits(times, sampled := period_to_fps(float(times[-1] / steps))):
            return sampled
    return next((fps for fps in USUAL_RATES if _fits(times, fps)), DEFAULT_FPS)
