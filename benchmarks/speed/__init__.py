"""The speed benchmark. Every figure is a ratio of two things timed in the same run."""
