"""How a command's result shows itself: the same lines and tables in a terminal, a notebook and `print`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from rcc.analysis.results import to_json
from rcc.report.document import Block
from rcc.report.formats.notebook import block_html
from rcc.report.formats.terminal import plain_text


class Displayed(ABC):
    """The result of a command. A subclass is a dataclass with `repr=False`; its fields are the keys of `--json`."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """What to show, from top to bottom."""

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return to_json(self)

    def __repr__(self) -> str:
        return plain_text(self.blocks())

    def _repr_html_(self) -> str:
        return "\n".join(map(block_html, self.blocks()))
