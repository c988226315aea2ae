"""The error that users can act on."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then the fix."""


def require_at_least(name: str, value: int, least: int) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise InputError(f"{name} is {value!r}; give a whole number of at least {least}")
