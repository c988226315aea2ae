"""Numbers that the engine shares with the layers above it."""

VOXEL_SIZE = 0.1
"""A voxel's width in the simulator's units."""
ACTION_RANGE = (0.6, 1.6)
"""The shortest and the longest that an actuator can be told to become, as shares of its length at rest."""

POSITION, VELOCITY, PREVIOUS = range(3)
"""The rows of a rollout's state, a (3, 2, moving points) array. PREVIOUS is the position one substep ago."""
