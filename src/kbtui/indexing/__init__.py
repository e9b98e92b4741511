"""Keeps the indexes in step with the files."""
