"""Gait cycles and their features, as plain functions on arrays."""
