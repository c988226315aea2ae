import json

import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.io.writers import write_npz

SMALL = ("--budget", "2", "--restarts", "2")
REWARDS = {"333/303": 9.0, "343/303": 8.9, "334/303": 4.0, "443/303": 0.0, "444/303": None}


@pytest.fixture
def finished_run(project):
    folder = project.folder / "ga_run" / "generation_0"
    for label, text in enumerate(REWARDS):
        write_npz(rcc.Body.from_text(text), folder / "structure" / f"{label}.npz")
    lines = [f"{label}\t\t{reward}\n" for label, reward in enumerate(REWARDS.values()) if reward is not None]
    (folder / "output.txt").write_text("".join(lines))
    return folder.parent


def test_a_profile_is_printed_with_declarations_and_kept_in_one_run(project, computed):
    np.save(project.folder / "body.npy", np.array([[3, 3, 3], [3, 0, 3]]))
    arguments = ("measure", "body.npy", "--task", "Carrier-v0", "--family", "C2,ID", "--family", "C0", *SMALL)
    printed = project.run(*arguments, "--physics", "gravity=80").out
    (run,) = project.runs("measurement")
    for family in ("C2", "ID", "C0"):
        body, physics = rcc.Body.from_text("333/303"), rcc.Physics(gravity=80)
        expected = rcc.measure(body, "Carrier-v0", family, 2, 2, physics=physics)
        assert run.data.metrics[f"competence.{family}"] == expected.score
        assert f"{expected.score:.3f}" in printed
        assert str(expected.declaration) in printed
    project.run(*arguments, "--physics", "gravity=80.0")
    assert (len(computed), len(project.runs("measurement"))) == (3, 1)
    project.run(*arguments)
    assert (len(computed), len(project.runs("measurement"))) == (6, 2)


@pytest.mark.parametrize(
    ("grid", "task", "cause"),
    [
        ([[3, 0, 3]], "Walker-v0", "disconnected"),
        ([[1, 2]], "Walker-v0", "no actuator"),
        ([[3, 7]], "Walker-v0", "unknown voxel 7"),
        ([[3] * 5] * 6, "Carrier-v0", "overlap the box"),
    ],
)
def test_a_bad_body_gets_one_line_and_no_store(project, grid, task, cause):
    (project.folder / "body.json").write_text(json.dumps(grid))
    message = project.refusal("measure", "body.json", "--task", task)
    assert cause in message
    assert "body.json" in message
    assert not (project.folder / "mlflow.db").exists()


def test_an_imported_run_is_flagged_measured_and_screened_without_training(project, finished_run, computed):
    assert "--task" in project.refusal("import", finished_run)
    for _ in range(2):
        (imported,) = project.json("import", finished_run, "--task", "Walker-v0")["searches"]
    assert (imported["designs"], imported["with_reward"], imported["best_reward"]) == (5, 4, 9.0)
    assert imported["zero_reward"] == [rcc.Body.from_text("443/303").id]
    assert imported["missing_reward"] == [rcc.Body.from_text("444/303").id]
    table = project.designs().set_index("body")
    assert table["task_reward"].dropna().to_dict() == {text: r for text, r in REWARDS.items() if r is not None}
    assert set(table["recipe"]) == {"imported"}

    project.run("measure", finished_run, *SMALL)
    assert project.designs()["competence.C2"].count() == len(computed) == 5
    project.run("measure")
    assert len(computed) == 5
    (search,) = project.json("screen")["screening"]["searches"]
    band = project.designs().query("task_reward > 8").set_index("design")["competence.C2"]
    assert (search["band_size"], search["choice"]["pick"]["design"]) == (2, band.idxmax())
    assert all(job.procedure.declaration.budget == 2 for job in computed)


def test_a_second_import_never_mixes_with_the_first(project, finished_run):
    def arm(*arguments):
        return project.json("import", finished_run, "--task", "Walker-v0", *arguments)["searches"][0]["arm"]

    first = arm()
    (finished_run / "generation_0" / "output.txt").write_text("0\t\t1.0\n")
    assert arm("--seed", 1) == first
    assert arm() != first


