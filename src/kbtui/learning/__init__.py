"""Turns accepted answers into candidates, and the journal into advice."""
