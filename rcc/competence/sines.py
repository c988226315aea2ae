"""The C library's sine of many angles."""

import math
from typing import Any

from rcc.engine.compilation import cached


@cached
def take_sines(angles: Any) -> None:
    """In place. Each turn says where the next one is, so that no compiler can swap in Intel's vector sine."""
    index = 0
    while index < len(angles):
        angles[index] = math.sin(angles[index])
        index += angles[index] != math.inf
