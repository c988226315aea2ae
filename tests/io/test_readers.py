import io
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rcc.basics.errors import InputError
from rcc.io.readers import read_bodies
from rcc.io.writers import write_npz, write_world_json
from rcc.search.variation import random_body
from rcc.values.body import Body

BODY = Body.from_text("033/214")
CUT = Body.from_text("033/214", "1|2")
OTHER = Body.from_text("4")

seeded = settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
bodies = st.builds(
    random_body,
    st.integers(0, 999).map(np.random.default_rng),
    st.tuples(st.integers(1, 20), st.integers(2, 20)),
)


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def packed(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def world(**changes):
    ground = {"indices": [0, 1], "types": [5, 5], "neighbors": {"0": [1], "1": [0]}}
    neighbours = {"11": [12], "12": [11, 13, 22], "13": [12, 23], "22": [12], "23": [13]}
    robot = {"indices": [11, 12, 13, 22, 23], "types": [2, 1, 4, 3, 3], "neighbors": neighbours}
    objects = {"ground": ground, "new_object_1": robot | changes}
    return json.dumps({"grid_width": 10, "grid_height": 9, "objects": objects})


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_bodies(path)
    message = str(caught.value)
    assert message.startswith(str(path))
    assert "\n" not in message
    return message


@pytest.mark.parametrize(
    "text",
    [
        "0,3,3\n2,1,4",
        "\ufeff0;3;3\r\n2;1;4\r\n",
        "0\t3\t3\r2\t1\t4\r",
        "\t0  3 3\n\t2 1  4 \n",
        "0, 3, 3,\n2, 1, 4,\n",
        "0,0;3,0;3,0\n2,0;1,0;4,0",
        "0,0 3,0 3,0\n2,0 1,0 4,0",
        '"0,0","3,0","3,0"\n"2,0","1,0","4,0"',
        "0.000e+00 3.000e+00 3.000e+00\n2.0 1. 4",
        "Robot 1,,\nA,B,C\n\n0,3,3\n,,\n2,1,4\n,,\n",
        "sep=;\n;;;;\n;0;3;3;\n;2;1;4;\n",
        "# generation 3, 12\n0 3 3  # top\n2 1 4",
        "```\n0 3 3\n2 1 4\n```",
        ",0,1,2\n0,0,3,3\n1,2,1,4\n",
        "Best body:\n[[0. 3. 3.]\n [2. 1. 4.]]",
        "array([[0, 3,\n        3],\n       [2, 1, 4]], dtype=int32)",
        "033\n214\n",
        "033/214",
    ],
)
def test_grids_as_people_save_them(tmp_path, text):
    assert read_bodies(saved(tmp_path, "GRID.CSV", text)) == [BODY]


READABLE = {
    "evogym.NPZ": (packed(np.savez, CUT.grid * 1.0, CUT.connections * 1.0), [CUT]),
    "named.npz": (packed(np.savez_compressed, body=CUT.grid, connections=CUT.connections), [CUT]),
    "alone.npz": (packed(np.savez, mine=BODY.grid), [BODY]),
    "bare.npy": (packed(np.save, BODY.grid), [BODY]),
    "stack.npy": (packed(np.save, [[[4]], [[3]], [[4]]]), [OTHER, Body([[3]])]),
    "nested.json": ("\ufeff[[0.0, 3.0, 3.0], [2.0, 1.0, 4.0]]", [BODY]),
    "several.json": (json.dumps([BODY.grid.tolist(), [[4]]]), [BODY, OTHER]),
    "named.json": (json.dumps({"body": CUT.grid.tolist(), "connections": CUT.connections.tolist()}), [CUT]),
    "world.json": (world(), [CUT]),
    "table.csv": (
        "design,task,arm,seed,generation,body,task_reward,cuts\n"
        "a,T,x,0,0,033/214,1,1|2\nb,T,x,0,0,4,,\nc,U,x,0,0,4,,\n",
        [CUT, OTHER],
    ),
}


@pytest.mark.parametrize("name", READABLE)
def test_each_format_gives_its_distinct_bodies(tmp_path, name):
    content, expected = READABLE[name]
    assert read_bodies(str(saved(tmp_path, name, content))) == expected


UNREADABLE = {
    "empty.npz": (b"", "is empty"),
    "sheet.xlsx": (b"PK", "save it as one of"),
    "binary.txt": (bytes(range(256)), "is not text"),
    "ragged.csv": ("title\n3,3,3\n3,3\n", "line 3: 2 cells"),
    "gap.csv": ("3,,3\n3,3,3\n", "line 1: column 2 is blank"),
    "typo.csv": ("x,3\n3,3\n", "line 1: 'x'"),
    "formula.csv": ("#DIV/0!,3\n3,3\n", "line 1: '#DIV/0!'"),
    "nan.txt": ("nan nan\n3 3\n", "unknown voxel nan"),
    "header.csv": ("0,1,2,3,4\n3,3,3,3,3\n", "line 1 may be column numbers"),
    "words.txt": ("nothing here\n", "no grid found"),
    "two.txt": ("[[3]]\n[[4]]", "several arrays"),
    "unfinished.txt": ("[[3 3]\n [3 3]\n [3", "brackets do not match"),
    "tall.txt": ("3\n" * 1000, "limit is 20 x 20"),
    "huge.txt": (b"3 " * 2_100_000, "limit is 4 MB"),
    "huge.npy": (b"0" * 4_200_000, "limit is 4 MB"),
    "bomb.npz": (packed(np.savez_compressed, np.zeros((1000, 1000))), "unpacked file is 8.00 MB"),
    "truncated.npz": (packed(np.savez, BODY.grid)[:-30], "damaged"),
    "complex.npy": (packed(np.save, [[3j]]), "real numbers"),
    "unnamed.npz": (packed(np.savez, a=[[3]], b=[[3]]), "no grid found"),
    "apart.npy": (packed(np.save, [[[3, 3, 3]], [[3, 0, 3]]]), "grid 2: the body is disconnected"),
    "syntax.json": ("[[3,]]", "not valid JSON"),
    "deep.json": ("[" * 200_000, "not valid JSON"),
    "terrain.json": (world(types=[5] * 5), "no object in the world has an actuator"),
    "short.json": (world(types=[3]), "indices do not match"),
    "far.json": (world(indices=[11, 12, 13, 22, 10**12]), "limit is 20 x 20"),
    "lonely.json": (world(neighbors={}), "no entry '11'"),
    "stray.json": (world(indices=[11], types=[3]), "voxel 11 has the neighbour 12"),
    "null.json": (world(types=None), "malformed"),
    "text.parquet": ("3,3", "not Parquet"),
    "columns.csv": ("design,body,seed,generation,task_reward\na,33,0,0,1\n", "lacks task, arm"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name):
    content, cause = UNREADABLE[name]
    assert cause in refusal(saved(tmp_path, name, content))


def test_missing_and_empty_places_are_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent")
    assert "no bodies found" in refusal(tmp_path)


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_nothing_is_unpickled(tmp_path, save):
    class LeavesATrace:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "trace"),)

    assert "pickled" in refusal(saved(tmp_path, "body.npz", packed(save, np.array([LeavesATrace()]))))
    assert not (tmp_path / "trace").exists()


