"""A user's searcher, held to the contract. Whatever it gets wrong becomes one line that names it."""

import contextlib
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from rcc.basics.errors import InputError
from rcc.options.groups import MAX_DESIGNS
from rcc.search.searcher import Searcher
from rcc.user_code.data_files import Watch
from rcc.user_code.own_class import OwnClass
from rcc.values.body import Body, as_body

HOW_TO_REPEAT = "take all chance from self.rng, and keep all state on self"


@dataclass(frozen=True)
class Invalid:
    """A proposal that is no body, or that does not fit the task."""

    reason: str


def as_proposal(asked: Any, check_fits: Callable[[Body], None]) -> Body | Invalid:
    try:
        body = as_body(asked)
        check_fits(body)
    except InputError as error:
        return Invalid(str(error))
    return body


class OwnSearcher(Searcher):
    inner: Searcher
    own: OwnClass
    watch: Watch

    def __init__(self) -> None:
        self._asked = 0

    def ask(self) -> list[Body]:
        with self.calling("ask"):
            asked = self.inner.ask()
            if isinstance(asked, str) or not isinstance(asked, Iterable):
                raise TypeError(f"it gave {asked!r:.40}, and not a list of bodies")
            proposals = list(islice(asked, MAX_DESIGNS + 1))
        self._asked += len(proposals)
        if self._asked > MAX_DESIGNS:
            raise InputError(
                f"searcher {type(self.inner).__name__} asks for too many bodies; the limit is {MAX_DESIGNS:,}"
            )
        return proposals

    def tell(self, designs: pd.DataFrame) -> None:
        with self.calling("tell"):
            self.inner.tell(designs)

    def parent_of(self, body: Body) -> str | None:
        with self.calling("parent_of"):
            parent = self.inner.parent_of(body)
            return None if parent is None else _design_id(parent)

    def survivors(self) -> list[str]:
        with self.calling("survivors"):
            return [_design_id(each) for each in self.inner.survivors()]

    def curves(self) -> dict[str, float]:
        with self.calling("curves"):
            curves = {name: float(value) for name, value in self.inner.curves().items()}
            for name in curves:
                if not re.fullmatch(r"[A-Za-z]\w{0,59}", name, re.ASCII):
                    raise ValueError(f"{name!r:.40} cannot name a curve, which takes up to 60 letters, digits and _")
        return {name: value for name, value in curves.items() if math.isfinite(value)}

    def calling(self, method: str) -> contextlib.AbstractContextManager[None]:
        return self.own.blamed(method, self.watch, "fix it and run again, which reuses every stored score")


def _design_id(given: object) -> str:
    if not (isinstance(given, str) and re.fullmatch(r"b[0-9a-f]{12}", given)):
        raise TypeError(f"it gave {given!r:.40}, and not a body's id")
    return given
