"""YAML as its writer meant it. PyYAML alone reads 010 as 8 and 1:30 as 90, and lets a repeated key win."""

import functools
import re
from collections.abc import Collection
from typing import Any

import yaml

from rcc.basics.errors import InputError
from rcc.basics.text_files import MEGABYTE, require_size
from rcc.basics.whole_numbers import as_whole

MAX_EXPANDED_BYTES = MEGABYTE

_TEXT, _INT, _FLOAT, _NULL, _MERGE, _DATE = (
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "null", "merge", "timestamp")
)
_DECIMAL = re.compile(r"[-+]?[0-9][0-9_]*")
_EXPONENT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)[eE][-+]?[0-9]+")


def parse_yaml(text: str, names: Collection[str] = ()) -> Any:
    """What stands directly under a key in `names` stays text as it was typed, be it 007, 1.10 or no."""
    require_size(len(text), MAX_EXPANDED_BYTES)
    try:
        loader = yaml.SafeLoader(text)
        if (root := loader.get_single_node()) is None:
            return None
        require_size(_expanded_size(root), MAX_EXPANDED_BYTES, "with its aliases written out, the file")
        return loader.construct_document(_as_meant(root, names, is_name=True))
    except InputError:
        raise
    except RecursionError:
        raise InputError("not valid YAML (it is nested too deeply, or an alias holds itself); correct it") from None
    # All but the first come from a value that does not suit its tag, like `!!bool maybe`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"not valid YAML ({cause}); correct it") from None


def _expanded_size(root: yaml.Node) -> int:
    @functools.cache
    def size(node: yaml.Node) -> int:
        if isinstance(node, yaml.ScalarNode):
            return 2 + len(node.value)
        parts = [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
        return 2 + sum(map(size, parts))

    return min(size(root), 10**18)


def _as_meant(node: yaml.Node, names: Collection[str], is_name: bool) -> yaml.Node:
    """A copy, since an alias may put one node both where a name belongs and where a number does."""
    if isinstance(node, yaml.ScalarNode):
        tag, value = (_TEXT, node.value) if is_name and node.tag != _NULL else _scalar(node)
        return yaml.ScalarNode(tag, value, node.start_mark, node.end_mark)
    if isinstance(node, yaml.SequenceNode):
        items = [_as_meant(item, names, is_name) for item in node.value]
        return yaml.SequenceNode(node.tag, items, node.start_mark, node.end_mark)
    pairs = {}
    for typed, value in node.value:
        line = typed.start_mark.line + 1
        if not isinstance(typed, yaml.ScalarNode):
            raise InputError(f"line {line} has a list or a mapping as a key; give a name")
        is_merge = typed.tag == _MERGE
        tag, key = (_TEXT, typed.value) if is_name and not is_merge else _scalar(typed)
        if key in pairs:
            raise InputError(f"line {line} repeats the key {typed.value[:40]!r}; remove one")
        pairs[key] = (yaml.ScalarNode(tag, key), _as_meant(value, names, is_name if is_merge else key in names))
    return yaml.MappingNode(node.tag, list(pairs.values()), node.start_mark, node.end_mark)


def _scalar(node: yaml.ScalarNode) -> tuple[str, str]:
    """Its tag and its spelling. Numbers are decimal, and times and dates are text."""
    text = node.value
    if node.style is None and _DECIMAL.fullmatch(text):
        return _INT, str(int(text.replace("_", "")))
    if node.style is None and node.tag == _TEXT and _EXPONENT.fullmatch(text):
        return (_INT, str(whole)) if isinstance(whole := as_whole(text), int) else (_FLOAT, text)
    if node.tag == _DATE or (node.tag in (_INT, _FLOAT) and ":" in text):
        return _TEXT, text
    return node.tag, text
