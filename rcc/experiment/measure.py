"""Competence profiles, of bodies in a file or of an experiment's designs."""

from pathlib import Path
from typing import Any

from rcc import defaults
from rcc.competence.measurement import Measurement
from rcc.errors import located
from rcc.experiment.archive import Archive, Overrides, Source
from rcc.experiment.lab import Job, Lab
from rcc.io.readers import read_bodies
from rcc.tracking.results import home_column

Profile = list[dict[str, Any]]
"""A measurement for each body and family, without its trials."""


def measure_file(lab: Lab, path: Path, task: str | None, overrides: Overrides) -> Profile:
    families = overrides.family or (defaults.FAMILY,)
    declarations = [overrides.measurement(task or defaults.TASK, family, {}) for family in families]
    bodies = read_bodies(path)
    with located(path):
        for body in bodies:
            declarations[0].environment.check_fits(body)
    return _profile(lab, [Job(body, declaration) for body in bodies for declaration in declarations])


def measure_designs(lab: Lab, source: Source, overrides: Overrides) -> Profile:
    archive = Archive(lab, source, overrides)
    rows = archive.rows.index
    return _profile(
        lab,
        [Job(archive.body(row), archive.measurement(row, family)) for row in rows for family in archive.families],
    )


def _profile(lab: Lab, jobs: list[Job]) -> Profile:
    found: dict[Job, Any] = dict.fromkeys(jobs)

    def use(job: Job, measurement: Measurement) -> None:
        found[job] = measurement.to_dict(with_trials=False)

    lab.each("Measuring", found, home_column, use)
    return list(found.values())
