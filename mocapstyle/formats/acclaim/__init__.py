"""Read Acclaim's pair of files: a skeleton in `.asf`, and each of its motions in `.amc`."""
