"""Writes the GIF of a design, or of a matched pair."""

from pathlib import Path

from rcc.experiment.animation import comparison_gif
from rcc.experiment.archive import Archive
from rcc.experiment.choosing import PAIR, matched_pair, row_of, stored_training
from rcc.experiment.lab import Job, log
from rcc.experiment.publish import keep_files
from rcc.io.files import write_atomically


def render(archive: Archive, design: str, out: Path | None) -> list[Path]:
    indices = matched_pair(archive) if design == PAIR else [row_of(archive, design)]
    family = archive.only_family("render")
    jobs = [Job(archive.body(index), archive.measurement(index, family)) for index in indices]
    measured = archive.lab.gather("Measuring", jobs)
    designs = [(stored_training(archive, index), measured[job]) for index, job in zip(indices, jobs, strict=True)]
    out = out or Path("-".join(job.body.id for job in jobs) + ".gif")
    write_atomically(out, comparison_gif(*designs))
    for job in jobs:
        log.info("%s scores %.2f under %s: %s", job.body.id, measured[job].score, job.declaration.id, job.declaration)
    return keep_files(archive, "render", [out])
