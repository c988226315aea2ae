"""Parquet files: read within the size limits, and written with metadata of our own."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rcc.errors import InputError
from rcc.io.files import MAX_TABLE_BYTES, MAX_UNPACKED_TABLE_BYTES
from rcc.text_files import require_file, require_size

_BYTES_PER_VALUE = 8
_BATCH_ROWS = 1024


def read_parquet(path: Path) -> tuple[pd.DataFrame, dict[bytes, bytes]]:
    """The file's columns and its metadata."""
    require_file(path, MAX_TABLE_BYTES)
    with path.open("rb") as stream:
        try:
            table = _unpack(pq.ParquetFile(stream))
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


def _unpack(file: pq.ParquetFile) -> pa.Table:
    # Only whole row groups are asked their size: Arrow aborts the process on a damaged column's metadata.
    stated = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
    # Repeated values are stated as tiny, so count the cells too, and then the bytes as they come.
    counted = _BYTES_PER_VALUE * file.metadata.num_rows * file.metadata.num_columns
    require_size(max(stated, counted), MAX_UNPACKED_TABLE_BYTES, "the unpacked file")
    batches, unpacked = [], 0
    for batch in file.iter_batches(_BATCH_ROWS):
        batches.append(batch)
        unpacked += batch.nbytes
        require_size(unpacked, MAX_UNPACKED_TABLE_BYTES, "the part unpacked so far")
    return pa.Table.from_batches(batches, file.schema_arrow)
