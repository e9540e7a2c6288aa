"""Tell that two clips are one recording, for `dupes` and so that labels can follow their motion."""
