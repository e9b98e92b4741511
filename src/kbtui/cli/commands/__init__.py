"""One module for each command, named after it, with the command in `command`."""
