"""The main view: documents, editor, cards and search."""
