"""Modal screens. Each returns what was chosen, or None if it was closed."""
