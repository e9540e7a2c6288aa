"""Frame rates, from the rounded times that files hold."""

# A rate within this share of a whole number is that number. NTSC rates, a thousandth lower, stay as they are.
WHOLE_RATE_TOLERANCE = 5e-4
WRITTEN_DECIMALS = (4, 5)  # to which exporters round the time between frames: 0.00833 means 120
RATE_DECIMALS = 4


def period_to_fps(seconds: float) -> float:
    """The frame rate that is meant by this time between frames."""
    fps = 1 / seconds
    whole = max(round(fps), 1)
    is_rounded = any(round(1 / whole, decimals) == seconds for decimals in WRITTEN_DECIMALS)
    return float(whole) if is_rounded or abs(fps - whole) < WHOLE_RATE_TOLERANCE * fps else round(fps, RATE_DECIMALS)
