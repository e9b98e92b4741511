"""Questions, answered with citations."""
