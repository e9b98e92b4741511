"""Frozen settings, and where a base keeps its things."""