def test_a_folder_is_read_in_natural_order_without_its_other_files(tmp_path):
    write_npz(OTHER, tmp_path / "10.npz")
    write_npz(BODY, tmp_path / "2.npz")
    write_npz(CUT, tmp_path / "more" / "1.npz")
    write_npz(BODY, tmp_path / "more" / "again.npz")
    (tmp_path / "more" / "loop").symlink_to(tmp_path)
    for name in ("README.txt", "._2.npz", "plot.png", "designs.declarations.json", "designs.evidence.json"):
        saved(tmp_path, name, "not a body")
    assert read_bodies(tmp_path) == [BODY, OTHER, CUT]
    saved(tmp_path, "3.npz", "not a body")
    assert "3.npz: the file is damaged" in refusal(tmp_path)


def test_single_bodies_are_read_without_pandas(tmp_path):
    write_npz(BODY, tmp_path / "a.npz")
    saved(tmp_path, "b.csv", "3,3")
    script = (
        "import sys; from rcc.io.readers import read_bodies; "
        "print(len(read_bodies(sys.argv[1])), {'pandas', 'pyarrow', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "2 set()"


@seeded
@given(bodies, st.sampled_from(",;\t "), st.sampled_from(["%.1f", "%.3e"]), st.sampled_from(["\n", "\r\n"]))
def test_any_body_survives_being_saved_as_text(tmp_path, body, delimiter, form, newline):
    texts = [
        packed(np.savetxt, body.grid, fmt=form, delimiter=delimiter, newline=newline, header="a robot"),
        pd.DataFrame(body.grid).to_csv(sep=";"),
        str(body.grid),
        repr(body.grid * 1.0),
        body.text,
    ]
    for text in texts:
        assert read_bodies(saved(tmp_path, "grid.txt", text)) == [body]


@settings(seeded, max_examples=400)
@given(st.sampled_from([*READABLE, "grid.csv", "world.parquet"]), st.data())
def test_a_damaged_file_gives_bodies_or_one_line(tmp_path, name, data):
    if name == "grid.csv":
        path = saved(tmp_path, name, "Robot\n0,3,3\n2,1,4\n")
    elif name == "world.parquet":
        pd.DataFrame({"body": [[[3, 3]]], "reward": [1.0]}).to_parquet(path := tmp_path / name)
    else:
        path = saved(tmp_path, name, READABLE[name][0])
    content = bytearray(path.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    damage = data.draw(st.binary(max_size=3) | st.text('09-.,;e"[]{}\n |', max_size=3).map(str.encode))
    content[at : at + data.draw(st.sampled_from([len(damage), 0, 5]))] = damage
    path.write_bytes(content)
    try:
        assert read_bodies(path)
    except InputError:
        refusal(path)


@seeded
@given(bodies)
def test_any_body_survives_the_writers(tmp_path, body):
    write_npz(body, tmp_path / "body.npz")
    write_world_json(body, tmp_path / "body.json")
    rows, columns = np.nonzero(body.grid)
    cropped = body.grid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    assert read_bodies(tmp_path / "body.npz") == [body]
    assert read_bodies(tmp_path / "body.json") == [Body(cropped)]


@pytest.mark.parametrize("text", ["body\n33/11\n34/11\n43\n", '"body"\r\n"33/11"\r\n"34/11"\r\n"43"\r\n'])
def test_a_column_of_bodies_is_not_stacked_into_one(tmp_path, text):
    (tmp_path / "bodies.csv").write_text(text)
    assert [body.text for body in read_bodies(tmp_path / "bodies.csv")] == ["33/11", "34/11", "43"]
