"""Widgets that take values and post messages, and know nothing of a base."""
