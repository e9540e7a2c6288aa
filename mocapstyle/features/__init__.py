"""Named, hand-made features of a motion.

`declare` says what a feature and a group of them are. `summaries` lists the groups that are stored for each clip, and
`matching` has those that a search by motion compares. Axes are the body's own: X to its left, Y up and Z forwards.
"""
