"""What `measure` and `train` both say of their numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

from rcc.report.document import Line


def with_error(number: float, error: float | None) -> str:
    return f"{number:.3f}" + ("" if error is None else f" +- {error:.3f}")


def remarks(results: Sequence[Any], blown_up: Sequence[str], number: str) -> Iterator[Line]:
    """Each result has a `design`, a `standard_error` and `breached`. `blown_up` are designs, and `number` is a noun."""
    if any(each.standard_error is not None for each in results):
        yield Line(f"A {number} is a mean over episodes that had no part in any choice, +- its standard error.")
    fouls = {"is the return of a rollout that blew up, penalty included": blown_up}
    fouls["is from an episode in which a point sank into another object"] = [
        each.design for each in results if each.breached
    ]
    for cause, designs in fouls.items():
        if designs:
            yield Line(f"The {number} of {', '.join(dict.fromkeys(designs))} {cause}.", "yellow")
