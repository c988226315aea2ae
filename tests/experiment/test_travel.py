"""A study moves between stores as an archive or as a table, goes on there, and can be checked by anyone."""

import zipfile
from collections import Counter

import pandas as pd
import pytest

from rcc.io.tables import read_table
from rcc.lab.dispatcher import Job
from rcc.table import unfinished_in
from tests.support import RELEASE_1_STUDY, needs_same_bits

pytestmark = pytest.mark.xdist_group("travel")

STUDY = """\
name: trip
population: 4
generations: 2
ppo_steps: 1024
budget: 2
restarts: 2
shape: 2x3
seeds: %s
arms: {reward: , nsga2: }
thresholds: {band: 0.1}
"""
TRIP = ("--experiment", "trip")


def run_study(project, *options, seeds=(0,)):
    (project.folder / "study.yaml").write_text(STUDY % list(seeds))
    return project.attempt("study", "study.yaml", "--workers", 1, *options)


def table_of(project):
    return project.designs("trip").drop(columns="run_id")


def curves_of(project):
    history = project.client.get_metric_history
    return {
        (run.info.run_name, run.info.status, name): [(p.step, p.value) for p in history(run.info.run_id, name)]
        for run in project.runs("search", "trip")
        for name in run.data.metrics
    }


def everything_in(project):
    runs = project.client.search_runs([each.experiment_id for each in project.client.search_experiments()])
    return {
        run.info.run_id: (run.info.status, run.data.metrics, run.data.params, sorted(run.data.tags)) for run in runs
    }


@pytest.fixture(scope="module")
def whole(new_project):
    project = new_project()
    assert run_study(project).code == 0
    for name in ("whole.zip", "whole.csv"):
        project.run("export", *TRIP, "--out", name)
    return project


@pytest.fixture(scope="module")
def stopped(new_project):
    """Interrupted in the middle of generation 1."""
    project, compute, started = new_project(), Job.__call__, []

    def stop_at_the_eleventh(job):
        started.append(job)
        if len(started) == 11:
            raise KeyboardInterrupt
        return compute(job)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Job, "__call__", stop_at_the_eleventh)
        assert run_study(project).code == 130
    assert table_of(project)["generation"].value_counts().sort_index().tolist() in ([8, 1], [8, 2])
    for name in ("part.zip", "part.csv"):
        project.run("export", *TRIP, "--out", name)
    return project


@pytest.mark.parametrize("arguments", [("part.zip",), ("part.csv", *TRIP), ("part.csv",)], ids=" ".join)
def test_a_study_goes_on_elsewhere_and_computes_nothing_that_came_along(project, stopped, whole, computed, arguments):
    project.run("import", stopped.folder / arguments[0], *arguments[1:])
    outcome = run_study(project)
    assert outcome.code == 0, outcome.err
    pd.testing.assert_frame_equal(table_of(project), table_of(whole), check_exact=True)
    assert curves_of(project) == curves_of(whole)
    assert {job.body.id for job in computed} == set(table_of(whole)["design"]) - set(table_of(stopped)["design"])
    assert "before the study had any design" in outcome.err


def test_an_archive_holds_the_policies_and_importing_it_twice_changes_nothing(project, stopped, whole, computed):
    project.run("import", stopped.folder / "part.zip")
    project.run("import", whole.folder / "whole.zip")
    pd.testing.assert_frame_equal(table_of(project), table_of(whole), check_exact=True)
    assert curves_of(project) == curves_of(whole)
    before = everything_in(project)
    for source in (whole.folder / "whole.zip", stopped.folder / "part.zip", whole.folder / "whole.csv"):
        project.run("import", source, *TRIP)
    assert everything_in(project) == before
    assert "policy.npz" in project.run("export", *TRIP, "--design", "best").out
    assert computed == []
    with zipfile.ZipFile(whole.folder / "whole.zip") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npz", "png", "gif", "yaml"}


