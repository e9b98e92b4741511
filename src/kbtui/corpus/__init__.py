"""The documents on disk: finding them, reading them, and the only code that writes them."""
