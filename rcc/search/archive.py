"""Moved to `elite_map`."""

from rcc.search.elite_map import Axis, Elite, parse_axes
from rcc.search.elite_map import elite_map_of as archive_of

__all__ = ["Axis", "Elite", "archive_of", "parse_axes"]
