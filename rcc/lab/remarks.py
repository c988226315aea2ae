"""What `measure` and `train` both keep and say of their results."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from rcc.procedure import Result
from rcc.report.document import Line


def summarised(kind: type[Any], result: Result, **own: Any) -> Any:
    """As a dataclass that names the body. Each other field that is not given is the result's attribute of that name."""
    given = {"design": result.body.id, "body": result.body.text, "cuts": result.body.cuts} | own
    return kind(**given, **{each.name: getattr(result, each.name) for each in fields(kind) if each.name not in given})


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