@pytest.mark.parametrize(
    "harm", [lambda raw: raw[: len(raw) // 2], lambda raw: raw[:5000] + bytes(9) + raw[5009:], lambda raw: b"no zip"]
)
def test_a_cut_or_damaged_archive_is_refused_before_anything_is_written(project, whole, harm):
    (project.folder / "study.zip").write_bytes(harm((whole.folder / "whole.zip").read_bytes()))
    assert "cut short or damaged" in project.refusal("import", "study.zip")
    assert [path.name for path in project.folder.iterdir()] == ["study.zip"]


@pytest.mark.shares_results
def test_an_archive_that_contradicts_the_experiment_is_refused(project, whole):
    project.codesign(*TRIP, "--generations", 0, "--population", 2)
    before = everything_in(project)
    assert "has an arm reward with other settings" in project.refusal("import", whole.folder / "whole.zip")
    assert everything_in(project) == before


def test_tables_of_different_seeds_merge_into_one_study(project, whole, new_project, computed):
    other = new_project()
    run_study(other, "--generations", 0, seeds=[1])
    other.run("export", *TRIP)
    for table in (whole.folder / "whole.csv", other.folder / "designs.csv"):
        project.run("import", table, *TRIP)
    computed.clear()
    run_study(project, "--generations", 0, seeds=[0, 1, 2])
    sizes = table_of(project).groupby(["arm", "seed"]).size()
    assert sizes.to_dict() == {(arm, seed): 4 if seed else 8 for arm in ("nsga2", "reward") for seed in range(3)}
    assert {job.body.id for job in computed} == set(table_of(project).query("seed == 2")["design"])


def test_a_table_without_the_first_restart_still_resumes_nsga2(project, whole, computed):
    pd.read_csv(whole.folder / "whole.csv", dtype=str).drop(columns="selected_score").to_csv(
        project.folder / "old.csv", index=False
    )
    (project.folder / "old.declarations.json").write_bytes((whole.folder / "whole.declarations.json").read_bytes())
    project.run("import", "old.csv", *TRIP)
    run_study(project)
    pd.testing.assert_frame_equal(table_of(project), table_of(whole), check_exact=True)
    assert {job.procedure.declaration.kind for job in computed} == {"measurement"}


def test_a_policy_is_trained_when_needed_and_never_replaces_a_number_that_differs(project, whole, computed):
    rows = pd.read_csv(whole.folder / "whole.csv", dtype=str).query("arm == 'reward'").iloc[:2].copy()
    rows.iloc[1, rows.columns.get_loc("task_reward")] = "99.0"
    rows.to_csv(project.folder / "edited.csv", index=False)
    (project.folder / "edited.declarations.json").write_bytes((whole.folder / "whole.declarations.json").read_bytes())
    project.run("import", "edited.csv", *TRIP)
    before = table_of(project)
    for design, differs in zip(rows["design"], (False, True), strict=True):
        for _ in range(2):
            assert ("The record stands" in project.run("export", *TRIP, "--design", design).err) == differs
    assert Counter(job.procedure.declaration.kind for job in computed) == {"training": 2, "measurement": 2}
    assert len(project.runs("training", "trip")) == 1
    pd.testing.assert_frame_equal(table_of(project), before)

    outcome = project.attempt("verify", "--table", "edited.csv", "--json")
    assert outcome.code == 1
    assert '"repeated": 3' in outcome.out
    assert '"differed": 1' in outcome.out


def test_searches_can_finish_one_after_another(project, whole):
    said = run_study(project, "--searches-at-once", 1).err
    order = [line.split()[0] for line in said.splitlines() if line.endswith("is done.")]
    assert order == ["reward"] * 3 + ["nsga2"] * 3
    pd.testing.assert_frame_equal(table_of(project), table_of(whole), check_exact=True)


@needs_same_bits
def test_a_published_table_is_verified_without_a_store(project):
    published = RELEASE_1_STUDY / "designs.csv"
    found = project.json("verify", "--table", published, "--sample", 1, "--workers", 1)
    verdicts = {each["column"]: each["verdict"] for each in found["checks"]}
    assert verdicts.pop("task_reward") == "not checked"
    assert set(verdicts.values()) == {"repeats"}
    assert "release-1 arithmetic" in found["checks"][0]["remark"]
    assert list(project.folder.iterdir()) == []


def test_a_table_without_its_declarations_or_a_score_is_not_taken_for_the_search(project, whole):
    (project.folder / "bare.csv").write_bytes((whole.folder / "whole.csv").read_bytes())
    assert project.attempt("verify", "--table", "bare.csv").code == 1
    bare = project.json("import", "bare.csv")["searches"]
    assert not {each["search"] for each in bare} & set(table_of(whole)["search"])

    pd.read_csv(project.folder / "bare.csv", dtype=str).drop(columns="competence.C2").to_csv(project.folder / "cut.csv")
    (project.folder / "cut.declarations.json").write_bytes((whole.folder / "whole.declarations.json").read_bytes())
    project.run("import", "cut.csv", *TRIP)
    assert "was imported without its competence.C2" in run_study(project).err
    project.run("import", whole.folder / "whole.csv", *TRIP)
    assert run_study(project).code == 0
    pd.testing.assert_frame_equal(table_of(project), table_of(whole), check_exact=True)


@pytest.mark.shares_results
def test_a_floor_from_a_percentile_travels_with_the_table(project, new_project):
    search = ("--selection", "constrained", "--floor", "p40", "--shape", "2x3")
    project.codesign(*search, "--generations", 0)
    project.codesign(*search, "--generations", 2)
    project.run("export")
    other, direct = new_project(), new_project()
    other.run("import", project.folder / "designs.csv")
    for each in (other, direct):
        each.codesign(*search, "--generations", 2)
    floors = [each.designs()["reward_floor"].max() for each in (project, other, direct)]
    assert floors[0] == floors[1] != floors[2]


@pytest.mark.shares_results
def test_a_metric_that_is_not_a_number_travels(project, new_project):
    search = project.codesign("--generations", 0)
    project.client.log_metric(search["run_id"], "mine", float("nan"))
    project.run("export", "--out", "study.zip")
    (other := new_project()).run("import", project.folder / "study.zip")
    assert pd.isna(other.runs("search")[0].data.metrics["mine"])


@pytest.mark.parametrize(("arithmetic", "trainings"), [("portable-1", 1), ("", 0)])
def test_stress_trains_a_missing_policy_only_if_it_can_come_out_the_same(
    project, whole, computed, arithmetic, trainings
):
    rows = pd.read_csv(whole.folder / "whole.csv", dtype=str).iloc[:1]
    rows.assign(**{"arithmetic.task_reward": arithmetic}).to_csv(project.folder / "one.csv", index=False)
    (project.folder / "one.declarations.json").write_bytes((whole.folder / "whole.declarations.json").read_bytes())
    project.run("import", "one.csv")
    found = project.json("stress", "--retrained", 0, "--workers", 1)
    assert sum(job.procedure.declaration.kind == "training" for job in computed) == trainings
    assert any(each["group"] == "policy" for each in found["conditions"]) == bool(trainings)


@pytest.mark.parametrize("name", ["part.csv", "part.parquet"])
def test_a_stopped_search_stays_unfinished_through_a_table(project, stopped, whole, name):
    stopped.run("export", *TRIP, "--out", name)
    table, both = read_table(stopped.folder / name), {("Walker-v0", "reward", 0), ("Walker-v0", "nsga2", 0)}
    assert unfinished_in(table.rows) == both
    assert unfinished_in(table.rows[table.rows["arm"] == "reward"]) == {("Walker-v0", "reward", 0)}
    project.run("import", stopped.folder / name, *TRIP)
    assert unfinished_in(table_of(project)) == both
    for table in (whole.folder / "whole.csv", stopped.folder / name):
        project.run("import", table, *TRIP)
        assert unfinished_in(table_of(project)) == set()
