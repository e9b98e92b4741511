"""Pure functions from text to values, and from edits to text."""
