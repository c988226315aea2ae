"""Files to take away: the design table, or a design in other tools' formats."""

import json
from pathlib import Path

from rcc.errors import InputError
from rcc.experiment.archive import Archive
from rcc.experiment.choosing import row_of, stored_training
from rcc.experiment.publish import keep_files
from rcc.io.files import write_atomically
from rcc.io.tables import sidecar_of, write_table
from rcc.io.writers import write_npz, write_world_json

_POLICY = "policy.npz"


def export_table(archive: Archive, out: Path) -> list[Path]:
    if archive.file and out.exists() and out.samefile(archive.file):
        raise InputError(f"{out} is the table being read; name another file with --out")
    write_table(archive.table.drop(columns="run_id", errors="ignore"), out)
    sidecar = sidecar_of(out)
    return keep_files(archive, "export", [out, sidecar] if out.suffix.lower() == ".csv" and sidecar.exists() else [out])


def export_design(archive: Archive, design: str, out: Path | None) -> list[Path]:
    index = row_of(archive, design)
    body, training = archive.body(index), stored_training(archive, index)
    folder = out or Path(body.id)
    if training is None and (folder / _POLICY).exists():
        raise InputError(f"{folder} holds a policy and design {body.id} has none; name another folder with --out")
    write_npz(body, folder / "body.npz")
    write_world_json(body, folder / "body.json")
    row = json.loads(archive.rows.loc[index].to_json(double_precision=15))
    declarations = {name: each for name, each in archive.declarations.items() if name in row.values()}
    row["declarations"] = declarations
    if training:
        row["policy"] = {"reward": training.reward, "declaration": training.declaration.to_dict()}
    files = {"design.json": json.dumps(row, indent=1).encode()}
    if training:
        from rcc.policy.export import sb3_files  # loads torch

        files |= {_POLICY: training.policy.to_bytes()} | sb3_files(training)
    for name, content in files.items():
        write_atomically(folder / name, content)
    return keep_files(archive, "export", [folder / name for name in ("body.npz", "body.json", *files)])
