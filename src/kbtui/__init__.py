"""A workbench for a knowledge base kept as Markdown files."""
