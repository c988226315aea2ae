"""Statistics: pure functions from tables to frozen results."""
