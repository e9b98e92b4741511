"""Turns a question into ranked cards."""
