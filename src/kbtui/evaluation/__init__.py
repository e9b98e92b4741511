"""Measures retrieval against the test queries."""
