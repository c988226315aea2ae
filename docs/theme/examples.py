"""Has the API reference show what `help()` does: the derived options, with their real defaults and sentences."""

import inspect
import pkgutil
import re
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
        if obj.docstring:  # griffe knows this section only in the plural
            obj.docstring.value = re.sub(r"^Example:$", "Examples:", obj.docstring.value, flags=re.MULTILINE)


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
