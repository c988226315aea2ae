import hashlib

import pytest

from rcc.lab.searching.study_file import read_study
from tests.support import ROOT

SMALL = """\
name: small
population: 2
generations: 0
ppo_steps: 1024
budget: 2
restarts: 1
arms:
  reward:
  "=arm <b>[red]": {selection: competence, family: [ID, C2]}
"""


@pytest.mark.parametrize(
    ("name", "searches", "designs"), [("paper-arms/study", 22, 1320), ("design-experiment/study", 20, 3360)]
)
def test_the_papers_studies_have_its_sizes(name, searches, designs):
    plans = read_study(ROOT / "studies" / f"{name}.yaml").plans
    assert (len(plans), sum(plan.designs for plan in plans)) == (searches, designs)


def test_a_dry_run_counts_and_estimates_and_stores_nothing(project):
    (project.folder / "study.yaml").write_text(SMALL)
    found = project.json("study", "study.yaml", "--dry-run", "--generations", "3", "--workers", "64")
    assert (found["searches"], found["designs"]) == (2, 10)
    assert found["hours"] == found["core_hours"] / 2 > 0
    assert [path.name for path in project.folder.iterdir()] == ["study.yaml"]


def test_the_hash_comes_before_the_data_and_a_later_threshold_is_shown(project, computed):
    file = project.folder / "study.yaml"
    file.write_bytes(b"\xef\xbb\xbf" + SMALL.replace("\n", "\r\n").encode())
    assert "=arm <b>[red]" in project.run("study", file, "--workers", "1").out
    (registration,) = project.runs("study", "small")
    assert registration.data.tags["rcc.sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert registration.info.end_time <= min(run.info.start_time for run in project.runs("design", "small"))
    assert len(computed) == len(set(computed)) == 6 + 2 + 1  # two leaders in a runoff, and its winner anew

    file.write_text(SMALL + "thresholds: {band: 0.2}\n")
    change = "Threshold band was changed from 0.05 to 0.2 after designs existed."
    assert change in project.run("study", file).err
    analysis = project.json("analyze", "--experiment", "small", "--no-measure", "--out", "page.html")
    assert analysis["findings"]["thresholds"]["band"] == 0.2
    assert change in (project.folder / "page.html").read_text()
    assert "not pre-registered" in project.run("study", file, "--experiment", "as-if-new").err
    assert len(computed) == 9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMALL + "populaton: 4", "unknown key 'populaton'; did you mean population"),
        (SMALL + "seeds: [one]", "seeds.0"),
        (SMALL + "  reward:", "repeats the key 'reward'"),
        (SMALL + "  other:", "arm other has no selection"),
        (SMALL + "thresholds: {band: 5}", "band is 5"),
        (SMALL + "tasks: [Walker-v0, Swimmer]", "Swimmer"),
        (SMALL + f"seeds: {list(range(251))}", "limit is 500"),
        ("name: x\narms: {constrained: {floor: p40}}", "takes its floor from a reward arm"),
        ("name: x\narms: !!python/object:os.system {}", "not valid YAML"),
        (SMALL + "seeds: 2025-02-30", "seeds.0 is '2025-02-30'; give a whole number"),
        ("- a list", "not a study"),
        ("#" * 200_000, "is 0.20 MB and the limit is 0.1 MB"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_file_is_refused_with_its_cause(project, text, cause):
    (project.folder / "study.yaml").write_text(text)
    message = project.refusal("study", "study.yaml")
    assert "study.yaml" in message
    assert cause in message
    assert not (project.folder / "mlflow.db").exists()