@pytest.fixture
def exported(project):
    """Two searches, one of them under other physics."""
    project.codesign("--physics", "gravity=80", "--arm", "light")
    project.codesign("--selection", "nsga2", "--seed", "1", "--family", "C2,ID")
    project.run("export")
    return project.folder / "designs.csv"


@pytest.mark.shares_results
def test_an_exported_table_comes_back_whole_in_another_store(project, exported, new_project, computed):
    other, own_ids = new_project(), ["search", "run_id"]
    for _ in range(2):
        assert [each["left_out"] for each in other.json("import", exported)["searches"]] == [[], []]
    original, copy = project.designs(), other.designs()
    pd.testing.assert_frame_equal(copy.drop(columns=own_ids), original.drop(columns=own_ids), check_exact=True)
    assert copy.attrs == original.attrs
    (light,) = (run for run in other.runs("search") if run.data.params["arm"] == "light")
    assert light.data.metrics["best_competence.C2"] == original.query("arm == 'light'")["competence.C2"].max()

    # The trials and the policy did not come along, so they are computed when first needed, and then kept.
    computed.clear()
    for _ in range(2):
        assert "cannot be read" not in other.run("render", "--arm", "light").err
    assert [job.procedure.declaration.kind for job in computed] == ["training", "measurement"]
    pd.testing.assert_frame_equal(other.designs(), copy, check_exact=True)


@pytest.mark.shares_results
def test_part_of_a_table_can_be_imported(project, exported):
    (found,) = project.json("import", exported, "--seed", 1, "--experiment", "part")["searches"]
    assert (found["arm"], found["designs"]) == ("nsga2", 6)
    assert "it holds light, nsga2" in project.refusal("import", exported, "--arm", "reward")


@pytest.mark.shares_results
def test_a_score_is_imported_only_under_its_own_declaration(project, exported):
    sidecar = exported.with_suffix(".declarations.json")
    sidecar.write_text(sidecar.read_text().replace('"budget": 2', '"budget": 48'))
    assert "was edited" in project.refusal("import", exported, "--experiment", "bare")
    assert project.client.get_experiment_by_name("bare") is None
    assert "was edited" in project.refusal("analyze", "--table", exported)
    sidecar.unlink()
    assert "left out of competence.C2, competence.ID" in project.run("import", exported, "--experiment", "bare").out
    table = project.designs("bare")
    assert (set(table["recipe"]), table["task_reward"].count()) == ({"imported"}, 12)
    assert "competence.C2" not in table


def test_commands_that_read_say_what_is_missing(project, finished_run):
    assert "no MLflow store" in project.refusal("screen")
    project.run("import", finished_run, "--task", "Walker-v0", "--experiment", "theirs")
    assert "holds no designs" in project.refusal("screen")
    assert "'theirs'" in project.refusal("analyze", "--experiment", "ours")
    assert "it has Walker-v0" in project.refusal("screen", "--experiment", "theirs", "--task", "Carrier-v0")


def test_a_table_with_no_scores_still_needs_a_real_task(project):
    (project.folder / "table.csv").write_text(
        "design,task,arm,seed,generation,body,task_reward\na,Wlaker-v0,x,0,0,33,\n"
    )
    assert "did you mean Walker-v0" in project.refusal("import", "table.csv")


@pytest.mark.shares_results
def test_importing_again_counts_the_rewards_that_it_adds(project, exported):
    table, arguments = pd.read_csv(exported, dtype=str), ("import", exported, "--arm", "light", "--experiment", "twice")
    table.assign(**{name: None for name in table if name.endswith("task_reward")}).to_csv(exported, index=False)
    (before,) = project.json(*arguments)["searches"]
    table.to_csv(exported, index=False)
    (after,) = project.json(*arguments)["searches"]
    assert (before["search"], before["with_reward"], after["with_reward"]) == (after["search"], 0, after["designs"])
