"""The names of the arithmetics, one of which each training carries."""

PORTABLE = "portable-1"
"""The arithmetic of rcc's own loops, which gives the same bits on every processor."""
STABLE_BASELINES = "stable-baselines3"
"""The arithmetic of Stable-Baselines3's own loops, which depends on the processor."""
RELEASE_1 = "release-1"
"""The arithmetic of rcc's first release, which depended on the processor."""
