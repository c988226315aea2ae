"""Files as people, pandas and Windows save them."""

import io
import struct
import zipfile
import zlib

import inflate64
import numpy as np
import pandas as pd
import pytest

from rcc import InputError, read_bodies
from rcc.io.finished_searches import read_finished_searches

GRID = [[3, 3, 0], [1, 4, 2], [3, 0, 3]]
BODY = "330/142/303"


def read(folder, content, name="body.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [body.text for body in read_bodies(folder / name)]


@pytest.mark.parametrize(
    ("text", "bodies"),
    [
        ("3 3\n3 0\n\n4 4\n0 4\n", ["33/30", "44/04"]),
        ("33\n30\n\n\n44\n04\n\n", ["33/30", "44/04"]),
        ("3,3\n3,0\n,\n4,4\n0,4\n", ["33/30", "44/04"]),
        ("Robot 1\n3,3\n3,0\nRobot 2\n4,4\n0,4\n", ["33/30", "44/04"]),
        ("# one\n3 3\n3 0\n\n# two\n4 4\n0 4\n", ["33/30", "44/04"]),
        ("[[3 3]\n [3 0]]\n\n[[4 4]\n [0 4]]\n", ["33/30", "44/04"]),
        (str(np.array([[[3, 3], [3, 0]], [[4, 4], [0, 4]]])), ["33/30", "44/04"]),
        (",0,1\n0,3,3\n1,3,0\n\n,0,1\n0,4,4\n1,0,4\n", ["33/30", "44/04"]),
        ("3 3\n\n3 0\n\n\n\n4 4\n\n0 4\n", ["33/30", "44/04"]),
        ("3 3\n\n3 0\n\n4 4\n", ["33/30/44"]),
        ("3,3\r\r\n3,0\r\r\n4,4\r\r\n", ["33/30/44"]),
        ("3 3\n3 0\n# legs\n4 4\n0 4\n", ["33/30/44/04"]),
    ],
)
def test_blank_lines_part_bodies_unless_every_row_has_them(tmp_path, text, bodies):
    assert read(tmp_path, text) == bodies


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3 3\n3 0\n\n4 4\n", "the block from line 4 is 1 x 2 and the first is 2 x 2"),
        ("3 3\n3 0\n\n4 4 4\n4 4 4\n", "line 4 is 2 x 3"),
        ("3 3\n3 0\n\n1 1\n1 1\n", "grid 2: the body has no actuator"),
        ("3 3\n3 0\nx y\n4 4\n0 4\n", "line 3: 'x' is not a finite number"),
        ("# one\n3 3\n3 0\n# two\n4 4\n0 4\n", "the comment above line 5 may start another body"),
        (pd.DataFrame(GRID).to_csv(index=False), "line 1 may be column numbers"),
        (pd.DataFrame(GRID).to_csv(index=False, sep=" "), "line 1 may be column numbers"),
        (pd.DataFrame([[3, 3], [3, 4]]).to_csv(index=False), "line 1 may be column numbers"),
        (pd.DataFrame(GRID).to_csv(header=False), "the first column may be row numbers"),
        (pd.DataFrame(GRID[:2]).to_csv(header=False), "the first column may be row numbers"),
        (pd.DataFrame(GRID, columns=list("abc")).to_csv(index_label="y"), "the first column may be row numbers"),
        (pd.DataFrame(GRID)[1:].to_csv(), "the rows are not numbered from 0"),
        ('shape,quality\n"[3, 3], [3, 0]]",1.5\n"[[4, 4], [0, 4]]",2.5\n', "line 2: shape is"),
        ("generation,id,fitness\n1,1,3\n1,2,4\n", "no grid found under generation, id, fitness"),
    ],
)
def test_an_ambiguous_grid_gets_a_message(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        *(pd.DataFrame(GRID).to_csv(sep=mark) for mark in ",;\t "),
        pd.DataFrame(GRID).to_csv(index_label="row"),
        pd.DataFrame(GRID).to_csv(index_label=False),
        pd.DataFrame(GRID).to_string(),
        pd.DataFrame(GRID, index=[2, 1, 0]).to_csv(),
        pd.DataFrame(GRID, columns=["left", "middle", "right"]).to_csv(),
        pd.DataFrame(GRID, columns=["left", "middle", "right"]).to_csv(index=False),
        pd.DataFrame(GRID, index=[1, 2, 3], columns=[1, 2, 3]).to_csv(),
        pd.DataFrame(GRID, dtype=float).to_csv(index=False),
        pd.DataFrame(GRID, dtype=float).to_csv(header=False),
        pd.read_csv(io.StringIO(pd.DataFrame(GRID).to_csv())).to_csv(),
        pd.read_csv(io.StringIO(pd.DataFrame(GRID).to_csv())).to_csv(index=False),
        '"","V1","V2","V3"\n"1",3,3,0\n"2",1,4,2\n"3",3,0,3\n',
    ],
)
def test_an_index_and_a_header_are_not_voxels(tmp_path, text):
    assert read(tmp_path, text) == [BODY]


