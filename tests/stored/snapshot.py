"""A user's folder as a zip file, in which a mark stands for the folder's own path.

`python -m tests.stored.snapshot` records one for the current schema. Recorded ones are never written again.
"""

import contextlib
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from rcc.tracking.schema import SCHEMA_VERSION
from tests.conftest import Project

SNAPSHOTS = Path(__file__).parents[1] / "data" / "stores"
RELEASE_2 = SNAPSHOTS / "release-2.zip"
STUDY = """\
name: kept
population: 4
generations: 1
ppo_steps: 1024
budget: 2
restarts: 2
shape: 3x3
arms: {reward: , nsga2: }
thresholds: {band: 0.1}
"""
_MARK = b"/FOLDER"


def record():
    with tempfile.TemporaryDirectory() as folder:
        project, kept = Project(folder), ("--experiment", "kept")
        (project.folder / "study.yaml").write_text(STUDY)
        project.run("study", "study.yaml", "--workers", 1)
        project.run("validate", *kept, "--bodies", 5, "--compare", "ID", "--samplers", "none", "--workers", 1)
        project.run("stress", *kept, "--designs", 1, "--retrained", 0, "--workers", 1)
        project.run("screen", *kept, "--arm", "reward", "--register", "kept", "--workers", 1)
        for name in ("designs.csv", "designs.parquet"):
            project.run("export", *kept, "--out", name)
        project.run("import", "designs.csv", "--arm", "nsga2", "--experiment", "imported")
        pack(project.folder, SNAPSHOTS / f"schema-{SCHEMA_VERSION}.zip")


def unpack(snapshot, folder):
    with zipfile.ZipFile(snapshot) as archive:
        archive.extractall(folder)
    script = (folder / "mlflow.sql").read_bytes().replace(_MARK, bytes(folder))
    with contextlib.closing(sqlite3.connect(folder / "mlflow.db")) as database:
        database.executescript(script.decode())


def upgrade(project):
    """The step that the manual asks for, under a newer MLflow."""
    subprocess.run([sys.executable, "-m", "mlflow", "db", "upgrade", project.uri], check=True, capture_output=True)


def drop_pictures(folder):
    """Pictures and pages are most of the bytes, and rcc never reads them back."""
    for path in list(folder.rglob("*")):
        if path.suffix in (".png", ".gif", ".html"):
            path.unlink()


def pack(folder, snapshot):
    drop_pictures(folder)
    with contextlib.closing(sqlite3.connect(folder / "mlflow.db")) as database:
        (folder / "mlflow.sql").write_bytes("\n".join(database.iterdump()).encode().replace(bytes(folder), _MARK))
    snapshot.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(snapshot, "x", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            name = str(path.relative_to(folder))
            if path.is_file() and not name.startswith("mlflow.db"):
                archive.write(path, name)


if __name__ == "__main__":
    record()
