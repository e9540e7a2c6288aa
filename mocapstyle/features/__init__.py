"""Named, hand-made features of a motion."""