def test_voxels_that_count_from_zero_can_be_written_as_the_message_says(tmp_path):
    assert read(tmp_path, "0.0,1.0,2.0\n1.0,3.0,3.0\n2.0,3.0,3.0\n") == ["012/133/233"]


@pytest.fixture
def run(tmp_path):
    (tmp_path / "robot").mkdir()
    for number, grid in enumerate([[[3, 3]], [[3, 4], [2, 3]], [[4, 4], [3, 0]]], start=1):
        np.savez(tmp_path / "robot" / f"{number}.npz", np.array(grid))
    return tmp_path


def rewards(folder, keys=None):
    return [(each.body.text, each.reward, each.generation) for each in read_finished_searches(folder, keys)]


@pytest.mark.parametrize(
    "log",
    [
        "generation,id,fitness,species,parent\n0,1,1,7,-1\n0,2,2,7,-1\n1,3,3,8,1\n",
        "generation,id,fitness\n0,1,1\n0,2,2\n1,3,3\n",
        "Generation;Robot ID;Reward\n1;3,0;3,0\n0;1,0;1,0\n0;2,0;2,0\n1;2,0;2,0\n1;9,0;9,0\n",
        ",gen,file,reward\n0,0,robot/1.npz,1\n1,0,robot/2.npz,2\n2,1,robot/3.npz,3\n",
    ],
)
def test_a_log_gives_the_files_that_it_names_their_rewards(run, log):
    (run / "history.csv").write_text(log)
    assert rewards(run) == [("33", 1, 0), ("34/23", 2, 0), ("44/30", 3, 1)]


def test_a_reward_under_another_name_is_asked_for(run, caplog):
    (run / "history.csv").write_text("id,distance\n1,0.5\n3,2.5\n")
    assert [reward for _, reward, _ in rewards(run)] == [None] * 3
    assert "distance; name it with --keys" in caplog.text
    assert [reward for _, reward, _ in rewards(run, "reward=distance")] == [0.5, None, 2.5]


def test_a_reward_that_may_belong_to_another_body_is_not_read(run, caplog):
    (run / "train.csv").write_text("id,reward\n1,0.5\n")
    (run / "test.csv").write_text("id,reward\n1,0.25\n")
    assert {reward for _, reward, _ in rewards(run)} == {None}
    assert "disagree about 1.npz" in caplog.text
    (run / "test.csv").unlink()
    np.savez(run / "1.npz", np.array([[4]]))
    assert {reward for _, reward, _ in rewards(run)} == {None}
    assert "its id 1 fits several bodies" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("arm", ["Étude", "señal", "Größe", "São João", "€5"])
def test_accents_survive_each_encoding(tmp_path, encoding, arm):
    (tmp_path / "a.csv").write_bytes(f"body,reward,arm\n33/30,1.5,{arm}\n".encode(encoding))
    assert [(each.arm, each.reward) for each in read_finished_searches(tmp_path / "a.csv")] == [(arm, 1.5)]


def test_an_accent_far_into_a_file_counts(tmp_path):
    assert read(tmp_path, ("# plain\n" * 50_000 + "# é\n3 3\n").encode("cp1252")) == ["33"]


def test_a_repeated_json_key_is_refused(tmp_path):
    with pytest.raises(InputError, match="repeats the key 'body'"):
        read(tmp_path, '{"body": [[3]], "body": [[4]]}', "a.json")


def deflate64_zip(content, stated=None, method=9):
    deflater, stream = inflate64.Deflater(), io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("body.txt", deflater.deflate(content) + deflater.flush())
    packed = bytearray(stream.getvalue())
    stated = content if stated is None else stated
    for at in (8, packed.rindex(b"PK\x01\x02") + 10):
        struct.pack_into("<H", packed, at, method)
        struct.pack_into("<I", packed, at + 6, zlib.crc32(stated))
        struct.pack_into("<I", packed, at + 14, len(stated))
    return bytes(packed)


def test_a_deflate64_zip_is_read(tmp_path):
    # The second comment repeats the first from farther back than plain Deflate can reach.
    comment = b"# " + np.random.default_rng(0).bytes(20_000).hex().encode() + b"\n"
    assert read(tmp_path, deflate64_zip(2 * comment + b"3 3\n3 0\n"), "a.zip") == ["33/30"]


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        (deflate64_zip(b"3 3\n", stated=b"4 4\n"), "damaged"),
        (deflate64_zip(b"3 3\n" * 100_000, stated=b"3 3\n"), "damaged"),
        (deflate64_zip(b"3 3\n", method=98), "packed by a method that is not read"),
    ],
    ids=["changed", "understated", "unknown"],
)
def test_a_zip_that_cannot_be_read_says_why(tmp_path, packed, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, packed, "a.zip")
