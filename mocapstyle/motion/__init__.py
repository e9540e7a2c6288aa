"""The canonical skeleton and what can be done with a motion on it."""
