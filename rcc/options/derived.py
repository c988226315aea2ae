"""Reads the declared options, and derives from them a function's checks and help, and a command line."""

import functools
import inspect
import shlex
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from rcc.basics.errors import InputError, unknown
from rcc.basics.validation import validated
from rcc.options.kinds import Typed

Function = TypeVar("Function", bound=Callable[..., Any])

DECLARED: Any = object()
"""In a signature, stands for the default that the parameter's annotation declares."""

_REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    """What pydantic checks a value against."""
    default: Any
    sentence: str
    typed: Typed
    is_inherited: bool = False
    """Left out, it follows each design's own search, and only otherwise has its default."""

    @classmethod
    def of(cls, name: str, annotation: Any) -> "Option":
        """A later `Field` or `Typed` overrides what it sets of an earlier one."""
        kind, *extras = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
        default, sentence, typed, checks = _REQUIRED, "", Typed(), list[Any]()
        for extra in extras:
            if isinstance(extra, FieldInfo):
                default = default if extra.default is PydanticUndefined else extra.default
                sentence, checks = extra.description or sentence, checks + extra.metadata
            elif isinstance(extra, Typed):
                typed = replace(typed, **{key: value for key, value in asdict(extra).items() if value})
            else:
                checks.append(extra)
        parts = (kind, *checks)
        return cls(name, Annotated[parts] if checks else kind, default, sentence, typed)

    @property
    def kind(self) -> Any:
        return get_args(self.annotation)[0] if get_origin(self.annotation) is Annotated else self.annotation

    @property
    def is_required(self) -> bool:
        return self.default is _REQUIRED

    @property
    def help(self) -> str:
        if not self.is_inherited:
            return self.sentence
        otherwise = f", or else {as_text(self.default)}" if self.default is not None else ""
        return f"{self.sentence} By default as in the design's search{otherwise}."

    def checked(self, value: Any) -> Any:
        """The value in its one form. None stands for an option that is left out."""
        if value is None and not self.is_required:
            value = None if self.is_inherited else self.default
            if value is None:
                return None
        return validated(self.name, value, self.annotation)


@functools.cache
def options_in(group: Any) -> dict[str, Option]:
    return {name: Option.of(name, annotation) for name, annotation in group.__annotations__.items()}


def checked(name: str, annotation: Any, value: Any = None) -> Any:
    """One option's value in its one form, or without one, its default."""
    return Option.of(name, annotation).checked(value)


def complete(group: Any, given: Mapping[str, Any]) -> Any:
    """All of a group's options, checked, with the defaults for those that are not among the `given`."""
    return {name: option.checked(given.get(name)) for name, option in options_in(group).items()}


def set_in(group: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the `given` options that belong to the group and are not left out."""
    return {name: given[name] for name in options_in(group) if given.get(name) is not None}


def with_options(function: Function, inherited: Iterable[Any] = ()) -> Function:
    """Check a function's arguments against its annotations, `**options: Unpack[Group]` included, and document them.

    The function gets every option, in its one form. One of an `inherited` group that is left out is None.
    """
    following = {name for group in inherited for name in options_in(group)}
    options: dict[str, Option] = {}
    parameters, written = [], inspect.signature(function)
    for parameter in written.parameters.values():
        if parameter.name in ("self", "cls"):
            parameters.append(parameter)
            continue
        is_group = parameter.kind is parameter.VAR_KEYWORD
        own = options_in(*get_args(parameter.annotation)) if is_group else _own_option(parameter)
        for name, option in own.items():
            options[name] = option = replace(option, is_inherited=name in following)
            default = None if option.is_inherited else option.default
            place = parameter.KEYWORD_ONLY if is_group else parameter.kind
            parameters.append(inspect.Parameter(name, place, default=default))
    signature, called = written.replace(parameters=parameters), function.__qualname__.removesuffix(".__init__")

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if strange := [name for name in keywords if name not in options]:
            raise InputError(f"{called}: {unknown('option', strange[0], options, f'see help(rcc.{called})')}")
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise InputError(f"{called}: {error}; see help(rcc.{called})") from None
        return function(**given | {name: option.checked(given.get(name)) for name, option in options.items()})

    call.__doc__ = _with_arguments(inspect.getdoc(function) or "", options.values())
    vars(call).update(__signature__=signature, options=options)
    return call  # type: ignore[return-value]


def _own_option(parameter: inspect.Parameter) -> dict[str, Option]:
    option = Option.of(parameter.name, parameter.annotation)
    return {parameter.name: option if parameter.default is DECLARED else replace(option, default=parameter.default)}


def _with_arguments(text: str, options: Collection[Option]) -> str:
    lines = [
        textwrap.fill(f"{option.name}: {option.help}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for option in options
        if option.sentence
    ]
    before, mark, after = text.partition("\nReturns:")
    return "\n".join([before, "Args:", *lines, mark + after]).strip() if lines else text


def as_text(value: Any) -> str:
    """A value as a command line gives it."""
    if hasattr(value, "text"):
        return str(value.text)
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def command_line(name: str, options: Mapping[str, Any], *arguments: Any) -> str:
    """The command that gives these options, for a shell. One that is None, False or empty is left out."""
    words = ["rcc", name, *map(str, arguments)]
    for option, value in options.items():
        if value is not None and value is not False and (text := as_text(value)):
            words += [f"--{option.replace('_', '-')}", *([] if value is True else [text])]
    return shlex.join(words)
