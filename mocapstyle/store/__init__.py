"""What an index keeps on disk, and how it is brought up to date."""
