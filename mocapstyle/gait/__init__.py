"""Gait cycles: finding them in a motion, and putting them on the 16 joints that gait research uses."""
