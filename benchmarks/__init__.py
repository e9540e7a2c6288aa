"""Measurements of quality and speed, beside the baselines. See docs/benchmarks.md."""
