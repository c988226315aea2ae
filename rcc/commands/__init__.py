"""A file for each command, with its work and its result. None imports another, except `demo`."""
