"""Has the API reference show what `help()` does: the derived options, with their real defaults and sentences."""

import importlib
import inspect
import pkgutil
import re
from operator import attrgetter
from typing import Any

import griffe

_KINDS = {
    inspect.Parameter.POSITIONAL_OR_KEYWORD: griffe.ParameterKind.positional_or_keyword,
    inspect.Parameter.KEYWORD_ONLY: griffe.ParameterKind.keyword_only,
}


class Examples(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if isinstance(obj, griffe.Function) and any(_derives(each) for each in obj.decorators):
            _take_from(pkgutil.resolve_name(obj.path), obj)
        elif isinstance(obj, griffe.Function):
            for parameter in obj.parameters:
                if re.fullmatch(r"\w+\.[A-Z_]+|_?[A-Z_]{2,}", name := str(parameter.default)):
                    parameter.default = repr(attrgetter(name)(importlib.import_module(obj.module.path)))
        if obj.docstring:  # griffe knows this section only in the plural, and takes [a][b] for a link
            text = re.sub(r"^Example:$", "Examples:", obj.docstring.value, flags=re.MULTILINE)
            obj.docstring.value = re.sub(r"\w+(\[:[\w:]+\]){2}", r"`\g<0>`", text)


def _derives(decorator: griffe.Decorator) -> bool:
    return str(decorator.value).startswith(("with_options", "command("))


def _take_from(function: Any, obj: griffe.Function) -> None:
    parameters = inspect.signature(getattr(function, "__func__", function)).parameters.values()
    obj.parameters = griffe.Parameters(
        *(
            griffe.Parameter(
                each.name, kind=_KINDS[each.kind], default=None if each.default is each.empty else repr(each.default)
            )
            for each in parameters
        )
    )
    obj.docstring = griffe.Docstring(
        function.__doc__, parent=obj, parser="google", parser_options={"warn_missing_types": False}
    )
