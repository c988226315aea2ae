"""One reading of a file or folder: the names that the user gave, and what was left unread."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rcc.basics.errors import InputError

Keys = str | Mapping[str, str] | None
ROLES = ("body", "reward", "generation", "task", "arm", "seed")


class NotABody(InputError):
    """The file is sound, and holds something else. A folder passes over it."""


@dataclass
class Reading:
    keys: Mapping[str, str] = field(default_factory=dict)
    """By role, the key or column that the user named."""
    root: Path = Path()
    """What the user gave, or the folder into which that was unpacked."""
    stacked: int = 0
    """The grids so far in files that hold several."""
    passed_over: list[Path] = field(default_factory=list)
    controllers: int = 0
    without_file: int = 0
    """Designs that a run lists and did not save."""
    reward_candidates: dict[str, None] = field(default_factory=dict)
    """The keys with numbers, in order, of files in which none is plainly the reward."""

    @classmethod
    def of(cls, keys: Keys) -> "Reading":
        named: object = keys or {}
        if isinstance(named, str):
            pairs = (pair.partition("=") for pair in named.split(","))
            named = {role.strip(): name.strip() for role, _, name in pairs}
        if not isinstance(named, Mapping) or not all(
            role in ROLES and name and isinstance(name, str) for role, name in named.items()
        ):
            raise InputError(f"keys is {keys!r:.60}; name any of {', '.join(ROLES)}, like body=shape,reward=score")
        return cls(named)

    def announce(self, path: Path) -> None:
        parts = []
        if self.passed_over:
            names = listed([each.name for each in self.passed_over], 3)
            parts.append(f"files passed over, as they hold no body: {len(self.passed_over)} ({names})")
        if self.without_file:
            parts.append(f"designs that are listed with no file: {self.without_file}")
        if self.controllers:
            parts.append(f"controllers left unread: {self.controllers}")
        if parts:
            notify(f"{path}: {'; '.join(parts)}.")


def notify(message: str) -> None:
    logging.getLogger("rcc").warning("%s", " ".join(message.splitlines()))


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(name[:40] for name in names[:most]) + (", ..." if names[most:] else "")
