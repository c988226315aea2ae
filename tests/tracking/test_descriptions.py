"""What MLflow's UI says of an experiment and its runs. `tests/browser` looks at how it shows."""

import html
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import rcc
from rcc.tracking.schema import COLOUR, NOTE
from rcc.tracking.ui.markdown import merged, plain
from rcc.tracking.ui.views import views_of
from rcc.values.colours import arm_colours
from tests.support import RELEASE_1_STUDY

ODD_ARM = "*a* [b](c) <i> www.d.org"


@pytest.mark.parametrize(
    "text", [ODD_ARM, "`x` _y_ :smile: @me #1 &amp; | ~~z~~ \\", "- item", "1. item", "http://a.b"]
)
def test_plain_text_holds_no_markup(text):
    written = plain(text)
    assert html.unescape(written) == text
    assert not set(written) & set("*_`[]<>|~@\\")
    assert not any(start in written for start in ("www.", "://", ":smile", "1. "))
    assert written[0] != "-"


def test_new_lines_replace_only_those_that_rcc_wrote():
    first = merged("My notes.\n\n    indented\n", ["Run: one", "", "- a", "- b"])
    assert first.startswith("My notes.\n\n    indented\n\nRun: one\n\n- a\n- b\n\n<!--")
    assert merged(first, ["Run: one", "", "- a", "- b"]) == first

    edited = first.replace("- a", "- a, which surprised me") + "\nBelow it.\n\nAnd more."
    second = merged(edited.replace("\n", "\r\n"), ["Run: two"])
    theirs = "My notes.\n\n    indented\n\n- a, which surprised me\n\nBelow it.\n\nAnd more."
    assert second.partition("\n\n<!--")[0] == f"{theirs}\n\nRun: two"
    assert merged(second, []) == theirs
    assert merged(first + " on the same line", []).endswith("on the same line")


def test_a_view_is_offered_only_where_it_has_something_to_show():
    def keys(scores, curves):
        return [view.key for view in views_of(scores, curves)]

    both = ["competence.C2", "task_reward"]
    assert keys(both, both) == ["rcc-searches", "rcc-curves", "rcc-designs", "rcc-scatter"]
    assert keys(both[:1], both[:1]) == keys(both[1:], both[1:]) == ["rcc-searches", "rcc-curves", "rcc-designs"]
    assert keys([], []) == ["rcc-searches"]


def test_an_import_is_described_coloured_and_drawn_only_where_it_was_measured_throughout(project, new_project):
    rows = pd.read_csv(RELEASE_1_STUDY / "designs.csv").query("seed == 0")
    rows = rows.groupby(["arm", rows["competence.C3"].notna()]).head(2).replace({"arm": {"nsga2": ODD_ARM}})
    rows.to_csv(project.folder / "part.csv", index=False)
    shutil.copy(RELEASE_1_STUDY / "designs.declarations.json", project.folder / "part.declarations.json")
    project.run("import", "part.csv", "--arm", ODD_ARM)
    project.client.set_experiment_tag("0", NOTE, project.client.get_experiment("0").tags[NOTE] + "\nFor the thesis.")
    project.run("import", "part.csv")

    description = project.client.get_experiment("0").tags[NOTE]
    assert description.startswith("For the thesis.\n\n**2 searches on DownStepper-v0.** With one search of an arm, the")
    assert "1 search on" not in description
    assert f"- Arm **{plain(ODD_ARM)}** was imported, and selects on both task reward and competence" in description
    assert rows["competence.C3"].count() > 0
    for search in project.runs("search"):
        assert {name for name in search.data.metrics if "best" in name} == {"best_reward", "best_competence.C2"}
    for design in project.runs("design"):
        assert f"C2 competence is **{design.data.metrics['competence.C2']:.2f}**" in design.data.tags[NOTE]

    other = new_project()
    project.run("export", "--out", "all.zip")
    other.run("import", project.folder / "all.zip")
    for each in (project, other):
        runs = [*each.runs("search"), *each.runs("design")]
        assert {(run.data.params["arm"], run.data.tags[COLOUR]) for run in runs} == {
            *arm_colours(["reward", ODD_ARM]).items()
        }
        assert [run.data.tags[NOTE].count("A search on") for run in each.runs("search")] == [1, 1]
        view = json.loads(each.client.get_experiment("0").tags["mlflow.sharedViewState.rcc-designs"])
        assert view["name"] == "Designs by C2 competence"


