"""The topics of a report, one in each file. A new file here is found without being listed."""

import importlib
import pkgutil
from collections.abc import Sequence
from functools import cache
from typing import Any

from rcc.report.topic import Topic


@cache
def all_topics() -> list[Topic[Any]]:
    """In the order in which they are shown."""
    modules = [importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
    topics = [value for module in modules for value in vars(module).values() if isinstance(value, Topic)]
    return sorted(topics, key=lambda topic: topic.place)


def topics_of(results: Sequence[object]) -> list[tuple[Topic[Any], Any]]:
    """The topics that apply, each with the result that it tells of."""
    return [
        (topic, result)
        for topic in all_topics()
        for result in results
        if isinstance(result, topic.about) and topic.applies(result)
    ]
