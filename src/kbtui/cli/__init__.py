"""The headless front end: parses arguments and prints results."""
