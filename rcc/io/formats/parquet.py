"""Parquet files: read within the size limits, and written with metadata of our own."""

from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rcc.basics.errors import InputError
from rcc.basics.text_files import require_file, require_size
from rcc.io.files import MAX_TABLE_BYTES, MAX_UNPACKED_TABLE_BYTES

MAX_ROWS = 1_000_000
MAX_VALUES = 20_000_000
MAX_VALUES_PER_ROW = 100_000

_BYTES_PER_VALUE = 8
_BATCH_ROWS = 1024


def read_parquet(path: Path) -> tuple[pd.DataFrame, dict[bytes, bytes]]:
    """The file's columns and its metadata."""
    require_file(path, MAX_TABLE_BYTES)
    with path.open("rb") as stream:
        try:
            _require_within_limits(stream)
            table = pq.ParquetFile(stream).read()
            # pandas' own metadata would turn columns into an index.
            cells = table.replace_schema_metadata().to_pandas()
        except (pa.ArrowException, OSError, UnicodeDecodeError):
            raise InputError("the file is damaged or is not Parquet; save or download it again") from None
    return cells.drop(columns="__index_level_0__", errors="ignore"), table.schema.metadata or {}


def parquet_bytes(table: pd.DataFrame, metadata: dict[bytes, bytes]) -> bytes:
    try:
        columns = pa.Table.from_pandas(table, preserve_index=False)
    except pa.ArrowException as error:
        raise InputError(f"Parquet cannot hold a column ({error}); give it one type, or write CSV") from None
    sink = pa.BufferOutputStream()
    pq.write_table(columns.replace_schema_metadata(metadata), sink)
    return sink.getvalue().to_pybytes()


def _require_within_limits(stream: IO[bytes]) -> None:
    """A value that repeats takes next to no room in the file, so the sizes that the file states are not enough."""
    file = pq.ParquetFile(stream, pre_buffer=True)
    groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    if (rows := max(file.metadata.num_rows, sum(group.num_rows for group in groups))) > MAX_ROWS:
        raise InputError(f"the file has {rows:,} rows and the limit is {MAX_ROWS:,}; split it up")
    # Reading no rows raises on a column's damaged description. Asking for that first would abort the process.
    next(file.reader.iter_batches(0, range(len(groups))), None)
    chunks = [(at, group.column(at)) for group in groups for at in range(group.num_columns)]
    if (values := sum(chunk.num_values for _, chunk in chunks)) > min(MAX_VALUES, MAX_VALUES_PER_ROW * rows):
        raise InputError(
            f"the file has {values:,} values and the limit is {MAX_VALUES:,}, or {MAX_VALUES_PER_ROW:,} a row; "
            "split it up, or leave out the columns of long lists"
        )
    counted = sum(max(_BYTES_PER_VALUE, file.schema.column(at).length) * chunk.num_values for at, chunk in chunks)
    stated = sum(chunk.total_uncompressed_size for _, chunk in chunks)
    require_size(max(stated, counted), MAX_UNPACKED_TABLE_BYTES, "the unpacked file")

    # Text is measured with each distinct value held once. Arrow cannot do that for the delta encodings.
    texts = [(at, chunk) for at, chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    deltas = [(at, chunk) for at, chunk in texts if any(name.startswith("DELTA") for name in chunk.encodings)]
    longest_row = sum(chunk.total_uncompressed_size for _, chunk in deltas)
    batch_rows = min(_BATCH_ROWS, MAX_UNPACKED_TABLE_BYTES // max(longest_row, 1))
    file = pq.ParquetFile(stream, read_dictionary=list(dict(texts).keys() - dict(deltas).keys()))
    unpacked = 0
    for group in range(len(groups)):
        for batch in file.iter_batches(batch_rows, row_groups=[group]):
            unpacked += sum(map(_unpacked_size, batch.columns))
            require_size(unpacked, MAX_UNPACKED_TABLE_BYTES, "the part unpacked so far")


def _unpacked_size(values: pa.Array) -> int:
    if isinstance(values, pa.DictionaryArray) and not pa.types.is_primitive(values.type.value_type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0  # type: ignore
    if isinstance(values, pa.StructArray):
        return sum(map(_unpacked_size, values.flatten()))
    return _unpacked_size(values.values) if pa.types.is_nested(values.type) else values.nbytes
