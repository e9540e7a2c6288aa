"""Taking tags and ranges out of an index, and tags back in."""