def test_an_import_ends_with_an_answer_a_plot_of_every_design_and_a_gait(
    project, closing_report, monkeypatch, computed
):
    rows = pd.read_csv(RELEASE_1_STUDY / "designs.csv").query("seed == 0 and arm == 'reward'").head(3)
    rows.to_csv(project.folder / "part.csv", index=False)
    shutil.copy(RELEASE_1_STUDY / "designs.declarations.json", project.folder / "part.declarations.json")
    monkeypatch.setattr(rcc.Experiment, "_report", closing_report)
    project.run("import", "part.csv", "--no-report", "--experiment", "bare")
    assert (project.runs("analysis", "bare"), computed) == ([], [])
    assert "No task has two arms to compare" in project.client.get_experiment_by_name("bare").tags[NOTE]

    for _ in range(2):
        printed = project.run("import", "part.csv")
    assert "viewStateShareKey=rcc-searches" in printed.out
    assert [job.body.id for job in computed] == [rows.loc[rows["task_reward"].idxmax(), "design"]]
    (analysis,), description = project.runs("analysis"), project.client.get_experiment("0").tags[NOTE]
    claim = json.loads(analysis.data.tags["rcc.findings"])["claims"][0]
    assert description.startswith(f"**[Report](#/experiments/0/runs/{analysis.info.run_id}/artifacts/report.html?")
    assert description.partition("\n")[0].endswith(f" on 3 designs: {plain(claim)} No task has two arms to compare.")
    assert f"C2 competence {rows['competence.C2'].max():.2f} ([reward, seed 0]" in description
    linked = re.findall(r"runs/(\w+/artifacts/[\w.]+)", description)
    files = {Path(path).name: (project.folder / "mlruns" / "0" / path).read_bytes() for path in linked}
    assert list(files) == ["report.html", "designs.html", "best.gif"]
    assert all(design.encode() in files["designs.html"] for design in rows["design"])
    assert files["best.gif"].startswith(b"GIF")
    assert project.designs()["competence.C2"].sort_values().tolist() == pytest.approx(sorted(rows["competence.C2"]))


def test_a_search_that_measures_only_its_best_ends_with_a_report_on_reward(project, closing_report, monkeypatch):
    monkeypatch.setattr(rcc.Experiment, "_report", closing_report)
    search = project.codesign("--population", 10, "--generations", 0, "--measure-best", 4, "--shape", "2x3")
    (analysis,), description = project.runs("analysis"), project.client.get_experiment("0").tags[NOTE]
    assert description.startswith(f"**[Report](#/experiments/0/runs/{analysis.info.run_id}/artifacts/report.html?")
    assert f" on 10 designs: The highest reward is {search['task_reward']:.2f} on Walker-v0." in description
    assert "variance" not in description
    assert "report" not in project.runs("search")[0].data.params


def test_an_experiment_of_single_bodies_says_so_and_lists_their_task_and_scores(project):
    rcc.Experiment(tracking_uri=project.uri, workers=1).measure(rcc.Body.from_text("33"), budget=1, restarts=1)
    tags = project.client.get_experiment("0").tags
    assert tags[NOTE].startswith("**[Scores of single bodies](#/experiments/0/runs?")
    shown = json.loads(json.loads(tags["mlflow.sharedViewState.rcc-searches"])["state"])["selectedColumns"]
    assert shown == ["metrics.`competence.C2`", "params.`task`", "params.`body`"]
    assert {"task", "body"} <= set(project.runs("measurement")[0].data.params)


def test_arms_that_come_together_get_the_colours_that_a_report_on_their_table_gives(project):
    arms = ["z", "y", "nsga2", "x", "competence", "w", "weighted", "reward"]
    rows = pd.DataFrame({"arm": arms, "body": "33/30", "task": "Walker-v0", "reward": 1.0})
    rows.to_csv(project.folder / "arms.csv", index=False)
    project.run("import", "arms.csv")
    colours = {run.data.params["arm"]: run.data.tags[COLOUR] for run in project.runs("search")}
    assert colours == arm_colours(arms)
    assert "#000000" not in colours.values()


def test_a_long_lived_experiment_finds_results_in_experiments_made_since(project, computed):
    older, body = rcc.Experiment("older", project.uri, workers=1), rcc.Body.from_text("34")
    older.measure(rcc.Body.from_text("33"), budget=1, restarts=1)
    rcc.Experiment("newer", project.uri, workers=1).measure(body, budget=1, restarts=1)
    older.measure(body, budget=1, restarts=1)
    assert [job.body.text for job in computed] == ["33", "34"]
