"""Generated motion, for the demo and the tests."""
