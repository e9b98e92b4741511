"""Runs embedding models."""
