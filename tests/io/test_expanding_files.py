"""Small files that would fill the memory."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rcc import InputError, read_bodies
from rcc.basics.yaml_files import parse_yaml
from rcc.io.formats import parquet


@pytest.mark.parametrize("level", ["a{0}: &a{0} [{1}]", "a{0}: &a{0} {{<<: [{1}]}}"])
def test_yaml_aliases_are_counted_before_they_are_written_out(level):
    lines = ["a0: &a0 {k: x}", *(level.format(at, ", ".join([f"*a{at - 1}"] * 9)) for at in range(1, 12))]
    with pytest.raises(InputError, match=r"with its aliases written out, the file is .* the limit is 1 MB"):
        parse_yaml("\n".join(lines))


def test_an_alias_that_holds_itself_is_refused():
    with pytest.raises(InputError, match="an alias holds itself"):
        parse_yaml("a: &a [*a]")


def repeated(count):
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), ["x" * 1_000_000])


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (lambda: pa.nulls(1_000_001, pa.int8()), "1,000,001 rows and the limit is 1,000,000"),
        (lambda: repeated(1000), "is 1,000.00 MB and the limit is 400 MB"),
        (lambda: pa.ListArray.from_arrays([0, 1000], repeated(1000)), "is 1,000.00 MB and the limit is 400 MB"),
        (lambda: pa.StructArray.from_arrays([repeated(1000)], ["a"]), "is 1,000.00 MB and the limit is 400 MB"),
        (lambda: [np.zeros(200_000, np.int8)], "200,000 values and the limit is 20,000,000, or 100,000 a row"),
        (lambda: [np.zeros(50_000, np.int8)] * 401, "20,050,000 values and the limit"),
    ],
    ids=["rows", "text", "list", "struct", "long row", "values"],
)
def test_parquet_is_measured_before_it_is_unpacked(tmp_path, column, cause):
    pq.write_table(pa.table({"body": column()}), tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(InputError, match=cause):
        read_bodies(tmp_path / "a.parquet")


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_text_is_read_in_each_encoding(tmp_path, encoding):
    table = pa.table({"body": ["33/30", "44/04"]})
    pq.write_table(table, tmp_path / "a.parquet", use_dictionary=False, column_encoding=encoding, row_group_size=1)
    assert [body.text for body in read_bodies(tmp_path / "a.parquet")] == ["33/30", "44/04"]


def test_damage_anywhere_in_a_parquet_footer_is_survived(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"a": ["x", "y"], "b": [[1, 2], [3]]}), path, store_schema=False)
    sound, refused = path.read_bytes(), 0
    for at in range(len(sound) - 8 - int.from_bytes(sound[-8:-4], "little"), len(sound)):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 16]) + sound[at + 1 :])
        try:
            parquet.read_parquet(path)
        except InputError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("names", [["arr_0"], ["first", "second"]])
def test_an_array_of_empty_rows_counts_them(tmp_path, names):
    np.savez(tmp_path / "a.npz", **{name: np.zeros((10**9, 0)) for name in names})
    with pytest.raises(InputError, match="the limit is 4 MB"):
        read_bodies(tmp_path / "a.npz")
