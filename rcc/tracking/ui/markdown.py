"""Markdown for MLflow's descriptions, which users may write in too."""

import hashlib
import re

# What MLflow would take for markup, a link, a mention or an emoji, and what starts a list or a heading's underline.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~@#]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)\.(?= )", re.IGNORECASE)
_SIGNATURE = re.compile(r"<!-- rcc rewrites the lines above that it wrote, and keeps yours: ([0-9a-f ]*) -->")


def plain(text: object) -> str:
    """Markdown that shows this text as it is, on one line."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(str(text).split()))


def code_block(text: str) -> str:
    """Markdown that shows these lines in a box, ready to be copied. No indented line can end the box."""
    return "\n".join(f"    {line}" for line in text.splitlines()) + "\n"


def merged(description: str, ours: list[str]) -> str:
    """The description with these lines in place of those that rcc last wrote. Every other line comes first.

    A comment, which MLflow does not show, holds a hash of each of rcc's lines. So a line that someone has edited is
    theirs, and stays.
    """
    signed = {mark for marks in _SIGNATURE.findall(description) for mark in marks.split()}
    kept: list[str] = []
    follows_ours = False
    for line in description.splitlines():
        rest = _SIGNATURE.sub("", line)
        is_ours = _mark(rest) in signed if rest.strip() else follows_ours or rest != line
        if not is_ours:
            kept += ["", rest] if follows_ours and kept and kept[-1].strip() else [rest]
        follows_ours = is_ours
    marks = " ".join(_mark(line) for line in ours if line)
    signature = f"<!-- rcc rewrites the lines above that it wrote, and keeps yours: {marks} -->" if marks else ""
    return "\n\n".join(part for part in ("\n".join(kept).strip("\n"), "\n".join(ours), signature) if part)


def _mark(line: str) -> str:
    return hashlib.sha256(line.strip().encode()).hexdigest()[:6]
