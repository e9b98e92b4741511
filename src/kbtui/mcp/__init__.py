"""The front end for assistants: a Model Context Protocol server."""
