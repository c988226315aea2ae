"""Options of the form `name=number,name=number`."""

from collections.abc import Collection, Mapping

from rcc.basics.errors import InputError, unknown


def parse_assignments(
    given: str | Mapping[str, float], names: Collection[str], noun: str, example: str
) -> dict[str, float]:
    """New values for some of these `names`, from text or from a mapping. Errors call a name a `noun`."""
    items = given.split(",") if isinstance(given, str) else [f"{name}={value}" for name, value in given.items()]
    values = {}
    for item in filter(None, map(str.strip, items)):
        name, _, number = map(str.strip, item.partition("="))
        if name not in names:
            raise unknown(noun, name, names)
        try:
            value = float(number)
        except ValueError:
            raise InputError(f"{item!r} gives no number; write it like {example}") from None
        values[name] = int(value) if value.is_integer() else value
    return values
