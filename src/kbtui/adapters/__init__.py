"""Databases, models and file formats, behind the protocols in `kbtui.ports`."""
