"""The evolutionary search over bodies: sampling, mutation and selection rules."""
