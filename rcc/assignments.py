"""Options of the form `name=number,name=number`."""

from dataclasses import fields

from rcc.errors import InputError


def parse_assignments(text: str, settings: type, noun: str, example: str) -> dict[str, float]:
    """New values for fields of the dataclass `settings`. Errors call a field a `noun`."""
    names, values = [field.name for field in fields(settings)], {}
    for item in filter(None, map(str.strip, text.split(","))):
        name, _, number = map(str.strip, item.partition("="))
        if name not in names:
            raise InputError(f"unknown {noun} {name!r}; choose from {', '.join(names)}")
        try:
            value = float(number)
        except ValueError:
            raise InputError(f"{item!r} gives no number; write it like {example}") from None
        values[name] = int(value) if value.is_integer() else value
    return values
