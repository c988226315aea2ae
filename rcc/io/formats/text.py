"""Decides what a text file holds: a design table, a table with its owner's columns, or grids."""

import contextlib
import re
from pathlib import Path

from rcc.basics.errors import InputError
from rcc.basics.text_files import read_text, require_size
from rcc.io.files import MAX_BODY_BYTES, MAX_TABLE_BYTES
from rcc.io.formats.fields import USUAL_NAMES, sheet_records, spelt
from rcc.io.formats.grids import is_mostly_voxels, parse_grids
from rcc.io.formats.shapes import GRID_NAMES
from rcc.io.formats.splitter import Header, find_header, is_design_table, split_table
from rcc.io.reading import NotABody, Reading
from rcc.io.records import Found

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")

_LOG_NAMES = {"id", "step", "epoch", "episode", "iteration", "score", "loss", *sum(USUAL_NAMES.values(), ())}
_FLAT_BODY = re.compile(r"(?<![0-9.])[0-4]{16}|([0-4][,;\t]){24}")


def read_text_file(path: Path, reading: Reading) -> Found:
    if path.is_file() and not path.stat().st_size:
        raise NotABody("the file is empty; save it again")
    text = read_text(path, MAX_TABLE_BYTES)
    if not (header := find_header(text)):
        return _grids(text, path)
    if header.has_our_names and is_design_table(header.names) and not reading.keys:
        from rcc.io.formats.design_tables import design_records, text_table  # only these pay for loading pandas

        return design_records(*text_table(text, header, path), path)
    if header.has_our_names or _heads_a_log(header):
        return _table(text, header, path, reading)
    # The line of words may head a table or be a grid's title, so the likelier is tried first.
    if "body" in reading.keys or "[[" in text or any(name.lower() in GRID_NAMES for name in header.names):
        with contextlib.suppress(NotABody):
            return _table(text, header, path, reading)
        return _grids(text, path)
    try:
        return _grids(text, path)
    except InputError:
        with contextlib.suppress(NotABody):
            return _table(text, header, path, reading)
        raise


def _heads_a_log(header: Header) -> bool:
    """Whether it heads every column, and names what no grid's column is. A title does not."""
    names = [spelt(name) for name in header.names if name]
    return not _LOG_NAMES.isdisjoint(names) and header.cells_below - len(names) in (0, 1)


def _table(text: str, header: Header, path: Path, reading: Reading) -> Found:
    try:
        sheet = split_table(text, header)
    except InputError as error:
        if "body" in header.names or _FLAT_BODY.search(text):
            raise
        raise NotABody(str(error)) from None
    return sheet_records(sheet, path, reading)


def _grids(text: str, path: Path) -> Found:
    try:
        require_size(path.stat().st_size, MAX_BODY_BYTES, "the file, which has no design table's header,")
        return parse_grids(text)
    except InputError as error:
        if is_mostly_voxels(text):
            raise
        raise NotABody(str(error)) from None
