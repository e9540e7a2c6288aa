"""What each method of `Library` does."""
