"""Parquet files: read within the size limits, and written with metadata of our own."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rcc.bodies.files import MAX_TABLE_BYTES, MAX_UNPACKED_TABLE_BYTES, require_file, require_size
from rcc.errors import InputError

_BYTES_PER_VALUE = 8


def read_parquet(path: Path) -> tuple[pd.DataFrame, dict[bytes, bytes]]:
    """The file's columns and its metadata."""
    require_file(path, MAX_TABLE_BYTES)
    with path.open("rb") as stream:
        try:
            file = pq.ParquetFile(stream)
            require_size(_unpacked_size(file.metadata), MAX_UNPACKED_TABLE_BYTES, "the unpacked file")
            table = file.read()
            cells = table.to_pandas(ignore_metadata=True)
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


def _unpacked_size(metadata: pq.FileMetaData) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    # Repeated values are tiny even when "uncompressed", so count the values too.
    return sum(max(chunk.total_uncompressed_size, _BYTES_PER_VALUE * chunk.num_values) for chunk in chunks)
