"""The test queries, and why those that miss do."""
