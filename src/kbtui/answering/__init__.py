"""From hits to a context, and from a context to an answer that cites it or declines."""
