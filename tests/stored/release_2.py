"""How `tests/data/stores/release-2.zip` was recorded, by release 2's own code (commit bedee27).

It is a user's folder with a store and its exports. Each function below fills the experiment of its name.
"""

import tempfile

import pytest

import rcc
from rcc.lab.dispatcher import Job
from tests.conftest import Project
from tests.released.release_2.cases import OWN, write_inputs
from tests.stored.snapshot import RELEASE_2, drop_pictures, pack

STUDY = """\
name: kept
question: Does selecting on competence help?
population: 4
generations: 1
ppo_steps: 1024
ppo: {net_arch: [8]}
budget: 2
restarts: 2
shape: 2x3
arms: {reward: , nsga2: }
thresholds: {band: 0.1}
"""
TINY = "--population 2 --shape 2x3 --ppo-steps 1024 --ppo net_arch=8 --budget 2 --restarts 2 --workers 1"
THIN, SPRINGY, STOUT = "00400/00400/00400/00400/00000", "00000/00400/00200/00000/00000", "444/404"


def kept(project, run):
    (project.folder / "study.yaml").write_text(STUDY)
    run("study study.yaml --workers 1")
    run("validate --bodies 5 --compare ID --samplers none --retrained 2 --remeasured 2 --workers 1")
    run("stress --designs 1 --retrained 0 --workers 1")
    run("screen --arm reward --retrain --register kept --workers 1")
    run("tune --arm reward --rollouts 100")
    run("export --arm reward --design best --out robot")


def terrain(project, run):
    run(f"codesign --task bumps.yaml --generations 1 {TINY}")
    # With no finish line of its own, a world had that of the task that it borrowed from.
    (project.folder / "endless.yaml").write_text("world: bumps.json\nstart: [1, 1]\n")
    run(f"codesign --task endless.yaml --generations 0 {TINY}")


def own(project, run):
    run(f"codesign --task {OWN}:Shove --algorithm {OWN}:Climber --generations 1 {TINY}")


def untrained(project, run):
    run(f"codesign --algorithm map-elites --generations 1 {TINY} --ppo-steps 0")
    run("train-best --top 1 --ppo-steps 1024 --workers 1")
    run(f"codesign --algorithm random --generations 0 {TINY} --ppo-steps 0")
    table = project.designs("untrained").set_index("search_algorithm")
    run(f"remove {table.loc['random', 'search'].iloc[0]}")


def stopped(project, run):
    """Ctrl-C comes at the first design of generation 1."""
    compute, seen = Job.__call__, set()

    def compute_generation_0(job):
        seen.add(job.body)
        if len(seen) > 2:
            raise KeyboardInterrupt
        return compute(job)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Job, "__call__", compute_generation_0)
        assert project.attempt(*f"codesign --seed 5 --generations 2 {TINY} --experiment stopped".split()).code == 130


def chance(project, run):
    (project.folder / "catcher.txt").write_text("10043/21013/01101/23141/30133\n")
    run("train catcher.txt --task Catcher-v0 --ppo-steps 2048 --ppo net_arch=8 --workers 1")
    run("measure catcher.txt --task Catcher-v0 --budget 2 --restarts 2 --workers 1")
    run(f"codesign --task Catcher-v0 --generations 0 {TINY}")


def breach(project, run):
    """THIN's reward and SPRINGY's competence come from a breach of the floor. STOUT's scores are honest."""
    with rcc.Experiment("breach", project.uri, workers=1) as lab:
        for arm, text, steps in (("trained", THIN, 488_448), ("waved", SPRINGY, 1024)):
            bodies = [rcc.Body.from_text(text), rcc.Body.from_text(STOUT)]
            lab.evaluate(bodies, "Jumper-v0", arm=arm, selection="reward", ppo_steps=steps)
    run("screen --arm trained --register breach --workers 1")


def record():
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        write_inputs(project.folder)
        for fill in (kept, terrain, own, untrained, stopped, chance, breach):
            name = fill.__name__

            def run(command, name=name):
                project.run(*command.split(), "--experiment", name)

            fill(project, run)
            drop_pictures(project.folder)
            for suffix in ("csv", "parquet", "zip"):
                run(f"export --out {name}.{suffix}")
        pack(project.folder, RELEASE_2)


if __name__ == "__main__":
    record()
