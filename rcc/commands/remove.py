"""Takes a search out of an experiment, and puts it back."""

from collections.abc import Iterator
from dataclasses import dataclass

from rcc.lab.resuming import command_on
from rcc.report.display import Displayed
from rcc.report.document import Block, Line
from rcc.report.writing import counted
from rcc.tracking.removal import remove_search, restore_search
from rcc.tracking.searches import Search
from rcc.tracking.store import Store


@dataclass(frozen=True, repr=False)
class Moved(Displayed):
    """What `remove` and `restore` give."""

    search: str
    name: str
    designs: int
    removed: bool
    """False if it was restored."""
    undo: str
    """The command that reverses this one."""

    def blocks(self) -> Iterator[Block]:
        verb = "Removed" if self.removed else "Restored"
        yield Line(f"{verb} the search {self.search} ({self.name}) with {counted(self.designs, 'design')}.")
        if self.removed:
            yield Line("MLflow keeps them until you run `mlflow gc`. To bring them back:")
            yield Line(f"  {self.undo}")


def remove(store: Store, search: str) -> Moved:
    return _moved(store, *remove_search(store, search), removed=True)


def restore(store: Store, search: str) -> Moved:
    return _moved(store, *restore_search(store, search), removed=False)


def _moved(store: Store, search: Search, designs: int, removed: bool) -> Moved:
    undo = command_on(store, ["rcc", "restore" if removed else "remove", search.id])
    return Moved(search.id, str(search), designs, removed, undo)
