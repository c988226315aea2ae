"""Several seeds as people type them, like 0-4,7."""

import re
from collections.abc import Iterable
from itertools import groupby, islice
from typing import Annotated, Any

from pydantic import PlainValidator

from rcc.basics.errors import InputError
from rcc.basics.validation import Whole, validated
from rcc.basics.whole_numbers import as_whole
from rcc.options.kinds import Typed

MAX_SEEDS = 500
_RANGE = re.compile(r"\s*([0-9]{1,19})\s*(?:[-\N{EN DASH}]|\.\.)\s*([0-9]{1,19})\s*")


class SeedList(tuple[int, ...]):
    """In rising order, and each once."""

    @property
    def text(self) -> str:
        runs = ([seed for _, seed in run] for _, run in groupby(enumerate(self), lambda each: each[1] - each[0]))
        return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def written_out(value: Any) -> list[Any]:
    """Numbers and ranges, in a list or between commas. What is neither stays, for the caller's check to refuse."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str | bytes | dict) else [value]
    parts = (part for item in items for part in (item.split(",") if isinstance(item, str) else [item]))
    seeds = list(islice((seed for part in parts for seed in _in_part(part)), MAX_SEEDS + 1))
    if len(seeds) > MAX_SEEDS:
        raise InputError(f"there are too many seeds; the limit is {MAX_SEEDS}")
    return seeds


def _in_part(part: Any) -> Iterable[Any]:
    if not (ends := _RANGE.fullmatch(str(part))):
        return [as_whole(part)]
    first, last = map(int, ends.groups())
    if last < first:
        raise InputError(f"the range {part.strip()} runs backwards; write it like 0-4")
    return range(first, last + 1)


def _as_seeds(value: Any) -> SeedList:
    if not (seeds := {validated("a seed", seed, Whole) for seed in written_out(value)}):
        raise InputError("the list of seeds is empty; give some, like 0-4, or leave it out")
    return SeedList(sorted(seeds))


Seeds = Annotated[Any, PlainValidator(_as_seeds), Typed("FIRST-LAST,...")]
