"""The searches that a store holds: what each is, and how far it has come."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rcc.basics.identity import content_id
from rcc.tracking import schema, upgrade
from rcc.tracking.run import Entry, Run
from rcc.tracking.runners import whereabouts
from rcc.tracking.store import Store


@dataclass(frozen=True)
class SearchIdentity:
    """All that makes a search the one that it is."""

    settings: dict[str, Any]
    """JSON values, among them `task`, `arm`, `seed` and `selection`."""
    original_id: str | None = None
    """For an import, the id of the search that the rows came from."""

    @classmethod
    def of(cls, tags: Mapping[str, str]) -> "SearchIdentity":
        return cls(json.loads(tags[schema.SETTINGS]), tags[schema.SEARCH_ID])

    @classmethod
    def of_import(cls, settings: dict[str, Any], content: object, original_id: str | None = None) -> "SearchIdentity":
        """A hash of the `content` of its designs stands in for the settings that are unknown."""
        return cls(settings | {schema.CONTENT_HASH: content_id("a", content)}, original_id)

    @property
    def id(self) -> str:
        return self.original_id or content_id("s", self.settings)

    @property
    def is_import(self) -> bool:
        return schema.CONTENT_HASH in self.settings

    def is_repeat_of(self, other: "SearchIdentity") -> bool:
        """Whether the two are one arm at different seeds. Imports are, whatever their content."""
        if self.settings["seed"] == other.settings["seed"]:
            return False
        if self.is_import and other.is_import:
            return self.settings["selection"] == other.settings["selection"]
        if self.is_import:
            return other.is_repeat_of(self)
        # An import's settings are unknown, but its id is a hash of them.
        return SearchIdentity(self.settings | {"seed": other.settings["seed"]}).id == other.id

    def name(self, arm: str | None = None) -> str:
        return f"{arm or self.settings['arm']} seed {self.settings['seed']} on {self.settings['task']}"


@dataclass(frozen=True)
class Search:
    """One search, as the store had it when it was read."""

    run: Run
    """Only for this package."""
    run_id: str
    id: str
    identity: SearchIdentity
    task: str
    arm: str
    seed: int
    generations_done: int
    """Counting generation 0."""
    last_generation: int | None
    """The one that it is to run to, if that is on record."""
    total_steps: int | None
    """The simulator steps that it is to end within, if it ends so."""
    is_finished: bool
    """False for one that finished, has since been asked for more generations, and waits for its turn."""
    reward_floor: float | None
    outdated: int | None
    """How many of its scores came from a foul that today's rules would pass over. None until someone has counted."""
    command: str | None
    """What began it, without the generations. None for an import or a user's own search loop."""
    resume: str
    """The command that goes on with it, if one does. One from an archive may be any text."""
    folder: Path
    """Where that command was last given, and so where its relative paths start."""

    @classmethod
    def of(cls, run: Run) -> "Search":
        tags, identity = run.tags, SearchIdentity.of(run.tags)
        ends = [int(tags[name]) for name in (schema.LAST_GENERATION, schema.FINISHED_AT) if name in tags]
        return cls(
            run=run,
            run_id=run.id,
            id=identity.id,
            identity=identity,
            task=identity.settings["task"],
            arm=tags[schema.ARM],
            seed=identity.settings["seed"],
            generations_done=int(run.metrics.get(schema.GENERATION, -1)) + 1,
            last_generation=max(ends, default=None),
            total_steps=aim_of(tags)[0] or None,
            is_finished=run.status == "FINISHED" and (schema.FINISHED_AT not in tags or ends[-1] == max(ends)),
            reward_floor=float(tags[schema.REWARD_FLOOR]) if schema.REWARD_FLOOR in tags else None,
            outdated=int(tags[schema.OUTDATED]) if schema.OUTDATED in tags else None,
            command=tags.get(schema.COMMAND),
            resume=upgrade.resume_command(run),
            folder=Path(tags.get(schema.FOLDER, ".")),
        )

    def __str__(self) -> str:
        return self.identity.name(self.arm)


def aim_of(tags: Mapping[str, str]) -> tuple[int, int]:
    """How far a search was asked to go, in steps and then in generations. Either is 0 if it is not on record."""
    return int(tags.get(schema.TOTAL_STEPS, 0)), int(tags.get(schema.LAST_GENERATION, 0))


def all_searches(store: Store, *conditions: str, deleted: bool = False) -> list[Search]:
    """One for each run, the newest first. A search that was deleted, made again and restored has several."""
    return [Search.of(run) for run in store.runs(*conditions, kind="search", deleted=deleted)]


def stored_searches(store: Store, *, deleted: bool = False) -> dict[str, Search]:
    """By id, and each from its newest run."""
    return {search.id: search for search in reversed(all_searches(store, deleted=deleted))}


def state_of(store: Store, search: Search) -> str:
    """finished, running, failed or stopped."""
    if search.is_finished:
        return "finished"
    if whereabouts(store.connection, search.run):
        return "running"
    return "failed" if search.run.status == "FAILED" else "stopped"


def note_outdated(store: Store, search: Search, count: int) -> None:
    store.write(search.run, Entry(tags={schema.OUTDATED: str(count)}))


def arm_is_taken(ours: SearchIdentity, arm: str, others: Iterable[Search]) -> bool:
    """Within a task, an arm's name stands for one set of settings."""
    namesakes = (each for each in others if (each.task, each.arm) == (ours.settings["task"], arm))
    return any(not ours.is_repeat_of(each.identity) for each in namesakes)
