"""Motion to features: images and statistics."""
